"""How much each feature matters, by the harm of shuffling it."""

from collections.abc import Callable, Mapping
from typing import TypeVar, cast

import numpy as np

from melon_fp.arrays import Flags, Floats, Ints
from melon_fp.checks import whole
from melon_fp.data.encoding import truth_of
from melon_fp.data.schema import Y
from melon_fp.data.table import Table, arrays, places_of
from melon_fp.evaluation.scoring import Better, Metric, checked_score, metric_for, sign_of
from melon_fp.frozen_map import FrozenMap
from melon_fp.tree.ensemble import Ensemble
from melon_fp.tree.linear import Linear
from melon_fp.tree.nodes import Tree
from melon_fp.tree.packed import Packed
from melon_fp.tree.prediction import Model, predictor_of
from melon_fp.tree.shortcuts import SHARED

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
    random = np.random.default_rng(seed)
    orders = [random.permutation(len(table)) for _ in range(repeats)]
    if metric is None and better is None:
        names, cells = schema.names, predictor.encode(table)
        ends = [(tree, tree.stops(cells)) for tree, _ in predictor.members]
        by_end = ends[0][1].argsort(kind="stable")  # Rows that go alike go faster together.

        def affected(name: str) -> Ints:
            met = [(stops == SHARED) | _meets(tree, name)[stops] for tree, stops in ends]
            return by_end.compress(np.any(met, axis=0)[by_end])

        def loss(part: Floats, rows: Ints) -> float:
            errors = predictor.verdicts(part.T) - truth[rows]
            return float(
                weights[rows] @ (errors != 0 if schema.classes else errors**2) / weights.sum()
            )
    else:
        names, cells = table.columns, arrays(table).cells.T
        score = metric_for(table, cast("Metric[Y] | None", metric))
        sign = sign_of(score, better)

        def affected(name: str) -> Ints:
            return np.arange(len(table))

        def loss(part: Floats, rows: Ints) -> float:
            shuffled = Table(table.schema, arrays(table)._replace(cells=part.copy()))
            return -sign * checked_score(score(given, shuffled))

    def harm(name: str) -> float:
        [place], part = places_of([name], names), cells.T.take(rows := affected(name), axis=1)
        unshuffled, total = loss(part, rows), 0.0
        for order in orders:
            part[place] = cells[order[rows], place]
            total += loss(part, rows) - unshuffled
        return total / repeats

    return FrozenMap((n, harm(n) if n in predictor.needed else 0.0) for n in schema.names)


def _meets(tree: Packed[object], name: str) -> Flags:
    """Return for each node whether it, or one above it, tests a column."""
    reads = [
        name in (each.columns if isinstance(each, Linear) else [each]) for each in tree.features
    ]
    tests: Flags = np.array([*reads, False])[tree.tests.column]
    return tests | (tree.above(tests) > 0)
