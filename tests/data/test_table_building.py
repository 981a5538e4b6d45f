import subprocess
import sys
from collections import defaultdict, namedtuple
from dataclasses import make_dataclass
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from enum import Enum, IntEnum
from itertools import cycle
from typing import Literal

import attrs
import numpy as np
import pytest

import melon_fp as mf
from melon_fp.data.sources import CHUNK_ROWS
from melon_fp.data.table import arrays

NAMES = ["color", "size"]
ROWS = [("green", 1), ("dark", None), (None, 2.5), ("green", 4)]
LABELS = ["b", "a", "b", "c"]
Melon = namedtuple("Melon", NAMES)
Record = make_dataclass("Record", NAMES[::-1])
Fruit = attrs.make_class("Fruit", NAMES, slots=True)
Ripe = Enum("Ripe", {"YES": "y", "NO": "n"})
Grade = IntEnum("Grade", "LOW HIGH")


def column_of(values, **options):
    return mf.table([(value,) for value in values], ["a"] * len(values), **options)


def test_a_table_encodes_by_first_appearance():
    built = mf.table(ROWS, LABELS, columns=NAMES)
    color, size = mf.Column("color", "categorical", ("green", "dark")), mf.Column("size", "numeric")
    assert built.schema == mf.Schema((color, size), ("b", "a", "c"))
    assert (built.rows, built.labels, built.weights) == (tuple(ROWS), tuple(LABELS), (1,) * 4)
    np.testing.assert_array_equal(arrays(built).cells, [[0, 1, np.nan, 0], [1, np.nan, 2.5, 4]])
    assert arrays(built).targets.tolist() == [0, 1, 0, 2]


