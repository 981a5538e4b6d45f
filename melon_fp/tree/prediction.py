"""Labels and probabilities, for one row or for many."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

from melon_fp.arrays import Floats, read_only
from melon_fp.data.encoding import truth_of
from melon_fp.data.mismatch import Unseen
from melon_fp.data.rows import Row
from melon_fp.data.schema import Y
from melon_fp.data.sources import Rows
from melon_fp.data.table import Table
from melon_fp.errors import TreeError
from melon_fp.tree.ensemble import Committee, Ensemble
from melon_fp.tree.nodes import Tree
from melon_fp.tree.packed import Packed
from melon_fp.tree.packing import pack
from melon_fp.tree.predictor import Predictor

Model: TypeAlias = Tree[Y] | Ensemble[Y]


def predictor_of(model: Model[Y]) -> Packed[Y] | Committee[Y]:
    """Return a tree or an ensemble in the form that predicts."""
    return getattr(model, "_packed", None) or pack(cast("Tree[Y]", model))


def predict(model: Model[Y], row: Row, *, unseen: Unseen = "auto") -> Y:
    """Return the label for one row.

    Tuples and arrays go by position, mappings and named tuples by name. A row with a gap follows
    the split's `shares`. A new category stops at its split, unless it is evidently a known one in
    another spelling: that is an error. `unseen` may "allow" all, or make each an "error".

    >>> from melon_fp import ID3, datasets, grow
    >>> tree = grow(datasets.watermelon("2.0"), ID3())
    >>> predict(tree, ("青绿", "蜷缩", "浊响", "清晰", "凹陷", "硬滑"))
    '是'
    """
    return predictor_of(model).label_of(row, unseen)


def predict_proba(model: Model[Y], row: Row, *, unseen: Unseen = "auto") -> Mapping[Y, float]:
    """Return the probability of each class for one row, in class order.

    >>> from melon_fp import ID3, datasets, grow
    >>> tree = grow(datasets.watermelon("2.0"), ID3())
    >>> round(predict_proba(tree, ("青绿", "蜷缩", "浊响", None, "凹陷", "硬滑"))["是"], 3)
    0.529
    """
    return _classifier(model, "predict_proba").chances_of(row, unseen)


def predict_many(model: Model[Y], rows: Rows, *, unseen: Unseen = "auto") -> Sequence[Y]:
    """Return what `predict` gives for each row of a table, frame, array or iterable.

    >>> from melon_fp import ID3, datasets, grow
    >>> melons = datasets.watermelon("2.0")
    >>> predict_many(grow(melons, ID3()), melons) == melons.labels
    True
    """
    predictor = predictor_of(model)
    return tuple(cast("Iterable[Y]", predictor.apply(predictor.labels, rows, unseen).flat))


def predict_proba_many(
    model: Model[Y], rows: Rows, *, unseen: Unseen = "auto"
) -> Sequence[Mapping[Y, float]]:
    """Return what `predict_proba` gives for each row.

    >>> from melon_fp import CART, grow, table
    >>> tree = grow(table([(1,), (1,), (2,)], ["a", "b", "b"]), CART())
    >>> predict_proba_many(tree, [(0,), (3,)])
    ({'a': 0.5, 'b': 0.5}, {'a': 0.0, 'b': 1.0})
    """
    predictor = _classifier(model, "predict_proba_many")
    return tuple(predictor.apply(predictor.chances, rows, unseen).tolist())


def predict_array(
    model: Model[object], rows: Rows, *, unseen: Unseen = "auto"
) -> NDArray[np.generic]:
    """Return what `predict_many` gives, as a read-only array.

    Its dtype is that of the classes if all are bools, ints, floats or strings, and else object.

    >>> from melon_fp import CART, grow, table
    >>> predict_array(grow(table([(1,), (2,)], ["no", "yes"]), CART()), [(3,), (0,)])
    array(['yes', 'no'], dtype='<U3')
    """
    predictor = predictor_of(model)
    method = partial(predictor.named, names=_as_array(predictor.schema.classes))
    return read_only(predictor.apply(method, rows, unseen))


def predict_proba_array(model: Model[object], rows: Rows, *, unseen: Unseen = "auto") -> Floats:
    """Return the probabilities as a read-only array of rows × the model's `schema.classes`.

    >>> from melon_fp import CART, grow, table
    >>> tree = grow(table([(1,), (1,), (2,)], ["a", "b", "b"]), CART())
    >>> predict_proba_array(tree, [(0,), (3,)]).tolist()
    [[0.5, 0.5], [0.0, 1.0]]
    """
    predictor = _classifier(model, "predict_proba_array")
    return read_only(predictor.apply(predictor.outputs, rows, unseen))


def leaf_of(tree: Tree[object], rows: Rows, *, unseen: Unseen = "auto") -> tuple[int | None, ...]:
    """Return each row's position in `leaves(tree)`, as the exports do with `output="leaf"`.

    It is None for a row that a gap shares among branches, or that stops at a split.

    >>> from melon_fp import CART, grow, table
    >>> leaf_of(grow(table([(1,), (2,)], ["no", "yes"]), CART()), [(3,), (0,), (None,)])
    (1, 0, None)
    """
    packed = pack(tree)
    positions = np.full(len(packed.first) + 1, None)  # The last is for `SHARED`.
    positions[packed.leaves] = range(len(packed.leaves))
    return tuple(positions.take(packed.apply(packed.stops, rows, unseen)).tolist())


def accuracy(model: Model[object], table: Table[object], *, unseen: Unseen = "auto") -> float:
    """Return the share of the table's weight that the model labels rightly.

    >>> from melon_fp import ID3, datasets, grow
    >>> train, validation = datasets.watermelon_split()
    >>> accuracy(grow(train, ID3()), validation) == 3 / 7
    True
    """
    predictor = _classifier(model, "accuracy")
    truth, weights = truth_of(predictor.schema, table, unseen)
    return float(
        np.average(predictor.apply(predictor.verdicts, table, unseen) == truth, weights=weights)
    )


def _as_array(classes: Sequence[object]) -> NDArray[np.generic]:
    """Return classes in NumPy's own type for them, unless that would change one."""
    if set(map(type, classes)) in ({bool}, {int}, {float}, {str}):
        array = np.array(classes)
        if list(map(repr, array.tolist())) == list(map(repr, classes)):
            return array
    return np.fromiter(classes, object)


def _classifier(model: Model[Y], job: str) -> Predictor[Y]:
    if not (predictor := predictor_of(model)).schema.classes:
        raise TreeError(
            f"{job} needs classes, but the model is for regression. Use predict or rmse."
        )
    return predictor
