"""Labels and probabilities, for one row or for many."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import TypeAlias, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from melon_fp.arrays import Floats, Ints, read_only
from melon_fp.data.encoding import Row, Rows, encode_targets
from melon_fp.data.schema import Schema
from melon_fp.data.table import Table, arrays
from melon_fp.errors import DataError, TreeError
from melon_fp.frozen_map import FrozenMap
from melon_fp.tree.blending import blend
from melon_fp.tree.combined import Ensemble
from melon_fp.tree.descent import find_stops
from melon_fp.tree.nodes import Tree
from melon_fp.tree.packed import Packed
from melon_fp.tree.packing import pack
from melon_fp.tree.routing import GAP, NO_BRANCH, SHARED, branch_for
from melon_fp.tree.voting import labels_of, verdicts_of

Y = TypeVar("Y")
S = TypeVar("S", bound=np.generic)

Model: TypeAlias = Tree[Y] | Ensemble[Y]
# Where each row stops, which rows are shared, and the blends of those.
_Ends: TypeAlias = tuple[Ints, Ints, Floats]

# A multivariate tree adds a cell to each row for each of its sums, so its rows go in blocks.
_BLOCK_CELLS = 1 << 21
# So does an array that must be converted, in blocks that stay in the processor's cache.
_CONVERTED_CELLS = 1 << 19


def predict(model: Model[Y], row: Row) -> Y:
    """Return the label for one row.

    Tuples and arrays go by position, mappings and named tuples by name. A row with a gap follows
    the split's `shares`. A category that a split has no branch for stops there.

    >>> from melon_fp import ID3, datasets, grow
    >>> tree = grow(datasets.watermelon("2.0"), ID3())
    >>> predict(tree, ("青绿", "蜷缩", "浊响", "清晰", "凹陷", "硬滑"))
    '是'
    """
    packed: Packed[Y] | None = getattr(model, "_packed", None)
    if packed is None:  # A tree in use never pays for the question.
        if isinstance(model, Ensemble):
            return _labels(model, np.array([model._encode_row(row)], np.float64))[0]
        packed = pack(model)
    cells = packed.encode_row(row)
    node = _stop_of(packed, cells)
    if node != SHARED:
        return packed.as_lists[3][node]
    return cast(Y, _likeliest_labels(packed.schema, _blend_row(packed, cells))[0])


def predict_proba(model: Model[Y], row: Row) -> Mapping[Y, float]:
    """Return the probability of each class for one row, in class order.

    >>> from melon_fp import ID3, datasets, grow
    >>> tree = grow(datasets.watermelon("2.0"), ID3())
    >>> round(predict_proba(tree, ("青绿", "蜷缩", "浊响", None, "凹陷", "硬滑"))["是"], 3)
    0.529
    """
    if isinstance(model, Ensemble):
        return _chances(model, np.array([model._encode_row(row)], np.float64), "predict_proba")[0]
    packed = _classifier(model, "predict_proba")
    cells = packed.encode_row(row)
    node = _stop_of(packed, cells)
    return packed.by_class(_blend_row(packed, cells)[0] if node == SHARED else packed.outputs[node])


def predict_many(model: Model[Y], rows: Rows) -> Sequence[Y]:
    """Return what `predict` gives for each row of a table, frame, array or iterable.

    >>> from melon_fp import ID3, datasets, grow
    >>> melons = datasets.watermelon("2.0")
    >>> predict_many(grow(melons, ID3()), melons) == melons.labels
    True
    """
    if isinstance(model, Ensemble):
        return _labels(model, model._encode(rows))
    packed = pack(model)
    stops, shared, blended = _route_rows(packed, rows)
    labels = _overlay(packed.labels, stops, shared, _likeliest_labels(packed.schema, blended))
    return tuple(cast("Iterable[Y]", labels.flat))


def predict_proba_many(model: Model[Y], rows: Rows) -> Sequence[Mapping[Y, float]]:
    """Return what `predict_proba` gives for each row.

    >>> from melon_fp import CART, grow, table
    >>> tree = grow(table([(1,), (1,), (2,)], ["a", "b", "b"]), CART())
    >>> predict_proba_many(tree, [(0,), (3,)])
    ({'a': 0.5, 'b': 0.5}, {'a': 0.0, 'b': 1.0})
    """
    if isinstance(model, Ensemble):
        return _chances(model, model._encode(rows), "predict_proba_many")
    packed = _classifier(model, "predict_proba_many")
    stops, shared, blended = _route_rows(packed, rows)
    # Rows that stop at the same node share one mapping.
    by_node = np.empty(len(packed.first), object)
    reached = np.zeros(len(by_node), bool)
    reached[stops] = True
    by_node[reached] = np.fromiter(map(packed.by_class, packed.outputs[reached]), object)
    own = np.fromiter(map(packed.by_class, blended), object)
    return tuple(_overlay(by_node, stops, shared, own).flat)


def accuracy(model: Model[object], table: Table[object]) -> float:
    """Return the share of the table's weight that the model labels rightly.

    >>> from melon_fp import ID3, datasets, grow
    >>> train, validation = datasets.watermelon_split()
    >>> accuracy(grow(train, ID3()), validation) == 3 / 7
    True
    """
    schema = model.schema if isinstance(model, Ensemble) else pack(model).schema
    _check_classes(schema, "accuracy")
    if not isinstance(table, Table) or not len(table):
        raise DataError("accuracy needs a table with at least one row. Make one with table().")
    if isinstance(model, Ensemble):
        verdicts = verdicts_of(schema, model._outputs(model._encode(table)))
    else:
        verdicts = predict_targets(pack(model), table)
    right = verdicts == encode_targets(schema, table)
    weights = arrays(table).weights
    if not weights.any():
        raise DataError("accuracy needs a row with a weight above 0.")
    return float((weights * right).sum() / weights.sum())


def predict_targets(packed: Packed[Y], rows: Rows) -> Floats:
    """Return each row's predicted value, or the position of its predicted class."""
    return _verdicts(packed, *_route_rows(packed, rows))


