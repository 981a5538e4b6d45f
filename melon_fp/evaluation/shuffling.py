"""How much each feature matters, by the harm of shuffling it."""

from collections.abc import Callable, Mapping
from typing import TypeAlias, TypeVar, cast

import numpy as np

from melon_fp.arrays import Flags, Floats, Ints
from melon_fp.checks import check_whole
from melon_fp.data.schema import Schema
from melon_fp.data.table import Arrays, Table, arrays, places_of
from melon_fp.evaluation.scoring import Better, Metric, checked_score, metric_for, sign_of
from melon_fp.frozen_map import FrozenMap
from melon_fp.tree.combined import Ensemble
from melon_fp.tree.descent import find_stops
from melon_fp.tree.judge import validation_rows
from melon_fp.tree.nodes import Tree
from melon_fp.tree.packed import Packed
from melon_fp.tree.packing import pack
from melon_fp.tree.prediction import Model, predict_targets
from melon_fp.tree.routing import SHARED
from melon_fp.tree.voting import verdicts_of

Y = TypeVar("Y")
M = TypeVar("M", bound=Tree[object] | Ensemble[object])

# From a column's name and some orders of the rows, to the rise in the loss under each order.
_Harms: TypeAlias = Callable[[str, list[Ints]], list[float]]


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
    check_whole("repeats", repeats, 1)
    check_whole("seed", seed, 0)
    whole = cast("Model[Y]", model)
    if isinstance(whole, Ensemble):
        schema, needed = whole.schema, whole._needed
    else:
        schema, needed = pack(whole).schema, pack(whole).needed
    truth, weights = validation_rows(schema, table)
    if metric is not None or better is not None:
        score = metric_for(table, cast("Metric[Y] | None", metric))
        sign = sign_of(score, better)
        harms = _rescoring(table, lambda rows: -sign * checked_score(score(whole, rows)))
    elif isinstance(whole, Ensemble):

        def loss(rows: Table[Y]) -> float:
            verdicts = verdicts_of(schema, whole._outputs(whole._encode(rows)))
            return _loss(schema, verdicts, truth, weights)

        harms = _rescoring(table, loss)
    else:
        harms = _rerouting(pack(whole), table, truth, weights)
    random = np.random.default_rng(seed)
    orders = [random.permutation(len(table)) for _ in range(repeats)]
    return FrozenMap(
        (name, sum(harms(name, orders)) / repeats if name in needed else 0.0)
        for name in schema.names
    )


def _loss(schema: Schema[object], verdicts: Floats, truth: Floats, weights: Floats) -> float:
    errors = verdicts - truth
    return float((weights * (errors != 0 if schema.classes else errors * errors)).sum())


def _rescoring(table: Table[Y], loss: Callable[[Table[Y]], float]) -> _Harms:
    """Score the whole table anew, which suits any model and any metric."""
    own, unshuffled = arrays(table), loss(table)

    def shuffled(name: str, order: Ints) -> Table[Y]:
        [place], cells = places_of([name], table.columns), own.cells.copy()
        cells[place] = cells[place].take(order)
        return Table(table.schema, own._replace(cells=cells))

    return lambda name, orders: [loss(shuffled(name, order)) - unshuffled for order in orders]


def _rerouting(
    packed: Packed[object], table: Table[object], truth: Floats, weights: Floats
) -> _Harms:
    """Predict again only the rows that meet a test of the column."""
    schema, encoded = packed.schema, packed.encode(table)
    stops, columns = find_stops(packed, encoded), encoded.T[: len(schema.columns)]
    by_stop = stops.argsort(kind="stable")  # Rows that go alike go faster together.
    verdicts = predict_targets(packed, table)

    def harms(name: str, orders: list[Ints]) -> list[float]:
        rows = by_stop[((stops == SHARED) | _below_a_test_of(packed, name)[stops])[by_stop]]
        place, cells = packed.features.index(name), columns.take(rows, axis=1)
        # A table in the tree's own encoding, through which changes to `cells` show.
        part = Table(schema, Arrays(cells.view(), targets := truth[rows], shares := weights[rows]))

        def loss(order: Ints) -> float:
            cells[place] = columns[place].take(order[rows])
            return _loss(schema, predict_targets(packed, part), targets, shares)

        unshuffled = _loss(schema, verdicts[rows], targets, shares)
        return [loss(order) - unshuffled for order in orders]

    return harms


def _below_a_test_of(packed: Packed[object], name: str) -> Flags:
    """Return for each node whether it, or one above it, tests a column."""
    uses = np.zeros(len(packed.features) + 1, bool)  # The last is for leaves.
    uses[packed.features.index(name)] = True
    uses[len(packed.schema.columns) : -1] = [name in sum_.columns for sum_ in packed.combinations]
    below: Flags = uses[packed.tests.column]
    above = np.maximum(packed.parent, 0)
    while above.any():  # Each round looks twice as far up.
        below, above = below | below[above], above[above]
    return below | below.item(0)