@pytest.mark.parametrize(
    "form",
    [
        iter,
        lambda rows: [list(row) for row in rows],
        lambda rows: [Melon(*row) for row in rows],
        lambda rows: ({"size": size, "color": color} for color, size in rows),
        lambda rows: [Melon(*rows[0]), *(Melon(*row)._asdict() for row in rows[1:])],
        lambda rows: [Record(size, color) for color, size in rows],
        lambda rows: [Fruit(*rows[0]), *(Melon(*row) for row in rows[1:])],
        lambda rows: np.array(rows, object),
        lambda rows: list(np.array(rows, object)),
        lambda rows: mf.table(rows, ["a"] * len(rows), columns=NAMES),
    ],
)
def test_every_form_of_rows_gives_the_same_table(form):
    rows, labels = ROWS * (CHUNK_ROWS // 3), LABELS * (CHUNK_ROWS // 3)
    built = mf.table(form(rows), iter(labels), columns=NAMES)
    assert built == mf.table(rows, labels, columns=NAMES)
    assert built.take(range(-4, 0)).rows == tuple(ROWS)


@pytest.mark.parametrize("dtype", [float, np.float32, int, np.uint8, bool, str, "M8[D]", "M8[ns]"])
@pytest.mark.parametrize("length", [5, CHUNK_ROWS + 700])
@pytest.mark.parametrize("categorical", [(), ["x1"]])
def test_an_array_equals_its_rows(dtype, length, categorical):
    array = np.random.default_rng(0).integers(0, 9, (length, 3)).astype(dtype)
    built = mf.table(array, array[:, 0], categorical=categorical)
    assert built == mf.table(map(tuple, array), list(array[:, 0]), categorical=categorical)
    assert built == mf.table(np.asfortranarray(array), array[:, 0], categorical=categorical)
    assert not any(isinstance(value, np.generic) for value in built.rows[0] + built.labels)


@pytest.mark.parametrize("ignore", [(), ["x1"]])
def test_floats_are_copied_as_a_block_from_every_form(ignore):
    array = np.random.default_rng(0).normal(size=(CHUNK_ROWS + 50, 40))
    array[0, 2] = array[:, 3] = np.nan
    labels, names = np.zeros(len(array), int), [f"x{place}" for place in range(40)]
    expected = mf.table(iter(array.tolist()), labels, ignore=ignore)
    assert [column.name for column in expected.schema.columns if column.kind == "empty"] == ["x3"]
    named = [dict(zip(names, row, strict=True)) for row in array.tolist()]
    named[-1] = dict(reversed(named[-1].items()))
    for rows in array, np.asfortranarray(array), array.tolist(), named:
        assert mf.table(rows, labels, ignore=ignore) == expected
    numeric = mf.table(np.ones((1, 40)), [0]).schema
    assert mf.table(array[:1], [0], schema=numeric).schema == numeric


def test_a_long_column_of_categories_keeps_fractions_and_gaps_apart():
    for values in (0.5, 0.0, None, 2.0), (3.0, None, 0.0):
        column = np.array([values * 200], float).T
        assert mf.table(column, [0] * len(column), categorical=["x0"])["x0"] == values * 200


@pytest.mark.parametrize("values", [[7, -3, 0], [10**6, 2, 5], [2**63 + 1, 4, 1], [2.0, 0.0, 1.0]])
def test_long_label_arrays_keep_their_order(values):
    labels = np.array(values * 400, np.uint64 if values[0] > 2**63 else None)
    built = mf.table(np.zeros((1200, 1)), labels)
    assert (built.schema.classes, built.labels) == (tuple(values), tuple(values * 400))


def test_masked_and_structured_arrays():
    masked = np.ma.masked_equal([[1, 9], [9, 2]], 9)
    assert mf.table(masked, ["a", "b"]).rows == ((1, None), (None, 2))
    records = np.array([(1.5, "a")], [("size", float), ("label", "U1")])
    assert mf.table(records, "label") == mf.table([{"size": 1.5}], ["a"])


@pytest.mark.parametrize("shape", [(3, 1), (1, 3), (3, 2)])
def test_the_callers_arrays_are_copied_and_ours_are_frozen(shape):
    given = np.ones(shape, order="F"), np.ones(shape[0]), np.ones(shape[0])
    built = mf.table(given[0], given[1], weights=given[2], task="regression")
    for array in given:
        array[:] = 7
    for array in arrays(built):
        assert (array == 1).all()
        assert array.flags.c_contiguous
        assert not array.flags.writeable


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        ([1, 2.5, Decimal("0.5"), np.float32(2), float("inf"), 2**60], "numeric"),
        ([True, np.False_], "categorical"),
        ([Grade.HIGH, Grade.LOW], "categorical"),
        ([date(1, 1, 1), date(9999, 12, 31)], "date"),
        ([datetime(2024, 2, 29, 1, 2, 3, 456789)], "datetime"),
        ([], "empty"),
    ],
)
@pytest.mark.parametrize("gap", [None, float("nan"), np.datetime64("NaT", "s"), Decimal("NaN")])
def test_kinds_and_gaps(values, kind, gap):
    built = column_of([gap, *values, gap])
    assert built.schema.columns[0].kind == kind
    assert [value for (value,) in built.rows] == [None, *values, None]


def test_times_are_posix_seconds_in_utc():
    east = datetime(1970, 1, 2, 8, tzinfo=timezone(timedelta(hours=8)))
    days = [date(1970, 1, 2), datetime(1970, 1, 2), east, east.astimezone(UTC)]
    assert arrays(column_of(days)).cells.tolist() == [[86400] * 4]


def test_options_set_kinds_and_roles():
    rows = [(1, "L", 3, None, 2, "no"), (2**53 + 1, "S", "5more", None, 0, "yes")]
    built = mf.table(
        rows,
        "label",
        columns=["id", "size", "doors", "price", "w", "label"],
        ignore="id",
        ordinal={"size": ["S", "M", "L"]},
        categorical=["doors"],
        numeric=["price"],
        weights="w",
        classes=["yes", "no", "maybe"],
    )
    assert built.schema.columns == (
        mf.Column("size", "ordinal", ("S", "M", "L")),
        mf.Column("doors", "categorical", (3, "5more")),
        mf.Column("price", "numeric"),
    )
    assert (arrays(built).targets.tolist(), built.weights) == ([1, 0], (2, 0))


