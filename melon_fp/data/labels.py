"""What labels and weights must be, beyond being cells."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from enum import Enum
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, get_args, get_origin

import numpy as np

from melon_fp.arrays import Floats
from melon_fp.data.codebook import CellError
from melon_fp.data.numerals import likeness
from melon_fp.data.values import family_of, show
from melon_fp.errors import DataError, KindError, OptionError

if TYPE_CHECKING:  # Checkers bring this module with them. Unlike `type`, it takes a Literal.
    from typing_extensions import TypeForm as TypeForm
else:
    TypeForm = type

# Floats that take no more values than this may be the codes of classes.
FEW_CODES = 10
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


def place_of_class(classes: Sequence[object], label: object) -> int:
    """Return where a class that an option names stands among them all."""
    if label not in classes:
        raise OptionError(f"There is no class {show(label)}. Choose from {show(list(classes))}.")
    return classes.index(label)


def look_like_measurements(classes: Sequence[Any], rows: int) -> bool:
    """Say whether classes are numbers with fractions, or whole numbers that seldom repeat."""
    if set(map(family_of, map(type, classes))) != {"number"}:
        return False
    many = len(classes) > max(_MANY_CLASSES, rows / _FEW_ROWS_PER_CLASS)
    return many or any(label % 1 for label in classes)


def look_like_codes(values: Sequence[float], rows: int) -> bool:
    """Say whether the distinct values of amounts are a few whole numbers that often repeat."""
    return 1 < len(values) <= min(FEW_CODES, rows / 3) and not any(y % 1 for y in values)


def refuse_measurements(classes: Sequence[Any], rows: int) -> None:
    """Refuse classes that look like measurements."""
    if look_like_measurements(classes, rows):
        raise DataError(
            f"The labels look like measurements: {show(list(classes))}. "
            'Pass task="regression" to predict a number, or classes= if they are classes.'
        )


def refuse_respellings(classes: Iterable[object]) -> None:
    """Refuse classes that differ only as typing leaves them. Single letters may be meant to."""
    first: dict[Hashable, str] = {}
    for label in classes:
        if type(label) is not str or len(label) == 1:
            continue
        if (usual := first.setdefault(likeness(label), label)) != label:
            raise DataError(
                f"The labels have {show(label)} beside {show(usual)}. If they are the same, "
                "correct them. If they are not, list the classes in classes=."
            )


def spellings(values: Sequence[Hashable]) -> dict[str, Hashable]:
    """Return the values by the ways that a text file may write them."""

    def texts(value: Hashable) -> Iterable[str]:
        if isinstance(value, Enum):
            return value.name, str(value), str(value.value)
        if isinstance(value, bool):
            return str(value), str(value).lower(), str(value).upper(), str(int(value))
        return (str(value),)

    if set(map(type, values)) == {str}:
        return {str(value): value for value in values}
    return {text: value for value in values for text in texts(value)}


def converter(label_type: object) -> Callable[[object], object]:
    """Return the function that gives a label as a `label_type`, and loses nothing on the way."""
    if get_origin(label_type) is Literal:
        return partial(_choose, get_args(label_type), spellings(get_args(label_type)))
    if not isinstance(label_type, type):
        raise OptionError(
            f"label_type is {show(label_type)}. Pass a type, such as int, an enum or a Literal."
        )
    members = tuple(label_type) if issubclass(label_type, Enum) else ()
    return partial(
        _convert, label_type, spellings((False, True) if label_type is bool else members)
    )


def _choose(choices: tuple[object, ...], spelled: dict[str, Hashable], label: object) -> object:
    for choice in choices:
        if choice == label and isinstance(choice, bool) == isinstance(label, bool):
            return choice
    if isinstance(label, str) and label in spelled:
        return spelled[label]
    reason = f"which is not among {show(list(choices))}. Correct it, or add it to label_type=."
    raise CellError(KindError, label, reason)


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
