"""How much each feature matters: by the impurity it removes, or by the harm of shuffling it."""

from collections.abc import Mapping

import numpy as np

from melon_fp.arrays import Floats
from melon_fp.data.table import Arrays, Table
from melon_fp.frozen_map import FrozenMap
from melon_fp.report.options import check_whole
from melon_fp.tree.judge import validation_rows
from melon_fp.tree.nodes import Tree
from melon_fp.tree.packed import Packed
from melon_fp.tree.packing import pack
from melon_fp.tree.prediction import predict_targets


def importances(tree: Tree[object]) -> Mapping[str, float]:
    """Return each column's share of the fall in impurity, as scikit-learn computes it.

    They sum to 1, or are all 0 if no split gains anything. The columns of a `Linear` split take
    equal parts of its gain.

    >>> from melon_fp import ID3, datasets, grow
    >>> tree = grow(datasets.watermelon("3.0-alpha", language="en"), ID3())
    >>> {name: round(share, 3) for name, share in importances(tree).items()}
    {'density': 0.387, 'sugar': 0.613}
    """
    packed = pack(tree)
    splits = packed.tests.width > 0
    gains = np.bincount(packed.tests.column[splits], _falls(packed)[splits], len(packed.features))
    by_name = dict.fromkeys(packed.schema.names, 0.0)
    for feature, gain in zip(packed.features, (gains / (gains.sum() or 1)).tolist(), strict=True):
        names = [feature] if isinstance(feature, str) else feature.coefficients
        for name in names:
            by_name[name] += gain / len(names)
    return FrozenMap(by_name)


def permutation_importances(
    tree: Tree[object], table: Table[object], *, repeats: int = 5, seed: int = 0
) -> Mapping[str, float]:
    """Return how much accuracy falls, or mean squared error rises, when a column is shuffled.

    Each is the mean of `repeats` shuffles. A column that the tree never tests gets exactly 0.

    >>> from melon_fp import ID3, datasets, grow
    >>> melons = datasets.watermelon("3.0", language="en")
    >>> harm = permutation_importances(grow(melons, ID3()), melons)
    >>> max(harm, key=harm.get), harm["color"]
    ('texture', 0.0)
    """
    packed = pack(tree)
    check_whole("repeats", repeats, 1)
    check_whole("seed", seed, 0)
    schema, (truth, weights) = packed.schema, validation_rows(packed.schema, table)
    cells = np.array(packed.encode(table).T[: len(schema.columns)], order="C")
    # A table in the tree's own encoding, through which the shuffling of `cells` shows.
    shuffled = Table(schema, Arrays(cells.view(), truth, weights))

    def loss() -> float:
        errors = predict_targets(packed, shuffled) - truth
        return float((weights * (errors != 0 if schema.classes else errors * errors)).sum())

    unshuffled, random = loss(), np.random.default_rng(seed)
    tested = [place for place, name in enumerate(schema.names) if name in packed.needed]
    harm = np.zeros(len(cells))
    for _ in range(repeats):
        order = random.permutation(len(table))
        for place in tested:
            column = cells[place].copy()
            cells[place] = column.take(order)
            harm[place] += loss() - unshuffled
            cells[place] = column
    return FrozenMap(zip(schema.names, (harm / repeats).tolist(), strict=True))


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