def test_a_schema_fixes_kinds_and_orders_and_new_values_come_last():
    first = mf.table([(3, 1.0), (1, 2.0)], ["a", "b"], categorical=["x0"])
    for rows in ([(9, None), (1, None)], [{"x1": None, "x0": x, "more": []} for x in (9, 1)]):
        built = mf.table(rows, ["c", "b"], schema=first)
        columns = mf.Column("x0", "categorical", (3, 1, 9)), mf.Column("x1", "numeric")
        assert built.schema == mf.Schema(columns, ("a", "b", "c"))
    with pytest.raises(mf.KindError, match="'3', where numbers should be"):
        mf.table([("3", 1.0)], ["a"], schema=first.schema)
    prices = mf.table([(1,)], [0.5], task="regression")
    assert mf.table([(2,)], [1.5], schema=prices).schema == prices.schema


@pytest.mark.parametrize(
    ("label_type", "given", "expected"),
    [
        (Ripe, "y", Ripe.YES),
        (Grade, 2, Grade.HIGH),
        (int, "3", 3),
        (bool, "false", False),
        (Literal["a", "b"], "b", "b"),
        (Literal[1, 2], "2", 2),
    ],
)
def test_label_type_converts(label_type, given, expected):
    [label] = mf.table([(1,)], [given], label_type=label_type).labels
    assert label is expected


def test_listed_classes_may_look_like_measurements():
    assert mf.table([(1,), (2,)], [0.5, 1.5], classes=[1.5, 0.5]).labels == (0.5, 1.5)


TWO, AB = [(1,), (2,)], ["a", "b"]
LATE = CHUNK_ROWS + 5


