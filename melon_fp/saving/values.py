"""Labels and categories in JSON, with their types."""

import math
from collections.abc import Callable, Hashable, Iterable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum, Flag
from fractions import Fraction
from functools import reduce
from operator import or_
from typing import Any, NamedTuple, get_args
from uuid import UUID

import numpy as np
from msgspec.structs import astuple

from melon_fp.data.codebook import CellError
from melon_fp.data.labels import converter
from melon_fp.data.values import plain, show
from melon_fp.errors import FormatError, OptionError
from melon_fp.saving.document import Json, Record, check_limit, damaged, validated

# Past this, a parser that holds all numbers as floats would round.
_EXACT_UP_TO = 2**53
_MICROSECOND = timedelta(microseconds=1)


class _Spelling(NamedTuple):
    """How a type is written as `{tag: text}`, and read again."""

    tag: str
    write: Callable[[Any], str]
    read: Callable[[str], Hashable]


_SPELLINGS: dict[type, _Spelling] = {
    # Python refuses to convert long integers to and from base 10.
    int: _Spelling("int", hex, lambda text: int(text, 16)),
    float: _Spelling("float", repr, {"inf": math.inf, "-inf": -math.inf}.__getitem__),
    Decimal: _Spelling("decimal", str, Decimal),
    Fraction: _Spelling("fraction", str, lambda text: Fraction(*map(int, text.split("/", 1)))),
    complex: _Spelling("complex", repr, complex),
    bytes: _Spelling("bytes", bytes.hex, bytes.fromhex),
    UUID: _Spelling("uuid", str, UUID),
    date: _Spelling("date", date.isoformat, date.fromisoformat),
    datetime: _Spelling("datetime", datetime.isoformat, datetime.fromisoformat),
    time: _Spelling("time", time.isoformat, time.fromisoformat),
    timedelta: _Spelling(
        "timedelta", lambda span: str(span // _MICROSECOND), lambda text: int(text) * _MICROSECOND
    ),
}
_READERS = {spelling.tag: spelling.read for spelling in _SPELLINGS.values()}
_COLLECTIONS: dict[str, Callable[[Iterable[Hashable]], Hashable]] = {
    "tuple": tuple,
    "frozenset": frozenset,
}


class _Member(Record):
    type: str
    name: str
    equals: Json


class ValueWriter:
    """Writes values, and remembers the enums among them."""

    def __init__(self) -> None:
        self.enums: dict[str, type[Enum]] = {}

    def value(self, value: object, depth: int = 0) -> Json:
        """Return a label or category as JSON, or refuse one that would not come back equal."""
        if isinstance(value, np.generic) and (scalar := plain(value)) == value:
            value = scalar
        if value is None or type(value) in (str, bool):
            return value
        if (type(value) is int and abs(value) < _EXACT_UP_TO) or (
            type(value) is float and math.isfinite(value)
        ):
            return value
        if isinstance(value, Enum):
            return {"enum": self._member(value)}
        if type(value) is tuple or type(value) is frozenset:
            check_limit("nested values", depth + 1)
            parts = [self.value(part, depth + 1) for part in value]
            # A set's order changes from one process to the next.
            return {
                type(value).__name__: parts if type(value) is tuple else sorted(parts, key=repr)
            }
        # A pandas Timestamp is a datetime, and equals one unless it has nanoseconds.
        if spelling := _SPELLINGS.get(datetime if isinstance(value, datetime) else type(value)):
            text = spelling.write(value)
            if _spelled(spelling.tag, text) == value:
                return {spelling.tag: text}
        raise FormatError(
            f"The label or category {show(value)}, of type {type(value).__name__}, cannot be "
            "saved exactly. Use text, numbers, bools, dates, enums or tuples of them."
        )

    def _member(self, member: Enum) -> Json:
        name = _name_of(type(member))
        if self.enums.setdefault(name, type(member)) is not type(member):
            raise FormatError(f"The tree holds two different enums named {name}. Rename one.")
        own = isinstance(member, str | int) and type(member.value) in (str, int)
        return {
            "type": name,
            "name": member.name or str(member.value),  # A combination of flags may have no name.
            "equals": self.value(member.value) if own and member == member.value else None,
        }


class ValueReader:
    """Reads values, with only those enums that the caller has handed over."""

    def __init__(self, label_type: object, enums: Iterable[type[Enum]]) -> None:
        self._convert = None if label_type is None else converter(label_type)
        given = list(enums) if isinstance(enums, Iterable) else [enums]
        if not all(isinstance(each, type) and issubclass(each, Enum) for each in given):
            raise OptionError(f"enums is {show(enums)}. Pass a list of enum classes.")
        kinds = {*map(type, get_args(label_type))} if get_args(label_type) else {label_type}
        kind = kinds.pop() if len(kinds) == 1 else None
        self._label_enum = kind if isinstance(kind, type) and issubclass(kind, Enum) else None
        self.enums = {_name_of(each): each for each in (self._label_enum, *given) if each}

    def label(self, written: Json) -> Hashable:
        """Return a label. A member of an enum that was not given becomes its name or its equal."""
        if type(written) is dict and written.keys() == {"enum"}:
            type_name, name, equals = astuple(validated(written["enum"], _Member))
            if enum := self._label_enum or self.enums.get(type_name):
                label: Hashable = _member(enum, name)
            else:
                label = name if equals is None else self.value(equals)
        else:
            label = self.value(written)
        try:
            return self._convert(label) if self._convert else label
        except CellError as error:
            raise error.at("A label") from None

    def value(self, written: Json, depth: int = 0) -> Hashable:
        """Return a category, or a part of a label."""
        if written is None or type(written) in (str, bool, int, float):
            scalar: Hashable = written
            return scalar
        if type(written) is dict and len(written) == 1:
            [(tag, content)] = written.items()
            if tag == "enum":
                return self._known_member(content)
            if tag in _COLLECTIONS:
                check_limit("nested values", depth + 1)
                parts = validated(content, list)
                return _COLLECTIONS[tag]([self.value(part, depth + 1) for part in parts])
            if type(content) is str and (value := _spelled(tag, content)) is not None:
                return value
        raise damaged("A label or category", written, "a value of one of the format's types")

    def _known_member(self, written: Json) -> Enum:
        type_name, name, _ = astuple(validated(written, _Member))
        if type_name not in self.enums:
            # With a stand-in, the caller's own members would pass for unseen categories.
            raise OptionError(
                f"The tree holds members of the enum {type_name}, and loading imports nothing. "
                f"Pass the class: enums=[{type_name}]."
            )
        return _member(self.enums[type_name], name)


def _spelled(tag: str, text: str) -> Hashable:
    """Return the value that a text stands for, or None if there is none, or it is a NaN."""
    try:
        value = _READERS[tag](text)
        return value if value == value else None
    except (KeyError, ValueError, ArithmeticError):
        return None


def _name_of(enum: type[Enum]) -> str:
    return enum.__qualname__.rpartition("<locals>.")[2]


def _member(enum: type[Enum], name: str) -> Enum:
    try:
        if name not in enum.__members__ and issubclass(enum, Flag):
            flags = (
                enum(int(part)) if part.isdecimal() else enum[part] for part in name.split("|")
            )
            combined: Enum = reduce(or_, flags)
            return combined
        return enum[name]
    except (KeyError, ValueError):
        raise OptionError(
            f"The tree holds the member {show(name)}, which {enum.__name__} lacks. "
            "Pass the enum that it was saved with, or keep the old name as an alias."
        ) from None
