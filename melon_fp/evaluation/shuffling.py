"""How much each feature matters, by the harm of shuffling it."""

from collections.abc import Callable, Mapping
from typing import TypeVar, cast

import numpy as np

from melon_fp.arrays import Floats
from melon_fp.checks import whole
from melon_fp.data.encoding import truth_of
from melon_fp.data.schema import Y
from melon_fp.data.table import Table, arrays, places_of
from melon_fp.evaluation.scoring import Better, Metric, checked_score, metric_for, sign_of
from melon_fp.frozen_map import FrozenMap
from melon_fp.tree.ensemble import Ensemble
from melon_fp.tree.nodes import Tree
from melon_fp.tree.prediction import Model, predictor_of

M = TypeVar("M", bound=Tree[object] | Ensemble[object])


def permutation_importances(
    model: M,
    table: Table[Y],
    *,
    metric: Callable[[M, Table[Y]], float] | None = None,
    better: Better | None = None,
    repeats: int = 5,
    seed: int = 0,
) -> Mapping[str, float]:
    """Return how much worse the model scores when a column is shuffled, as a mean of `repeats`.

    The score is accuracy or mean squared error, or else `metric`. One of your own needs `better`.
    A column that the model never tests gets exactly 0.

    >>> from melon_fp import ID3, auc, datasets, grow
    >>> melons = datasets.watermelon("3.0", language="en")
    >>> harm = permutation_importances(grow(melons, ID3()), melons, metric=auc)
    >>> max(harm, key=harm.get), harm["color"]
    ('texture', 0.0)
    """
    whole(1).check(repeats=repeats)
    whole(0).check(seed=seed)
    predictor = predictor_of(given := cast("Model[Y]", model))
    schema, (truth, weights) = predictor.schema, truth_of(predictor.schema, table)
    loss: Callable[[Floats], float]
    if metric is None and better is None:
        names, cells = schema.names, predictor.encode(table).T.copy()

        def loss(cells: Floats) -> float:
            errors = predictor.verdicts(cells.T) - truth
            return float(np.average(errors != 0 if schema.classes else errors**2, weights=weights))
    else:
        names, cells = table.columns, arrays(table).cells.copy()
        score = metric_for(table, cast("Metric[Y] | None", metric))
        sign = sign_of(score, better)

        def loss(cells: Floats) -> float:
            shuffled = Table(table.schema, arrays(table)._replace(cells=cells.copy()))
            return -sign * checked_score(score(given, shuffled))

    random, unshuffled = np.random.default_rng(seed), loss(cells)
    orders = [random.permutation(len(table)) for _ in range(repeats)]

    def harm(name: str) -> float:
        column, total = cells[places_of([name], names)[0]], 0.0
        own = column.copy()
        for order in orders:
            column[:] = own.take(order)
            total += loss(cells) - unshuffled
        column[:] = own
        return total / repeats

    return FrozenMap((n, harm(n) if n in predictor.needed else 0.0) for n in schema.names)
