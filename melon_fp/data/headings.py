"""What a tally knows of a column or of the labels, apart from its sums."""

from collections.abc import Hashable, Iterable
from datetime import date, datetime
from typing import NamedTuple, cast

from pyrsistent import PMap, pmap

from melon_fp.data.codebook import KINDS, PLURALS
from melon_fp.data.labels import FEW_CODES
from melon_fp.data.schema import Column, Kind, Schema
from melon_fp.data.table import label_column
from melon_fp.data.values import Family, family_of, seconds, show
from melon_fp.errors import DataError, KindError


class Heading(NamedTuple):
    """A name and a kind, as far as they are known, and the categories by first appearance."""

    name: str | None = None
    kind: Kind = "empty"
    guessed_from: Family | None = None  # None if the kind was declared
    order: PMap[Hashable, int] = pmap()

    @property
    def categories(self) -> tuple[Hashable, ...]:
        return tuple(sorted(self.order, key=self.order.__getitem__))


UNKNOWN = Heading()


def heading_of(column: Column) -> Heading:
    """Return the heading that a column declares."""
    return Heading(column.name, column.kind, None, _extended(pmap(), column.categories))


def headings_of(schema: Schema[object]) -> tuple[Heading, tuple[Heading, ...]]:
    """Return the headings of a schema's labels and of its columns."""
    labels = heading_of(label_column(schema))._replace(name=schema.label_name)
    return labels, tuple(map(heading_of, schema.columns))


def joined(one: Heading, other: Heading, place: int | None) -> Heading:
    """Return the heading that describes both. The labels have no `place`, and any name."""
    if one in (other, UNKNOWN):
        return other
    if other is UNKNOWN:
        return one
    if one.name != other.name and None not in (one.name, other.name, place):
        raise DataError(
            f"Column {place} is {one.name!r} in some rows and {other.name!r} in others. "
            "Give all the same columns, in one order."
        )
    name = other.name if one.name is None else one.name
    if "empty" in (one.kind, other.kind):
        return (other if one.kind == "empty" else one)._replace(name=name)
    kind: Kind | None = "datetime" if {one.kind, other.kind} == {"date", "datetime"} else None
    families = {one.guessed_from, other.guessed_from}
    has_other_levels = one.kind == "ordinal" and one.order != other.order
    if (one.kind != other.kind and not kind) or len(families - {None}) > 1 or has_other_levels:
        raise _clash(one, other, name, place)
    guessed_from = None if None in families else one.guessed_from
    return Heading(name, kind or one.kind, guessed_from, _extended(one.order, other.categories))


def with_value(heading: Heading, value: Hashable, place: int) -> Heading:
    """Return a column's heading once it has met a value."""
    family = family_of(type(value))
    if value is None or (family == "number" and heading.kind == "numeric"):
        return heading
    if _is_declared_category(heading):
        return _with_category(heading, value)
    if family not in KINDS:
        raise KindError(
            f"{_title(heading.name, place)} has {show(value)}, which is no number, text or date."
        )
    kind = "datetime" if isinstance(value, datetime) else KINDS[family]
    if (kind, family) != (heading.kind, heading.guessed_from):
        heading = joined(heading, Heading(None, kind, family), place)
    return _with_category(heading, value) if kind == "categorical" else heading


def with_label(heading: Heading, label: Hashable) -> Heading:
    """Return the labels' heading once it has met one. Unless declared, floats are amounts."""
    family = family_of(type(label))
    if label is None:
        raise DataError("An example has no label. Give it one, or leave it out.")
    if _is_declared_category(heading):
        return _with_category(heading, label)
    is_declared = heading.kind == "numeric" and not heading.guessed_from
    is_amount = family == "number" and (is_declared or not isinstance(label, int))
    kind: Kind = "numeric" if is_amount else "categorical"
    if kind != heading.kind or heading.guessed_from not in (None, family):
        heading = joined(heading, Heading(None, kind, family), None)
    is_settled = is_amount and (is_declared or len(heading.order) > FEW_CODES)
    return heading if is_settled else _with_category(heading, label)


def rank_in(heading: Heading, value: Hashable) -> float:
    """Return a number that puts a column's values in order."""
    if isinstance(value, date) and not heading.order:
        return seconds(value)
    return 0 if value is None else heading.order[value] if heading.order else cast(float, value)


def _is_declared_category(heading: Heading) -> bool:
    return heading.kind in ("categorical", "ordinal") and not heading.guessed_from


def _with_category(heading: Heading, value: Hashable) -> Heading:
    try:
        if value in heading.order:
            return heading
    except TypeError:
        raise KindError(f"{show(value)} is not hashable. Give one plain value.") from None
    if heading.kind == "ordinal":
        raise DataError(
            f"Column {heading.name!r} has {show(value)}, which is not among its levels, "
            f"{show(list(heading.categories))}."
        )
    return heading._replace(order=_extended(heading.order, [value]))


def _extended(order: PMap[Hashable, int], values: Iterable[Hashable]) -> PMap[Hashable, int]:
    new = (value for value in values if value not in order)
    places = {value: place for place, value in enumerate(new, len(order))}
    return cast("PMap[Hashable, int]", order.update(places))


def _title(name: str | None, place: int) -> str:
    return f"Column {place if name is None else name!r}"


def _clash(one: Heading, other: Heading, name: str | None, place: int | None) -> KindError:
    def described(heading: Heading) -> str:
        what = PLURALS[heading.guessed_from] if heading.guessed_from else None
        if place is not None:
            return what or f"{heading.kind} values {show(list(heading.categories))}".rstrip("[] ")
        return "amounts" if heading.kind == "numeric" else f"classes ({what or 'as declared'})"

    both = f"both {described(one)} and {described(other)}"
    if place is not None:
        return KindError(f"{_title(name, place)} has {both}. Convert the values to one kind.")
    return KindError(
        f"The labels are {both}. Convert them to one kind. For numbers, start from "
        'Tally(task="regression") or Tally(task="classification").'
    )
