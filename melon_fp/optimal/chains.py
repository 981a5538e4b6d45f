"""Every test that the search may use, as a cut in some order of a column's values: a chain."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from melon_fp.arrays import Floats, Indices, Ints
from melon_fp.growth.job import Job
from melon_fp.growth.ranks import MISSING

# Every grouping is covered for this many categories, and the gaps.
FEW_CATEGORIES = 6
_MOST_ORDERS = 4


class Chains(NamedTuple):
    """The place of each row in each chain."""

    places: Indices  # chains × rows
    columns: Ints  # by chain
    restricted: tuple[str, ...]  # the columns whose groupings are not all covered


def chains_of(job: Job[object], ranks: Indices, targets: Floats, weights: Floats) -> Chains:
    """Return the chains of some rows, given their ranks as columns × rows."""
    places, columns, restricted = [np.empty((0, len(targets)), np.uint32)], [], []
    for column, values in enumerate(ranks):
        if job.levels[column]:
            present, values = np.unique(values, return_inverse=True)
            if is_many := np.count_nonzero(present != MISSING) > FEW_CATEGORIES:
                restricted.append(job.schema.names[column])
            orders = (
                [*_by_means(job, values, targets, weights)] if is_many else _covering(len(present))
            )
            own = [np.argsort(order).take(values) for order in orders]
        else:  # Gaps rank first, so a second chain puts them last.
            gaps = values == MISSING
            own = [values, *([np.where(gaps, values.max() + 1, values)] if gaps.any() else [])]
        places += [each[None].astype(np.uint32) for each in own]
        columns += [column] * len(own)
    return Chains(np.concatenate(places), np.array(columns, np.int64), tuple(restricted))


@cache
def _covering(count: int) -> Sequence[Sequence[int]]:
    """Return a few orders of so many values, such that every grouping is a cut in one of them."""
    everything = frozenset(range(count))
    sizes = sorted(range(1, count), key=lambda size: abs(2 * size - count))
    waiting = dict.fromkeys(
        frozenset(group) for n in sizes for group in combinations(range(count), n)
    )
    orders = []
    while waiting:  # Go outwards from a grouping, through others that wait where possible.
        order, halves = list[int](), [group := next(iter(waiting)), everything - group]
        for half in halves:
            order.reverse()
            while half:
                waiting.pop(half, None)
                waiting.pop(everything - half, None)
                value = max(sorted(half), key=lambda value: half - {value} in waiting)
                order.append(value)
                half -= {value}
        orders.append(order)
    return orders


def _by_means(job: Job[object], values: Ints, targets: Floats, weights: Floats) -> Iterator[Ints]:
    """Yield the categories in the order of their mean target, or share of each common class."""
    amounts = [targets]
    if classes := len(job.schema.classes):
        heaviest = np.argsort(-np.bincount(targets.astype(np.int64), weights), kind="stable")
        amounts = [1.0 * (targets == k) for k in heaviest[: 1 if classes == 2 else _MOST_ORDERS]]
    for amount in amounts:
        means = np.bincount(values, weights * amount) / np.bincount(values, weights)
        yield means.argsort(kind="stable")
