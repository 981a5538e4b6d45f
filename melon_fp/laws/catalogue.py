"""Every law, in the order that its module states them."""

from melon_fp.laws import (
    book,
    ensembles,
    growth,
    learners,
    measures,
    optimality,
    partitions,
    pruning,
    tallies,
    thresholds,
)
from melon_fp.laws.stating import Law

ALL: tuple[Law[...], ...] = tuple(
    value
    for module in (
        measures,
        thresholds,
        partitions,
        learners,
        book,
        growth,
        tallies,
        pruning,
        ensembles,
        optimality,
    )
    for value in vars(module).values()
    if isinstance(value, Law)
)
