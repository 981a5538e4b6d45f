"""Labels and probabilities, for one row or for many."""

from collections.abc import Mapping, Sequence
from typing import TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from melon_fp.arrays import Floats, Ints
from melon_fp.data.encoding import Row, Rows, encode_targets
from melon_fp.data.table import Table, arrays
from melon_fp.errors import DataError, TreeError
from melon_fp.tree.nodes import Tree
from melon_fp.tree.packed import Packed
from melon_fp.tree.packing import pack
from melon_fp.tree.routing import GAP, NO_BRANCH, SHARED, blend, branch_for, find_stops
from melon_fp.tree.voting import verdicts_of

Y = TypeVar("Y")
S = TypeVar("S", bound=np.generic)


def predict(model: Tree[Y], row: Row) -> Y:
    """Return the label for one row.

    Tuples and arrays go by position, mappings and named tuples by name. A row with a gap follows
    the split's `shares`. A category that a split has no branch for stops there.

    >>> from melon_fp import ID3, datasets, grow
    >>> tree = grow(datasets.watermelon("2.0"), ID3())
    >>> predict(tree, ("青绿", "蜷缩", "浊响", "清晰", "凹陷", "硬滑"))
    '是'
    """
    packed = pack(model)
    cells = packed.encode_row(row)
    node = _stop_of(packed, cells)
    if node != SHARED:
        return packed.as_lists[3][node]
    return cast(Y, packed.decode(verdicts_of(packed.schema, _blend_row(packed, cells)))[0])


def predict_proba(model: Tree[Y], row: Row) -> Mapping[Y, float]:
    """Return the probability of each class for one row, in class order.

    >>> from melon_fp import ID3, datasets, grow
    >>> tree = grow(datasets.watermelon("2.0"), ID3())
    >>> round(predict_proba(tree, ("青绿", "蜷缩", "浊响", None, "凹陷", "硬滑"))["是"], 3)
    0.529
    """
    packed = _classifier(model, "predict_proba")
    cells = packed.encode_row(row)
    node = _stop_of(packed, cells)
    return packed.by_class(_blend_row(packed, cells)[0] if node == SHARED else packed.outputs[node])


def predict_many(model: Tree[Y], rows: Rows) -> Sequence[Y]:
    """Return what `predict` gives for each row of a table, frame, array or iterable.

    >>> from melon_fp import ID3, datasets, grow
    >>> melons = datasets.watermelon("2.0")
    >>> predict_many(grow(melons, ID3()), melons) == melons.labels
    True
    """
    packed = pack(model)
    stops, shared, blended = _route(packed, packed.encode(rows))
    labels = _overlay(
        packed.labels, stops, shared, packed.decode(verdicts_of(packed.schema, blended))
    )
    return tuple(labels.tolist())


def predict_proba_many(model: Tree[Y], rows: Rows) -> Sequence[Mapping[Y, float]]:
    """Return what `predict_proba` gives for each row.

    >>> from melon_fp import CART, grow, table
    >>> tree = grow(table([(1,), (1,), (2,)], ["a", "b", "b"]), CART())
    >>> predict_proba_many(tree, [(0,), (3,)])
    ({'a': 0.5, 'b': 0.5}, {'a': 0.0, 'b': 1.0})
    """
    packed = _classifier(model, "predict_proba_many")
    stops, shared, blended = _route(packed, packed.encode(rows))
    # Rows that stop at the same node share one mapping.
    by_node = np.empty(len(packed.first), object)
    reached = np.zeros(len(by_node), bool)
    reached[stops] = True
    by_node[reached] = np.fromiter(map(packed.by_class, packed.outputs[reached]), object)
    own = np.fromiter(map(packed.by_class, blended), object)
    return tuple(_overlay(by_node, stops, shared, own).tolist())


def accuracy(model: Tree[object], table: Table[object]) -> float:
    """Return the share of the table's weight that the model labels rightly.

    >>> from melon_fp import ID3, datasets, grow
    >>> train, validation = datasets.watermelon_split()
    >>> accuracy(grow(train, ID3()), validation) == 3 / 7
    True
    """
    packed = _classifier(model, "accuracy")
    if not isinstance(table, Table) or not len(table):
        raise DataError("accuracy needs a table with at least one row. Make one with table().")
    right = predict_targets(packed, table) == encode_targets(packed.schema, table)
    weights = arrays(table).weights
    if not weights.any():
        raise DataError("accuracy needs a row with a weight above 0.")
    return float((weights * right).sum() / weights.sum())


def predict_targets(packed: Packed[Y], rows: Rows) -> Floats:
    """Return each row's predicted value, or the position of its predicted class."""
    stops, shared, blended = _route(packed, packed.encode(rows))
    return _overlay(packed.statistics.target, stops, shared, verdicts_of(packed.schema, blended))


def blends_and_verdicts(packed: Packed[Y], cells: Floats) -> tuple[Floats, Floats]:
    """Return for encoded rows their outputs, and what `predict_targets` would."""
    stops, shared, blended = _route(packed, cells)
    verdicts = _overlay(
        packed.statistics.target, stops, shared, verdicts_of(packed.schema, blended)
    )
    return _overlay(packed.outputs, stops, shared, blended), verdicts


def _classifier(model: Tree[Y], job: str) -> Packed[Y]:
    packed = pack(model)
    if packed.schema.task == "regression":
        raise TreeError(f"{job} needs classes, but this is a regression tree. Use predict.")
    return packed


def _stop_of(packed: Packed[Y], cells: Sequence[float]) -> int:
    """Do for one row what `find_stops` does for many, without the cost of calling a kernel."""
    columns, thresholds, first, _ = packed.as_lists
    node = 0
    while (column := columns[node]) >= 0:
        if cells[column] <= thresholds[node]:
            node = first[node]
        elif cells[column] > thresholds[node]:
            node = first[node] + 1
        elif (branch := branch_for(packed.tests_as_lists, node, cells[column])) == NO_BRANCH:
            break
        elif branch != GAP:
            node = first[node] + branch
        elif (node := packed.gap_child.item(node)) == SHARED:
            break
    return node


def _route(packed: Packed[Y], cells: Floats) -> tuple[Ints, Ints, Floats]:
    """Return where each row stops, which rows are shared, and the blends of those."""
    stops = np.empty(len(cells), np.int64)
    find_stops[3 * len(cells)](packed.tests, packed.first, packed.shortcuts, cells, stops)
    shared = np.flatnonzero(stops == SHARED)
    return stops, shared, _blend(packed, cells, shared)


def _blend(packed: Packed[Y], cells: Floats, rows: Ints) -> Floats:
    if not len(rows):
        return packed.outputs[:0]
    run = blend[len(rows) * (5 + len(packed.first) // 100)]
    return run(packed.tests, packed.first, packed.share, packed.outputs, cells, rows)


def _blend_row(packed: Packed[Y], row: Sequence[float]) -> Floats:
    cells = np.array([row], np.float64)
    cells.flags.writeable = False
    return _blend(packed, cells, np.zeros(1, np.int64))


def _overlay(by_node: NDArray[S], stops: Ints, shared: Ints, own: NDArray[S]) -> NDArray[S]:
    """Give each row the value of the node it stops at, and each shared row its own."""
    values = by_node.take(stops, axis=0)
    values[shared] = own
    return values
