"""scikit-learn's `X`, `y` and `sample_weight`, in the forms that `table` and prediction take."""

from collections.abc import Iterable, Mapping
from enum import Enum
from numbers import Integral, Real
from typing import Any, cast

import narwhals as nw
import numpy as np
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import assert_all_finite, check_array, column_or_1d, validate_data

from melon_fp.arrays import Floats
from melon_fp.data.codebook import row_number
from melon_fp.data.labels import check_weights
from melon_fp.data.rows import access_of, as_dict
from melon_fp.data.schema import Schema
from melon_fp.data.sources import Rows, dense, is_frame
from melon_fp.data.values import from_bytes, plain, show
from melon_fp.data.vectors import Array
from melon_fp.errors import DataError, OptionError
from melon_fp.tree.purpose import Monotone

# Bools, numbers and text. scikit-learn's checks have nothing to say of such arrays, and take longer
# than a small tree does.
_WHOLE_KINDS = "biuU"
_PLAIN_KINDS = _WHOLE_KINDS + "f"


def training_rows(estimator: Any, given: Any) -> Rows:
    """Return `X` with its kinds of value intact, and tell the estimator its columns."""
    keys = _keys(given)
    vars(estimator).pop("feature_names_in_", None)
    if keys is None:
        array = _array(estimator, given)
        estimator.n_features_in_ = array.shape[1]
        return array
    if keys and all(type(key) is str for key in keys):
        estimator.feature_names_in_, estimator.n_features_in_ = np.array(keys, object), len(keys)
    else:
        validate_data(estimator, given, skip_check_array=True)  # It refuses a mix of kinds.
    return cast(Rows, given)


def new_rows(estimator: object, given: Any, names: tuple[object, ...]) -> Rows:
    """Return `X` for a tree with these columns.

    An array or a frame goes by position, as everywhere in scikit-learn, which checks its names.
    """
    has_names, keys = hasattr(estimator, "feature_names_in_"), _keys(given)
    if not is_frame(given):
        if has_names and keys is not None:
            return cast(Rows, given)
        array = _array(estimator, given)
        if has_names or array.shape[1] != len(names):
            validate_data(estimator, array, reset=False, skip_check_array=True)
        return array
    if has_names and keys == names:
        return cast(Rows, given)
    validate_data(estimator, given, reset=False, skip_check_array=True)
    frame = nw.from_native(given, eager_only=True)
    return cast(
        Rows, frame.rename(dict(zip(frame.columns, map(str, names), strict=True))).to_native()
    )


def _keys(given: Any) -> tuple[object, ...] | None:
    """Return the names in a frame, or in the first of some mappings or named tuples."""
    if is_frame(given):
        keys = given.column_names if hasattr(type(given), "column_names") else given.columns
        return tuple(keys if isinstance(keys, list) else keys.tolist())
    is_named = isinstance(given, list | tuple) and given and access_of(type(given[0])) == "name"
    return tuple(as_dict(given[0])) if is_named else None


def _is_plain(given: object, dimensions: int) -> bool:
    if type(given) is not np.ndarray:
        return False
    return given.ndim == dimensions and given.size > 0 and given.dtype.kind in _PLAIN_KINDS


def _array(estimator: object, given: object) -> Array:
    if hasattr(type(given), "toarray"):
        given = dense(given)
    if _is_plain(given, 2):
        return cast(Array, given)
    array: Array = check_array(
        given, dtype=None, ensure_all_finite=False, estimator=estimator, input_name="X"
    )
    # NumPy turns the numbers in a list into text if there is any text beside them.
    retyped = array.dtype.kind == "U" and not isinstance(given, np.ndarray)
    return np.array(given, object) if retyped else array


def named(features: Iterable[object] | None, rows: Any) -> list[str]:
    """Return the columns that `categorical_features` picks by name, by position or by a mask."""
    if features is None or (isinstance(features, str) and features == "from_dtype"):
        return []
    names = list(map(str, _keys(rows) or (f"x{place}" for place in range(rows.shape[1]))))
    if isinstance(features, Iterable) and not isinstance(features, str):
        picks = list(map(plain, features))
        if all(isinstance(pick, str) for pick in picks):
            return list(map(str, picks))
        if all(isinstance(pick, bool) for pick in picks):
            if len(picks) == len(names):
                return [name for name, pick in zip(names, picks, strict=True) if pick]
        elif all(type(pick) is int and 0 <= pick < len(names) for pick in picks):
            return [names[cast(int, pick)] for pick in picks]
    raise OptionError(
        f"categorical_features is {show(features)}. Pass a list of names, "
        f"of positions from 0 to {len(names) - 1}, or of {len(names)} bools."
    )


