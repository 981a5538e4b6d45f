"""How much each feature matters: by the impurity it removes, or by the harm of shuffling it."""

from collections.abc import Collection, Mapping

import numpy as np

from melon_fp.arrays import Flags, Floats, Ints
from melon_fp.data.table import Arrays, Table
from melon_fp.frozen_map import FrozenMap
from melon_fp.report.options import check_whole
from melon_fp.tree.combined import Ensemble
from melon_fp.tree.judge import validation_rows
from melon_fp.tree.linear import Linear
from melon_fp.tree.nodes import Tree
from melon_fp.tree.packed import Packed
from melon_fp.tree.packing import pack
from melon_fp.tree.prediction import predict_targets
from melon_fp.tree.routing import SHARED, find_stops
from melon_fp.tree.voting import verdicts_of


def importances(tree: Tree[object] | Ensemble[object]) -> Mapping[str, float]:
    """Return each column's share of the fall in impurity, as scikit-learn computes it.

    They sum to 1, or are all 0 if no split gains anything. The columns of a `Linear` split take
    equal parts of its gain. An ensemble's are a weighted mean of its trees'.

    >>> from melon_fp import ID3, datasets, grow
    >>> tree = grow(datasets.watermelon("3.0-alpha", language="en"), ID3())
    >>> {name: round(share, 3) for name, share in importances(tree).items()}
    {'density': 0.387, 'sugar': 0.613}
    """
    if isinstance(tree, Ensemble):
        shares = np.array([[*importances(member).values()] for member in tree.trees])
        totals = (shares.T * tree._influence()).sum(axis=1)
        means = (totals / (totals.sum() or 1)).tolist()
        return FrozenMap(zip(tree.schema.names, means, strict=True))
    packed = pack(tree)
    splits = packed.tests.width > 0
    gains = np.bincount(packed.tests.column[splits], _falls(packed)[splits], len(packed.features))
    by_name = dict.fromkeys(packed.schema.names, 0.0)
    for feature, gain in zip(packed.features, (gains / (gains.sum() or 1)).tolist(), strict=True):
        names = _columns_of(feature)
        for name in names:
            by_name[name] += gain / len(names)
    return FrozenMap(by_name)


def permutation_importances(
    tree: Tree[object] | Ensemble[object], table: Table[object], *, repeats: int = 5, seed: int = 0
) -> Mapping[str, float]:
    """Return how much accuracy falls, or mean squared error rises, when a column is shuffled.

    Each is the mean of `repeats` shuffles. A column that the tree never tests gets exactly 0.

    >>> from melon_fp import ID3, datasets, grow
    >>> melons = datasets.watermelon("3.0", language="en")
    >>> harm = permutation_importances(grow(melons, ID3()), melons)
    >>> max(harm, key=harm.get), harm["color"]
    ('texture', 0.0)
    """
    check_whole("repeats", repeats, 1)
    check_whole("seed", seed, 0)
    if isinstance(tree, Ensemble):
        return _harm_to_ensemble(tree, table, repeats, seed)
    packed = pack(tree)
    schema, (truth, weights) = packed.schema, validation_rows(packed.schema, table)
    encoded, stops = packed.encode(table), np.empty(len(table), np.int64)
    find_stops[3 * len(table)](packed.tests, packed.first, packed.shortcuts, encoded, stops)
    columns, by_stop = encoded.T[: len(schema.columns)], stops.argsort(kind="stable")
    random = np.random.default_rng(seed)
    orders = [random.permutation(len(table)) for _ in range(repeats)]

    def harm(place: int, name: str) -> float:
        if name not in packed.needed:
            return 0.0
        # Only rows that meet a test of the column can change. Those that go alike go together.
        rows = by_stop[((stops == SHARED) | _below_a_test_of(packed, name)[stops])[by_stop]]
        cells = columns.take(rows, axis=1)
        # A table in the tree's own encoding, through which changes to `cells` show.
        part = Table(schema, Arrays(cells.view(), targets := truth[rows], shares := weights[rows]))

        def loss(sources: Ints) -> float:
            cells[place] = columns[place].take(sources)
            errors = predict_targets(packed, part) - targets
            return float((shares * (errors != 0 if schema.classes else errors * errors)).sum())

        unshuffled = loss(rows)
        return sum(loss(order[rows]) - unshuffled for order in orders) / repeats

    return FrozenMap((name, harm(place, name)) for place, name in enumerate(schema.names))


def _harm_to_ensemble(
    model: Ensemble[object], table: Table[object], repeats: int, seed: int
) -> Mapping[str, float]:
    """Shuffle whole columns, since nearly every row meets each of them in some tree."""
    schema, (truth, weights) = model.schema, validation_rows(model.schema, table)
    cells, random = model._encode(table), np.random.default_rng(seed)
    orders = [random.permutation(len(table)) for _ in range(repeats)]

    def loss(rows: Floats) -> float:
        errors = verdicts_of(schema, model._outputs(rows)) - truth
        return float((weights * (errors != 0 if schema.classes else errors * errors)).sum())

    def harm(place: int, order: Ints) -> float:
        shuffled = cells.copy()
        shuffled[:, place] = cells[order, place]
        return loss(shuffled) - unshuffled

    unshuffled = loss(cells)
    return FrozenMap(
        (name, sum(harm(place, order) for order in orders if name in model._needed) / repeats)
        for place, name in enumerate(schema.names)
    )


def _below_a_test_of(packed: Packed[object], name: str) -> Flags:
    """Return for each node whether it, or one above it, tests a column."""
    uses = [name in _columns_of(feature) for feature in packed.features]
    below: Flags = np.array([*uses, False])[packed.tests.column]
    above = np.maximum(packed.parent, 0)
    while above.any():  # Each round looks twice as far up.
        below, above = below | below[above], above[above]
    return below | below.item(0)


def _columns_of(feature: str | Linear) -> Collection[str]:
    return [feature] if isinstance(feature, str) else feature.columns


def _falls(packed: Packed[object]) -> Floats:
    """Return for each node its weight times its split's fall in impurity, up to one factor."""
    statistics, parent = packed.statistics, packed.parent[1:]
    weight = statistics.weight / (statistics.weight[0] or 1)
    if packed.schema.classes and statistics.impurity.any():
        cost = weight * statistics.impurity
        falls = cost - np.bincount(parent, cost[1:], len(cost))
        return np.where(falls > 1e-12 * cost, falls, 0.0)
    # Squared error and the Gini value fall by the spread of the children's outputs, which a tree
    # written by hand has too.
    outputs = packed.outputs / (np.abs(packed.outputs).max() or 1)
    spread = ((outputs[1:] - outputs[parent]) ** 2).sum(axis=1)
    return np.bincount(parent, weight[1:] * spread, len(weight)).astype(np.float64)
