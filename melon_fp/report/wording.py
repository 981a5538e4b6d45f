"""Values, thresholds and branches in words."""

import math
from collections.abc import Hashable, Iterator
from datetime import datetime
from enum import Enum

from melon_fp.data.encoding import decode
from melon_fp.data.schema import Column
from melon_fp.tree.linear import Linear
from melon_fp.tree.nodes import Split, ThresholdSplit

_LEAST_DIGITS = 4


def name_of(value: object) -> str:
    """Return a name, category or label as text on one line."""
    text = value.name if isinstance(value, Enum) else str(value)
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c == "\u3000" else repr(c)[1:-1] for c in text)


def number(value: float) -> str:
    """Return a weight or a regression value, rounded for reading."""
    return next(_roundings(value))


def branch_texts(split: Split[object] | ThresholdSplit[object]) -> tuple[str, ...]:
    """Return the condition on each branch of a split."""
    feature = _feature(split.feature)
    if isinstance(split, Split):
        tests = [_group(group) for group in split.groups]
        parts_gaps = len(split.groups) == 2 and not split.groups[1]
    else:
        limit = _threshold(split)
        tests, parts_gaps = [f"≤ {limit}", f"> {limit}"], split.threshold == math.inf
    if parts_gaps and split.shares[1] == 1:
        return f"{feature} is known", f"{feature} is missing"
    return tuple(
        f"{feature} {test}" + " or missing" * (share == 1)
        for test, share in zip(tests, split.shares, strict=True)
    )


def _feature(feature: str | Linear) -> str:
    if isinstance(feature, str):
        return name_of(feature)
    terms = (f"{factor:+g}·{name_of(name)}" for name, factor in feature.coefficients.items())
    first, *others = terms
    return " ".join([first.removeprefix("+"), *(f"{term[0]} {term[1:]}" for term in others)])


def _group(categories: tuple[Hashable, ...]) -> str:
    names = ", ".join(map(name_of, categories))
    return f"= {names}" if len(categories) == 1 else f"in {{{names}}}"


def _threshold(split: ThresholdSplit[object]) -> str:
    """Return the threshold in the column's own terms, never rounded across a training value."""
    columns = split.schema.columns if split.schema else ()
    column = next((c for c in columns if c.name == split.feature), Column("", "numeric"))
    threshold = split.threshold
    low, high = split.between or (threshold, math.nextafter(threshold, math.inf))
    if column.kind == "ordinal" and 0 <= threshold < len(column.categories):
        return name_of(column.categories[int(threshold)])
    if column.kind == "date" and math.isfinite(threshold):
        return str(decode(column, threshold // 86400 * 86400))
    if column.kind == "datetime" and math.isfinite(threshold):
        moment = decode(column, max(low, threshold // 1))
        assert isinstance(moment, datetime)
        return str(moment)
    return next((t for t in _roundings(threshold) if low <= float(t) < high), repr(threshold))


def _roundings(value: float) -> Iterator[str]:
    """Yield a number with more and more digits, starting with its whole part and one more."""
    whole_digits = len(str(int(abs(value)))) if abs(value) < 1e15 else 0
    for digits in range(max(_LEAST_DIGITS, whole_digits + 1), 18):
        yield f"{value:.{digits}g}"