def checked_targets(given: object) -> Array:
    """Return `y` as an array of one dimension."""
    if given is None:
        raise DataError("A tree requires y to be passed, but the target y is None.")
    targets: Array = given if _is_plain(given, 1) else column_or_1d(given, warn=True)  # type: ignore[assignment]
    are_bytes = len(targets) and isinstance(targets[0], bytes)
    return np.array([from_bytes(bytes(each)) for each in targets], object) if are_bytes else targets


def sorted_classes(labels: Array) -> Array:
    """Return the classes sorted, or in their enum's order. Measurements are refused."""
    if labels.dtype != object:
        if labels.dtype.kind not in _WHOLE_KINDS:
            assert_all_finite(labels, input_name="y")
            check_classification_targets(labels)
        return np.unique(labels)
    # Hashing is many times quicker than sorting objects. The table names any row without a label.
    known = {label for label in set(labels.tolist()) if plain(label) is not None}
    if all(isinstance(label, str) for label in known):
        return np.array(sorted(known), object)
    kind, *others = set(map(type, known))
    if others or not issubclass(kind, Enum):
        raise DataError(
            "Unknown label type: y holds objects that are not text. Give it a dtype of numbers "
            "or bools, or make every label text or a member of one enum."
        )
    return np.array([member for member in kind if member in known], object)


def check_true_classes(labels: Array) -> None:
    """Refuse gaps and measurements among labels to score by. They would count as mistakes."""
    if labels.dtype == object and any(plain(label) is None for label in set(labels.tolist())):
        raise DataError("y has a missing label. Leave out the rows that have none.")
    if labels.dtype.kind == "f":
        sorted_classes(labels)


def checked_weights(given: object, length: int) -> Array | None:
    """Return `sample_weight`, which may be one number for all rows, as an array."""
    if given is None:
        return None
    return np.full(length, float(given)) if isinstance(given, Real) else np.asarray(given)


def checked_truth(y: object, sample_weight: object, length: int) -> tuple[Array, Floats]:
    """Return the labels and the weights by which `length` predictions are scored."""
    truth, given = checked_targets(y), checked_weights(sample_weight, length)
    weights = np.ones(length) if given is None else given.astype(np.float64)
    if not length or truth.shape != (length,) or weights.shape != (length,):
        raise DataError(
            f"There are {length} rows, {truth.size} labels and {weights.size} weights. "
            "Give at least one row, and one of each for every row."
        )
    if given is not None:
        check_weights(weights, row_number)
    return truth, weights


def seed_of(random_state: object) -> int:
    """Return the seed that `random_state` stands for. None is 0, so that fits repeat."""
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31 - 1))
    if random_state is None:
        return 0
    if isinstance(random_state, Integral) and int(random_state) >= 0:
        return int(random_state)
    raise OptionError(
        f"random_state must be a whole number from 0 up, a RandomState or None; "
        f"got {random_state!r}."
    )


def monotone_of(given: object, schema: Schema[object]) -> Monotone | None:
    """Return what `monotonic_cst` says: 1, 0 or -1 for each column, or for some by name."""
    if given is None:
        return None
    signs = given
    if isinstance(given, Iterable) and not isinstance(given, Mapping):
        listed = list(given)
        signs = len(listed) == len(schema.names) and dict(zip(schema.names, listed, strict=True))
    if not isinstance(signs, Mapping) or any(sign not in (1, 0, -1) for sign in signs.values()):
        raise OptionError(
            f"monotonic_cst is {show(given)}. Pass 1, 0 or -1 for each of the "
            f"{len(schema.names)} columns, or a mapping from names to those."
        )
    if len(schema.classes) > 2:
        raise OptionError("monotonic_cst needs two classes. For more, use melon_fp.Monotone.")
    up, down = ([name for name in signs if signs[name] == sign] for sign in (1, -1))
    return Monotone(up=up, down=down, positive=(None, *schema.classes)[-1]) if up or down else None
