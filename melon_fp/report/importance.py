"""How much each feature matters, by the impurity that its splits remove."""

from collections.abc import Mapping
from functools import reduce
from operator import add

import numpy as np

from melon_fp.arrays import Floats, Ints
from melon_fp.errors import TreeError
from melon_fp.frozen_map import FrozenMap
from melon_fp.report.counting import counted_nodes
from melon_fp.tree.criteria import SQUARED_ERROR
from melon_fp.tree.linear import Linear
from melon_fp.tree.packed import Packed
from melon_fp.tree.prediction import Model, predictor_of
from melon_fp.tree.purpose import criterion_of


def importances(model: Model[object]) -> Mapping[str, float]:
    """Return each column's share of the fall in impurity, as scikit-learn computes it.

    They sum to 1, or are all 0 if no split gains anything. The columns of a `Linear` split take
    equal parts of its gain. An ensemble's are a weighted mean of its trees'.

    >>> from melon_fp import ID3, datasets, grow
    >>> tree = grow(datasets.watermelon("3.0-alpha", language="en"), ID3())
    >>> {name: round(share, 3) for name, share in importances(tree).items()}
    {'density': 0.387, 'sugar': 0.613}
    """
    predictor = predictor_of(model)
    shares = _as_shares(reduce(add, [_shares(tree) * say for tree, say in predictor.members]))
    return FrozenMap(zip(predictor.schema.names, shares.tolist(), strict=True))


def _shares(packed: Packed[object]) -> Floats:
    """Return the share of each of the schema's columns."""
    splits, n_columns = (packed.tests.width > 0).nonzero()[0], len(packed.schema.columns)
    tested = packed.tests.column.take(splits)
    if not counted_nodes(packed).all():
        _refuse_rivals([packed.features[place] for place in tested])
    gains = np.bincount(tested, _falls(packed, splits), n_columns + len(packed.combinations))
    for place, linear in enumerate(packed.combinations, n_columns):
        gains[[*map(packed.features.index, linear.columns)]] += gains[place] / len(linear.columns)
    return _as_shares(gains[:n_columns].astype(np.float64))


def _as_shares(amounts: Floats) -> Floats:
    return amounts / (float(amounts.sum()) or 1)


def _refuse_rivals(features: list[str | Linear]) -> None:
    """Without counts, there is an answer only if all the splits read the same columns."""
    if len({frozenset([f] if isinstance(f, str) else f.columns) for f in features}) > 1:
        raise TreeError(
            "Importances rest on counts of rows, and this tree has leaves written by hand without "
            "any. Use importances(recount(tree, table)), or permutation_importances(tree, table)."
        )


def _falls(packed: Packed[object], splits: Ints) -> Floats:
    """Return for each split its weight times its fall in impurity, up to one factor."""
    statistics = packed.statistics
    weight = statistics.weight * (1 / max(statistics.weight.item(0), 1e-300))
    by_spread = criterion_of(packed.purpose, packed.schema.classes) == SQUARED_ERROR
    if statistics.impurity.any() and not by_spread:
        cost = weight * statistics.impurity
        before = cost.take(splits)
        falls = before - _over_children(packed, splits, cost)
        return falls * (falls > 1e-12 * before)
    # Squared error and the Gini value fall by the spread of the children's outputs, which a tree
    # written by hand has too.
    outputs = packed.node_outputs.dense()
    outputs /= np.abs(outputs).max() or 1
    spread = ((outputs - outputs[packed.parent]) ** 2).sum(axis=1)
    return _over_children(packed, splits, weight * spread)


def _over_children(packed: Packed[object], splits: Ints, values: Floats) -> Floats:
    """Return for each split the sum of its children's values."""
    if (packed.tests.width.take(splits) == 2).all():  # It spares finding every node's parent.
        return (values[:-1] + values[1:]).take(packed.first.take(splits))
    return np.bincount(packed.parent[1:], values[1:], len(values))[splits].astype(np.float64)
