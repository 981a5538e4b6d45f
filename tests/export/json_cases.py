"""The trees in `format_1/`, written out in full so that no change to growth can alter them."""

import math
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum, Flag, IntEnum, StrEnum
from fractions import Fraction
from pathlib import Path
from uuid import UUID

import attrs

import melon_fp as mf
from tests.trees import nodes

FOLDER = Path(__file__).parent / "format_1"

Color = Enum("Color", "GREEN DARK PALE")
Ripe = StrEnum("Ripe", "YES NO")
Size = IntEnum("Size", "S M")
Marks = Flag("Marks", "SPOT STRIPE")
ENUMS = (Color, Ripe, Size, Marks)

VALUES = (
    *("", "inf", '青绿 "\\\n\0\u2028🍉', '{"node":', "\udc80", True, None, 12, 2**53, -(7**6000)),
    *(3.0, -0.0, 0.1, 5e-324, math.inf, -math.inf, Decimal("1.10"), Decimal("-1E+30")),
    *(Fraction(1, 3), 1 + 2j, b"\0\xff", UUID(int=5), date(2024, 2, 29), time(1, 2, 3, 4)),
    *(datetime(2024, 2, 29, 1, 2, 3, 4), datetime(1, 1, 2, tzinfo=UTC), timedelta(-1, 2, 3)),
    *((), (1, (True, "a", None), 1.0), frozenset({"b", "a", 1}), (Color.DARK, 1)),
    *(Color.GREEN, Ripe.YES, Size.M, Marks.SPOT | Marks.STRIPE, Marks(0)),
)


def exactly(value):
    """Return a value in a form in which True, 1 and 1.0 differ, as do 0.0 and -0.0."""
    if type(value) is frozenset:
        return set(map(exactly, value))
    if type(value) is tuple:
        return tuple(map(exactly, value))
    if attrs.has(type(value)):
        names = (f.name for f in attrs.fields(type(value)) if f.init and f.name != "children")
        return type(value), tuple(exactly(getattr(value, name)) for name in names)
    if hasattr(value, "items"):
        return exactly(tuple(value.items()))
    return type(value), value if type(value) is int else repr(value)


def assert_same(one, other):
    assert one == other
    assert list(map(exactly, nodes(one))) == list(map(exactly, nodes(other)))


def _regular():
    columns = (
        mf.Column("纹理", "categorical", ("清晰", "稍糊", "模糊")),
        mf.Column("density", "numeric"),
        mf.Column("size", "ordinal", ("S", "M", "L")),
        mf.Column("picked", "date"),
        mf.Column("weighed", "datetime"),
        mf.Column("notes", "empty"),
    )
    schema = mf.Schema(columns, ("是", "否"))

    def leaf(label, yes, no):
        weight = 2 * yes + no  # As under class weights.
        shares, counts = {"是": 2 * yes / weight, "否": no / weight}, {"是": yes, "否": no}
        return mf.Leaf(label, weight=weight, distribution=shares, counts=counts, schema=schema)

    yes, no, own = leaf("是", 2.0, 0.5), leaf("否", 0.0, 3.0), {"schema": schema, "impurity": 0.1}
    size = mf.ThresholdSplit("size", 0.5, (yes, no), between=(0.0, 1.0), **own)
    picked = mf.ThresholdSplit("picked", 1.7e9, (no, size), **own)
    known = mf.ThresholdSplit("density", math.inf, (yes, no), shares=(0.0, 1.0), **own)
    return mf.Split("纹理", (("清晰", "模糊"), ("稍糊",)), (picked, known), **own)


def _regression():
    own = {"schema": mf.Schema((mf.Column("x", "numeric"),), (), "regression")}
    leaves = mf.Leaf(0.1 + 0.2, **own), mf.Leaf(-3.0, **own)
    return mf.ThresholdSplit("x", -math.inf, leaves, between=(-math.inf, 1e308), label=1.5, **own)


def _by_hand():
    other = mf.Schema((mf.Column("sugar", "numeric"),), ("否", "maybe"))
    leaves = mf.Leaf("maybe", schema=other), mf.Leaf("是", counts={"否": 1.0})
    slope = mf.ThresholdSplit(mf.Linear({"sugar": -0.044, "density": 0.8}), 0.3, leaves)
    return mf.Split("touch", (("soft", "hard"), ()), (slope, _regular()))


def _values():
    leaves = mf.Leaf(Ripe.YES), mf.Leaf((1, date(2000, 1, 1)))
    return mf.Split("value", (VALUES[:1], VALUES[1:]), leaves)


TREES = {
    "regular": _regular(),
    "regression": _regression(),
    "by_hand": _by_hand(),
    "values": _values(),
}
