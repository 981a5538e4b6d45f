"""Which class a distribution predicts."""

from collections.abc import Sequence

import numpy as np

from melon_fp.arrays import Floats, Ints

PROBABILITY_TOLERANCE = 1e-9


def likeliest_of_each(distributions: Floats) -> Ints:
    """Return for each row the earliest class whose probability is as good as the best."""
    best = distributions.max(axis=1, keepdims=True)
    winners: Ints = (distributions >= best - PROBABILITY_TOLERANCE).argmax(axis=1)
    return winners


def likeliest(distribution: Sequence[float]) -> int:
    """Return the position of the class that one distribution predicts."""
    return int(likeliest_of_each(np.array([distribution]))[0])