def member_outputs(packed: Packed[Y], cells: Floats) -> Floats:
    """Return class shares, or one column of values, for rows encoded once for many trees."""
    return _overlay(packed.outputs, *_route(packed, cells))


def member_verdicts(packed: Packed[Y], cells: Floats) -> Floats:
    """Return what `predict_targets` would, for rows that are already encoded."""
    return _verdicts(packed, *_route(packed, cells))


def blends_and_verdicts(packed: Packed[Y], cells: Floats) -> tuple[Floats, Floats]:
    """Return for encoded rows their outputs, and what `predict_targets` would."""
    ends = _route(packed, cells)
    return _overlay(packed.outputs, *ends), _verdicts(packed, *ends)


def _verdicts(packed: Packed[Y], stops: Ints, shared: Ints, blended: Floats) -> Floats:
    return _overlay(packed.statistics.target, stops, shared, verdicts_of(packed.schema, blended))


def _classifier(model: Tree[Y], job: str) -> Packed[Y]:
    packed = pack(model)
    _check_classes(packed.schema, job)
    return packed


def _check_classes(schema: Schema[object], job: str) -> None:
    if schema.task == "regression":
        raise TreeError(
            f"{job} needs classes, but the model is for regression. Use predict or rmse."
        )


def _labels(model: Ensemble[Y], cells: Floats) -> tuple[Y, ...]:
    return tuple(_likeliest_labels(model.schema, model._outputs(cells)).tolist())


def _likeliest_labels(schema: Schema[object], outputs: Floats) -> NDArray[np.object_]:
    return labels_of(schema, verdicts_of(schema, outputs))


def _chances(model: Ensemble[Y], cells: Floats, job: str) -> tuple[Mapping[Y, float], ...]:
    _check_classes(model.schema, job)
    classes, outputs = model.schema.classes, model._outputs(cells).tolist()
    return tuple(FrozenMap(zip(classes, chances, strict=True)) for chances in outputs)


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


def _route_rows(packed: Packed[Y], rows: Rows) -> _Ends:
    size = 1 + _CONVERTED_CELLS // (1 + len(packed.schema.columns))
    if type(rows) is np.ndarray and rows.ndim == 2 and len(rows) > size:
        is_converted = rows.dtype != np.float64 or packed.tests.coded.any()
        if is_converted and rows.dtype.kind == "f":
            return _in_blocks(partial(_route_rows, packed), rows, size)
    return _route(packed, packed.encode_columns(rows))


def _in_blocks(route: Callable[[Floats], _Ends], rows: Floats, size: int) -> _Ends:
    blocks = [route(rows[at : at + size]) for at in range(0, len(rows), size)]
    stops, _, blended = map(np.concatenate, zip(*blocks, strict=True))
    return stops, np.flatnonzero(stops == SHARED), blended


def _route(packed: Packed[Y], cells: Floats) -> _Ends:
    size = 1 + _BLOCK_CELLS // (1 + len(packed.features))
    if packed.combinations and len(cells) > size:
        return _in_blocks(partial(_route, packed), cells, size)
    cells = packed.with_combinations(cells)
    stops = find_stops(packed, cells)
    shared = np.flatnonzero(stops == SHARED)
    return stops, shared, blend(packed, cells, shared)


def _blend_row(packed: Packed[Y], row: Sequence[float]) -> Floats:
    cells = read_only(np.array([row], np.float64))
    return blend(packed, cells, np.zeros(1, np.int64))


def _overlay(by_node: NDArray[S], stops: Ints, shared: Ints, own: NDArray[S]) -> NDArray[S]:
    """Give each row the value of the node it stops at, and each shared row its own."""
    values = by_node.take(stops, axis=0)
    values[shared] = own
    return values
