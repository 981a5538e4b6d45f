"""What labels and weights must be, beyond being cells."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from enum import Enum
from functools import partial
from typing import Any

import numpy as np

from melon_fp.arrays import Floats
from melon_fp.data.codebook import CellError
from melon_fp.data.values import family_of, show
from melon_fp.errors import DataError, KindError

# Whole numbers are measurements when they take this many values, with this few rows for each.
_MANY_CLASSES = 50
_FEW_ROWS_PER_CLASS = 3


def check_targets(targets: Floats, locate: Callable[[int], str]) -> None:
    """Refuse a missing label, or an infinite value to regress on."""
    if not (finite := np.isfinite(targets)).all():
        row = int(np.argmin(finite))
        problem = "no label" if np.isnan(targets[row]) else f"the label {targets[row]}"
        raise DataError(f"{locate(row)} has {problem}. Give it a proper label, or leave it out.")


def check_weights(weights: Floats, locate: Callable[[int], str]) -> None:
    """Refuse weights that are missing, negative, infinite or all zero."""
    if not (valid := np.isfinite(weights) & (weights >= 0)).all():
        row = int(np.argmin(valid))
        raise DataError(
            f"{locate(row)} has the weight {weights[row]}. Give it a finite weight of 0 or more."
        )
    if len(weights) and not weights.any():
        raise DataError("All the weights are zero. Give at least one row a positive weight.")


def refuse_measurements(classes: Sequence[Any], rows: int) -> None:
    """Refuse classes that are numbers with fractions, or whole numbers that seldom repeat."""
    if not all(family_of(type(label)) == "number" for label in classes):
        return
    many = len(classes) > max(_MANY_CLASSES, rows / _FEW_ROWS_PER_CLASS)
    if many or any(label % 1 for label in classes):
        raise DataError(
            f"The labels look like measurements: {show(list(classes))}. "
            'Pass task="regression" to predict a number, or classes= if they are classes.'
        )


def spellings(values: Iterable[Hashable]) -> dict[str, Hashable]:
    """Return the values by the ways that a text file may write them."""

    def texts(value: Hashable) -> Iterable[str]:
        if isinstance(value, Enum):
            return value.name, str(value), str(value.value)
        if isinstance(value, bool):
            return str(value), str(value).lower(), str(value).upper(), str(int(value))
        return (str(value),)

    return {text: value for value in values for text in texts(value)}


def converter(label_type: type) -> Callable[[object], object]:
    """Return the function that gives a label as a `label_type`, and loses nothing on the way."""
    members = tuple(label_type) if issubclass(label_type, Enum) else ()
    return partial(
        _convert, label_type, spellings((False, True) if label_type is bool else members)
    )


def _convert(label_type: type, spelled: dict[str, Hashable], label: object) -> object:
    if type(label) is label_type:
        return label
    if isinstance(label, str) and label in spelled:
        return spelled[label]
    try:
        converted = label_type(label)
        parsed = isinstance(label, str) and label_type is not bool
        if parsed or converted == label or isinstance(converted, str | Enum):
            return converted
    except (TypeError, ValueError, ArithmeticError):
        pass
    reason = f"which is no {label_type.__name__}. Correct the label, or change label_type=."
    raise CellError(KindError, label, reason)