@pytest.mark.parametrize(
    ("rows", "labels", "options", "message"),
    [
        ([(1, 2), (3,)], AB, {}, "Row 1 has 1 values, but row 0 has 2"),
        ([(1,)] * LATE + [(1, 2)], AB, {}, f"Row {LATE} has 2 values"),
        ([{"a": 1}, {"b": 1}], AB, {}, "Row 1 is incomplete.*'a'"),
        ([{"a": 1}, defaultdict(int)], AB, {}, "Row 1 is incomplete.*'a'"),
        ([{"a": 1}, {"a": 1, "b": 1}], AB, {}, "Row 1 has a column 'b'"),
        ([(1,), {"a": 1}], AB, {}, "Row 1 is a dict"),
        (["ab", "cd"], AB, {}, "Row 0 is 'ab', which is not a row"),
        ([(1,), None], AB, {}, "Row 1 is None"),
        ({"a": [1, 2]}, AB, {}, "Pass a list of tuples"),
        ("melons.csv", "label", {}, "read_csv"),
        (np.zeros(2), AB, {}, "reshape"),
        ([(True,), (1,)], AB, {}, "Row 1 of column 'x0' has 1, where bools"),
        ([(1,), (True,)], AB, {}, "Row 1 of column 'x0' has True, where numbers"),
        ([(1,), (True,)], AB, {"categorical": ["x0"]}, "Row 1 of column 'x0' has True"),
        ([(True,)] * LATE + [(1,)], AB, {}, f"Row {LATE} of column 'x0' has 1"),
        ([(1,), (1,), ("12kg",)], AB, {}, "Row 2 of column 'x0' has '12kg'.*categorical="),
        ([("a",), ("a",), (1.5,)], AB, {}, "Row 2 of column 'x0' has 1.5, where text"),
        ([("1",), ("b",)], AB, {"numeric": ["x0"]}, "Row 1 of column 'x0' has 'b'"),
        ([([1],), ([2],)], AB, {}, r"Row 0 of column 'x0' has \[1\]"),
        ([([1],), ([2],)], AB, {"categorical": ["x0"]}, "not hashable"),
        (np.ones((2, 1), "m8[ns]"), AB, {}, "no number, text or date"),
        (np.ones((2, 1), complex), AB, {}, "no number, text or date"),
        ([(0.5,), (2**53 + 1,)], AB, {}, "Row 1 of column 'x0'.*cannot hold"),
        ([(1,), (10**400,)], AB, {}, "Row 1 of column 'x0'.*cannot hold"),
        ([(1,), (Decimal(2**53 + 1),)], AB, {}, "cannot hold"),
        (np.array([[1], [2**63 - 1]]), AB, {}, "Row 1 of column 'x0'.*cannot hold"),
        (np.array([[1], [-(2**53) - 1]]), AB, {}, "Row 1 of column 'x0'.*cannot hold"),
        (TWO, ["a", None], {}, "Row 1 has no label"),
        (TWO, np.array([1, np.nan]), {}, "Row 1 has no label"),
        (TWO, [1, np.inf], {"task": "regression"}, "Row 1 has the label inf"),
        (TWO, AB, {"task": "regression"}, "Row 0 of the labels has 'a', where numbers"),
        (TWO, [1, True], {}, "Row 1 of the labels has True"),
        (TWO, ["a"], {}, "2 rows but 1 labels"),
        (TWO, cycle(AB), {}, "2 rows but more labels"),
        (TWO, np.zeros((2, 1)), {}, "shape"),
        (TWO, set(AB), {}, "in order"),
        (TWO, [0.5, 1.5], {}, 'task="regression"'),
        ([(1,)] * 99, range(99), {}, 'task="regression"'),
        (TWO, AB, {"classes": ["a"]}, "Row 1 of the labels has 'b', which is not among"),
        (TWO, AB, {"classes": ["a", "b", "a"]}, "classes= has 'a'"),
        (TWO, AB, {"label_type": Ripe}, "Row 0 of the labels has 'a', which is no Ripe"),
        (TWO, AB, {"label_type": Literal["a"]}, "Row 1 of the labels has 'b', which is not among"),
        ([(0.5, 0.5), (0.5, True)], AB, {}, "Row 1 of column 'x1' has True"),
        ([(0.5, 0.5), (0.5,)], AB, {}, "Row 1 has 1 values"),
        (TWO, [1, 1.5], {"label_type": int}, "Row 1 of the labels has 1.5"),
        (TWO, AB, {"weights": [1, -1]}, "Row 1 has the weight -1"),
        (TWO, AB, {"weights": [np.nan, 1]}, "Row 0 has the weight nan"),
        (TWO, AB, {"weights": [0, 0]}, "All the weights are zero"),
        (TWO, AB, {"weights": [1]}, "2 rows but 1 weights"),
        ([(1, 2)], ["a"], {"columns": ["a", "a"]}, "'a' is repeated"),
        (TWO, AB, {"columns": ["a", "b"]}, "names 2 columns"),
        ([{"label": 1}], "lable", {}, "Did you mean 'label'"),
        (TWO, AB, {"ignore": ["id"]}, "no column 'id'"),
        (TWO, AB, {"categorical": ["id"]}, "no column 'id'"),
        (TWO, AB, {"categorical": [0]}, "no column '0'"),
        (TWO, "x0", {"categorical": ["x0"]}, "holds the labels"),
        (TWO, AB, {"categorical": ["x0"], "numeric": ["x0"]}, "both categorical= and numeric="),
        (TWO, AB, {"ordinal": {"x0": [1]}}, "Row 1 of column 'x0' has 2, which is not among"),
        (TWO, AB, {"ordinal": {"x0": {1, 2}}}, "in order"),
        (TWO, AB, {"ordinal": ["x0"]}, "Map each name"),
        (TWO, AB, {"task": "regress"}, "task must be .* got 'regress'"),
        (TWO, [1, 2], {"task": "regression", "classes": [1, 2]}, "no classes"),
        (TWO, AB, {"schema": 3}, "no Schema"),
        (TWO, AB, {"wieghts": [1, 1]}, "no option 'wieghts'"),
    ],
)
def test_bad_input_is_named(rows, labels, options, message):
    with pytest.raises(mf.MelonError, match=message):
        mf.table(rows, labels, **options)


def test_a_first_table_imports_nothing_heavy():
    heavy = "{'numba', 'narwhals', 'pandas'} & set(sys.modules)"
    script = f"import sys, melon_fp; melon_fp.datasets.watermelon(); print({heavy})"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
