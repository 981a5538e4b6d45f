"""Which class a rate, a score or a colour is about."""

from collections.abc import Iterable, Sequence
from typing import cast

from melon_fp.data.schema import Y
from melon_fp.errors import OptionError
from melon_fp.tree.purpose import Purpose

_YES = frozenset({"1", "1.0", "+1", "true", "t", "yes", "y", "positive", "pos", "是", "阳性"})
_NO = frozenset(
    {"0", "0.0", "-1", "-1.0", "false", "f", "no", "n", "negative", "neg", "否", "阴性"}
)


def default_positive(classes: Sequence[Y], purpose: Purpose, weights: Iterable[float]) -> Y:
    """Return the class of interest, whatever the order of the classes. Each has one weight.

    It is the one that the purpose names; else the "yes" of a yes and a no; else the rarest that
    has any weight, and of those the last by name.

    >>> default_positive(["yes", "no"], Purpose(), [9, 1])
    'yes'
    >>> default_positive(["good", "bad"], Purpose(), [9, 1])
    'bad'
    """
    for named in (purpose.positive, purpose.monotone and purpose.monotone.positive):
        if named is not None and named in classes:
            return classes[classes.index(named)]
    names = [str(label).strip().lower() for label in classes]
    if len(classes) == 2 and _NO.intersection(names) and (yes := _YES.intersection(names)):
        return classes[names.index(min(yes))]
    # Sums in another order differ in their last bits, which must not break a tie.
    rarity = [(weight > 0, -float(f"{weight:.9g}")) for weight in weights]
    return max(zip(rarity, classes, strict=True), key=lambda pair: (pair[0], str(pair[1])))[1]


def chosen_positive(
    positive: object, classes: Sequence[Y], purpose: Purpose, weights: Iterable[float]
) -> Y | None:
    """Return the class that a caller's `positive=` means, or None for regression."""
    if positive is None:
        return default_positive(classes, purpose, weights) if classes else None
    if positive not in classes:
        wanted = f"one of {list(classes)}" if classes else "None for regression"
        raise OptionError(f"positive must be {wanted}; got {positive!r}.")
    return classes[classes.index(cast(Y, positive))]
