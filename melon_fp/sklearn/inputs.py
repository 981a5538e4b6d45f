"""scikit-learn's `X`, `y` and `sample_weight`, in the forms that `table` and prediction take."""

from collections.abc import Iterable, Sequence
from numbers import Integral, Real
from typing import Any, cast

import narwhals as nw
import numpy as np
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import assert_all_finite, check_array, column_or_1d, validate_data

from melon_fp.data.sources import Rows
from melon_fp.data.values import plain, show
from melon_fp.data.vectors import Array
from melon_fp.errors import DataError, OptionError


def checked_rows(estimator: object, given: Any, names: Sequence[str] | None) -> Rows:
    """Return `X` with its kinds of value intact. Without `names`, the estimator learns its columns.

    With them, columns go by position, as everywhere in scikit-learn, and a frame takes the names.
    """
    if not nw.dependencies.is_into_dataframe(given):
        given = _array(estimator, given)
    validate_data(estimator, given, reset=names is None, skip_check_array=True)
    if isinstance(given, np.ndarray) or names is None:
        return cast(Rows, given)
    frame = nw.from_native(given, eager_only=True)
    if tuple(map(str, frame.columns)) != tuple(names):
        frame = frame.rename(dict(zip(frame.columns, names, strict=True)))
    return cast(Rows, frame.to_native())


def _array(estimator: object, given: object) -> Array:
    array: Array = check_array(
        given, dtype=None, ensure_all_finite=False, estimator=estimator, input_name="X"
    )
    # NumPy turns the numbers in a list into text if there is any text beside them.
    retyped = array.dtype.kind == "U" and not isinstance(given, np.ndarray)
    return np.array(given, object) if retyped else array


def column_names(rows: Rows) -> tuple[str, ...]:
    """Return the names that a table gives to the columns of checked rows."""
    if isinstance(rows, np.ndarray):
        return tuple(f"x{place}" for place in range(rows.shape[1]))
    return tuple(map(str, nw.from_native(cast(Any, rows), eager_only=True).columns))


def named(features: Iterable[object] | None, names: Sequence[str]) -> list[str]:
    """Return the columns that `categorical_features` picks by name, by position or by a mask."""
    if features is None:
        return []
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
    return cast(Array, column_or_1d(given, warn=True))


def sorted_classes(labels: Array) -> Array:
    """Return the classes in scikit-learn's order, refusing labels that are measurements."""
    if labels.dtype != object:
        assert_all_finite(labels, input_name="y")
        check_classification_targets(labels)
        return np.unique(labels)
    # Hashing is many times quicker than sorting objects. The table names any row without a label.
    known = {label for label in set(labels.tolist()) if plain(label) is not None}
    if not all(isinstance(label, str) for label in known):
        raise DataError(
            "Unknown label type: y holds objects that are not text. "
            "Give it a dtype of numbers or bools, or make every label text."
        )
    return np.array(sorted(known), object)


def checked_weights(given: object, length: int) -> Array | None:
    """Return `sample_weight`, which may be one number for all rows, as an array."""
    if given is None:
        return None
    return np.full(length, float(given)) if isinstance(given, Real) else np.asarray(given)


def checked_amount(name: str, value: object, most: float) -> float:
    """Return a parameter that runs from 0, which is also what None stands for, up to `most`."""
    if value is None:
        return 0.0
    if isinstance(value, Real) and 0 <= float(value) <= most:
        return float(value)
    raise OptionError(f"{name} must be a number from 0 to {most}, or None; got {value!r}.")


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
