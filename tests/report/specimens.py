"""Trees of every awkward kind, each with rows to send through it."""

from datetime import date, datetime
from enum import Enum
from functools import cache

import melon_fp as mf
from melon_fp import Leaf, Linear, Split, ThresholdSplit

Ripeness = Enum("Ripeness", "RAW RIPE")
SIZES = {"x": ["S", "M", "L", "XL"]}


def grown(values, labels, recipe=None, **options):
    table = mf.table([(value,) for value in values], list(labels), columns=["x"], **options)
    return mf.grow(table, recipe or mf.CART()), [{"x": value} for value in values]


@cache
def chain(depth=5000):
    tree = Leaf("end")
    for step in reversed(range(depth)):
        tree = ThresholdSplit("x", step + 0.5, (Leaf("ab"[step % 2]), tree))
    return tree


def specimens():
    melons = mf.datasets.watermelon("3.0-alpha")
    lower = ThresholdSplit(
        Linear({"密度": -0.365, "含糖率": 0.366}), -0.158, (Leaf("否"), Leaf("是"))
    )
    oblique = ThresholdSplit(Linear({"密度": -0.8, "含糖率": -0.044}), -0.313, (lower, Leaf("否")))
    by_order, sizes = grown(SIZES["x"], "aabb", ordinal=SIZES)
    by_level = Split("x", (("S", "XL"),), (Leaf("c"),))
    return {
        "linear": (oblique, [dict(zip(melons.columns, row, strict=True)) for row in melons.rows]),
        "known number": grown([1, 2, None, None], "aabb"),
        "known category": grown(["p", "q", None, None], "aabb"),
        "learnt gap": grown([1, 2, 3, None], "aabb"),
        "ordinal": (by_order, sizes),
        "ordinal both ways": (mf.replace_at(by_order, [0], by_level), sizes),
        "date": grown([date(2024, 1, day) for day in (1, 4, 9)], "aba"),
        "time": grown([datetime(2024, 1, 1, 9, minute) for minute in (1, 4)], "ab"),
        "regression": grown([1, 2, 3], [0.5, 1 / 3, 8.0], task="regression"),
        "enum": grown([True, False], list(Ripeness)),
        "by hand": (Split("x", (("p",), ("q", "r")), (Leaf(1), Leaf(2))), [{"x": "r"}]),
        "leaf": (Leaf("yes"), [{}]),
    }
