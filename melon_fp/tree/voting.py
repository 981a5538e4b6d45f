"""Which class a distribution predicts."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from melon_fp.arrays import Floats, Ints
from melon_fp.data.schema import Schema

PROBABILITY_TOLERANCE = 1e-9


def _likeliest_of_each(distributions: Floats) -> Ints:
    """Return for each row the earliest class whose probability is as good as the best."""
    best = distributions.max(axis=1, keepdims=True)
    winners: Ints = (distributions >= best - PROBABILITY_TOLERANCE).argmax(axis=1)
    return winners


def verdicts_of(schema: Schema[object], outputs: Floats) -> Floats:
    """Return what each row of outputs predicts: a class's position, or its one value."""
    if schema.task == "regression":
        return outputs[:, 0]
    return _likeliest_of_each(outputs).astype(np.float64)


def labels_of(schema: Schema[object], verdicts: Floats) -> NDArray[np.object_]:
    """Return the labels that verdicts stand for."""
    if schema.task == "regression":
        return verdicts.astype(object)
    return np.fromiter(schema.classes, object).take(verdicts.astype(np.int64))


def likeliest(distribution: Sequence[float]) -> int:
    """Return the position of the class that one distribution predicts."""
    return int(_likeliest_of_each(np.array([distribution]))[0])
