"""Generated SQL and Python, run and compared with `predict`.

PostgreSQL joins in when `MELON_POSTGRES` holds a connection string, and `psql` is on the path.
"""

import json
import math
import os
import re
import sqlite3
import struct
import subprocess
from contextlib import closing
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from enum import Enum
from functools import cache, partial
from random import Random

import duckdb
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import melon_fp as mf
from melon_fp import Leaf, Linear, Split, ThresholdSplit
from melon_fp.export.sql_dialects import DIALECTS
from tests.strategies import jobs, queries

inf, nan = math.inf, math.nan
SQL = ["sqlite", "duckdb", *(["postgres"] if "MELON_POSTGRES" in os.environ else [])]
TYPES = {
    str: "TEXT",
    bool: "BOOLEAN",
    int: "BIGINT",
    float: "FLOAT8",
    np.float32: "FLOAT4",
    Decimal: "DECIMAL(12, 4)",
    date: "DATE",
    datetime: "TIMESTAMP",
}
in_sql = pytest.mark.parametrize("engine", SQL)
everywhere = pytest.mark.parametrize("engine", [*SQL, "python"])
A, B, C = map(Leaf, "abc")


def stored(value):
    value = value.value if isinstance(value, Enum) else value
    if isinstance(value, Decimal | date):
        return str(value)
    return value.item() if isinstance(value, np.generic) else value


def quoted(text, mark):
    return mark + text.replace(mark, mark * 2) + mark


@cache
def duck():
    return duckdb.connect(config={"threads": 1})


def select(engine, expression, rows, types):
    """Return the expression's value on each row, in a table with these column types."""
    columns = "".join(f", {quoted(name, chr(34))} {kind}" for name, kind in types.items())
    create = f"CREATE TEMP TABLE t (place INTEGER{columns})"
    lines = [[i, *(stored(row[name]) for name in types)] for i, row in enumerate(rows)]
    if engine == "postgres":
        cells = (("NULL" if v is None else quoted(str(v), "'") for v in line) for line in lines)
        values = ", ".join(f"({', '.join(line)})" for line in cells)
        script = f"SET jit = off; {create}; INSERT INTO t VALUES {values};"
        script += f"SELECT json_agg(y ORDER BY place) FROM (SELECT place, {expression} y FROM t) q"
        command = ["psql", "-XqAt", "-v", "ON_ERROR_STOP=1", os.environ["MELON_POSTGRES"]]
        return json.loads(subprocess.check_output(command, input=script.encode()))
    with closing(sqlite3.connect(":memory:") if engine == "sqlite" else duck().cursor()) as db:
        db.execute(create)
        marks = ", ".join([f"({', '.join('?' * len(lines[0]))})"] * len(lines))
        # DuckDB would take a NaN for NULL, and find one type for the values of a column.
        cast = (lambda v: v if v is None else str(v)) if engine == "duckdb" else (lambda v: v)
        db.execute(f"INSERT INTO t VALUES {marks}", [cast(v) for line in lines for v in line])
        return [x for (x,) in db.execute(f"SELECT {expression} FROM t ORDER BY place").fetchall()]


def run(engine, tree, rows, output="label", types=None):
    if engine == "python":
        module = {}
        exec(mf.to_python(tree, output=output), module)
        return list(map(module["predict"], rows))

    def kind(name):
        known = (row[name] for row in rows if row[name] is not None)
        value = next(known, None)
        if getattr(value, "tzinfo", None):
            return "TIMESTAMPTZ"
        return TYPES[type(value.value if isinstance(value, Enum) else value)]

    types = types or {name: kind(name) for name in rows[0]}
    return select(engine, mf.to_sql(tree, dialect=engine, output=output), rows, types)


def check(engine, tree, rows, types=None, *, probability=True):
    expected = [stored(mf.predict(tree, row, unseen="allow")) for row in rows]
    if not tree.distribution:
        expected = pytest.approx(expected, rel=1e-12, abs=1e-12)
    assert run(engine, tree, rows, types=types) == expected
    if tree.distribution and probability:
        shares = [mf.predict_proba(tree, row, unseen="allow")[tree.label] for row in rows]
        got = run(engine, tree, rows, mf.Probability(tree.label), types)
        assert got == pytest.approx(shares, abs=1e-12)


def column(values, name="x"):
    return [{name: value} for value in values]


def types_of(table):
    return {c.name: "FLOAT8" if c.kind == "numeric" else "TEXT" for c in table.schema.columns}


def by_name(table, rows):
    return [dict(zip(table.columns, row, strict=True)) for row in rows]


def staircase(thresholds):
    """Return a balanced tree that gives the number of thresholds below x."""

    def part(low, high):
        if low == high:
            return Leaf(low)
        middle = (low + high) // 2
        return ThresholdSplit("x", thresholds[middle], (part(low, middle), part(middle + 1, high)))

    return part(0, len(thresholds))


@everywhere
@given(job=jobs(), data=st.data())
def test_generated_code_equals_predict(engine, job, data):
    sample, recipe = job
    table = sample.table()
    tree = mf.grow(table, recipe)
    gaps = (None,) * len(table.columns)
    rows = by_name(table, [*data.draw(queries(sample)), *sample.rows, gaps])
    check(engine, tree, rows, types_of(table))


@everywhere
@pytest.mark.parametrize("name", ["labor", "soybean", "hypothyroid"])
@pytest.mark.parametrize("recipe", [mf.C45(), mf.CART()], ids=["C45", "CART"])
def test_real_data_with_gaps(engine, name, recipe, data_folder):
    path = data_folder / "uci" / f"{name}.csv"
    table = mf.read_csv(path, path.read_text().partition("\n")[0].rpartition(",")[2])
    random = Random(0)
    some = random.sample(list(table.rows), 50)
    holed = [[None if random.random() < 0.3 else cell for cell in row] for row in some]
    rows = by_name(table, some + holed)
    check(engine, mf.grow(table, recipe), rows, types_of(table), probability=False)


@everywhere
def test_thresholds_are_exact_to_the_bit(engine):
    random = Random(0)
    anywhere = [x for (x,) in struct.iter_unpack("d", random.randbytes(160)) if math.isfinite(x)]
    edges = [-inf, inf, 0.0, 5e-324, 0.1, 0.3815, -2.5, 1e22, 1e23, 1.7976931348623157e308]
    thresholds = sorted({*anywhere, *edges, *(random.random() for _ in range(20))})
    values = [math.nextafter(t, to) for t in thresholds for to in (-inf, t, inf)]
    tree = staircase(thresholds)
    check(engine, tree, column([*values, nan, None]))
    # The same comparisons, made by the walk for shared rows.
    shared = ThresholdSplit("y", 0, (tree, tree))
    check(engine, shared, [{"x": x, "y": nan} for x in values], probability=False)


def test_sqlite_reads_every_float_exactly():
    random = Random(1)
    values = [x for (x,) in struct.iter_unpack("d", random.randbytes(8000)) if math.isfinite(x)]
    values += [round(random.uniform(-9, 9), random.randrange(17)) for _ in range(5000)]
    with closing(sqlite3.connect(":memory:")) as db:
        read = [db.execute(f"SELECT {DIALECTS['sqlite'].real(x)}").fetchone()[0] for x in values]
    assert read == values


@everywhere
@pytest.mark.parametrize(
    "values",
    [
        [0, 1, 2**24, 2**24 + 1, 2**53 - 1],
        list(map(np.float32, [0.1, 0.3, 2**24])),
        list(map(Decimal, ["0.1", "0.3", "0.3001"])),
    ],
)
def test_narrow_columns_are_widened_not_thresholds_narrowed(engine, values):
    below = math.nextafter(0.1, 0)
    tree = staircase([below, 0.1, 0.3, 0.5, 2**24 - 0.25, 2**24 + 0.5, 2.0**53 - 2])
    check(engine, tree, column([*values, None]))


@everywhere
@pytest.mark.parametrize("shares", [(1, 0), (0, 1), (0.25, 0.75)])
def test_nan_is_a_gap(engine, shares):
    deeper = ThresholdSplit("x", 5, (B, C), shares=shares)
    for children in (A, deeper), (deeper, A):
        for root in (
            ThresholdSplit("x", 1, children, shares=shares),
            ThresholdSplit("x", inf, children, shares=shares),
        ):
            check(engine, root, column([0.0, 3.0, 7.0, inf, -inf, nan, None]), probability=False)
    for groups in ((1,), (2, 3)), ((1, 2), ()):
        coded = Split("x", groups, (A, Split("y", (("p",), ("q",)), (B, C))), shares=shares)
        check(engine, coded, [{"x": x, "y": "q"} for x in (1.0, 2.0, 9.0, nan, None)])


@everywhere
@pytest.mark.parametrize(("lead", "winner"), [(0, "a"), (4e-10, "a"), (6e-10, "b")])
def test_a_tie_goes_to_the_earliest_class(engine, lead, winner):
    tree = ThresholdSplit("x", 0, (A, B), shares=(0.5 - lead, 0.5 + lead))
    assert run(engine, tree, column([1.0, None])) == ["b", winner]


@everywhere
def test_a_label_set_by_hand_counts_only_for_whole_rows(engine):
    overruled = Leaf("b", distribution={"a": 0.9, "b": 0.1}, weight=9)
    tree = Split("x", (("p",), ("q",)), (overruled, B), label="c")
    assert run(engine, tree, column(["p", None, "new"])) == ["b", "a", "c"]


@everywhere
def test_leaf_is_the_position_among_the_leaves(engine):
    inner = ThresholdSplit("y", 0, (A, B), shares=(0, 1))
    tree = Split("x", (("p",), ("q",)), (inner, C))
    cells = [("p", -1.0), ("p", None), ("q", None), ("new", 1.0), (None, 1.0)]
    rows = [{"x": x, "y": y} for x, y in cells]
    assert run(engine, tree, rows, "leaf") == [0, 1, 2, None, None]


@everywhere
def test_a_lone_leaf(engine):
    check(engine, A, column([1.0]))
    check(engine, Leaf(0.1), column([1.0]))


class Size(Enum):
    SMALL = "s"
    LARGE = "l"


NOON = datetime(2024, 3, 1, 12)
TICKS = [timedelta(microseconds=n) for n in (0, 1, 2, 999_600, 999_999, 10**6, -(10**16))]
EAST = timezone(timedelta(hours=8))


@everywhere
@pytest.mark.parametrize(
    ("values", "new", "options"),
    [
        ([True, False], [], {}),
        (list(Size), [], {}),
        ([3, -1, 2**40], [4], {"categorical": ["x"]}),
        (["S", "L", "M"], ["XL", "XS", "huge"], {"ordinal": {"x": ["XS", "S", "M", "L", "XL"]}}),
        ([date(1950, 1, 1), date(2024, 2, 28), date(2024, 3, 1)], [date(2024, 2, 29)], {}),
        ([date(2024, 2, 28), date(2024, 3, 1)], [date(2024, 2, 29)], {"categorical": ["x"]}),
        ([NOON + tick for tick in TICKS], [], {}),
        ([NOON.replace(tzinfo=EAST) + t for t in TICKS], [NOON.replace(tzinfo=UTC)], {}),
    ],
)
def test_kinds_of_column(engine, values, new, options):
    tree = mf.grow(mf.table(column(values), list("abcdefg")[: len(values)], **options), mf.ID3())
    assert len(mf.leaves(tree)) == len(values)
    check(engine, tree, column([*values, *new, None]))


@everywhere
@pytest.mark.parametrize("labels", [(True, False), (-7, 2**40), tuple(Size), (0.1, -1e300)])
def test_kinds_of_label(engine, labels):
    check(engine, ThresholdSplit("x", 0, tuple(map(Leaf, labels))), column([0.0, 1.0, None]))


@everywhere
def test_linear_features(engine):
    inner = ThresholdSplit(Linear({"y": -1, "x": 0}), -1.5, (B, C))
    tree = ThresholdSplit(Linear({"x": 0.1, "y": 0.2}), 0.3, (A, inner))
    values = [1.0, 2.0, -1.0, inf, -inf, nan, None]
    check(engine, tree, [{"x": x, "y": y} for x in values for y in values])


AWKWARD = ["it's", 'a"b', "`", "<&>", "\\", "\\'", "a\nb", "\r", "$$", "$1", "%s", "?", ":x", "{_}"]
AWKWARD += ["select", "NULL", "true", "--", "/*", "a.b", " ", "纹理", "inf", "rowid", "column1"]
AWKWARD += ["__node", "_1_cell", "t", "'); DROP TABLE t; --", '"""']


@everywhere
def test_names_and_values_stay_text(engine):
    tree = A
    for name in AWKWARD:
        tree = Split(name, ((name,), ("on",)), (Leaf(name, weight=0.1), tree))
    onward = dict.fromkeys(AWKWARD, "on")
    rows = [onward | {name: value} for name in AWKWARD for value in (name, "ON", None)]
    rows += [row | {AWKWARD[-1]: None} for row in rows]
    check(engine, tree, rows, probability=False)


@pytest.mark.parametrize("engine", ["sqlite", "duckdb", "python"])
def test_nul_in_a_value(engine):
    tree = Split("x", (("a\0~",), ("a",)), (Leaf("\0" * 2000), B))
    check(engine, tree, column(["a\0~", "a", "a\0", None]))


@pytest.mark.parametrize("engine", ["sqlite", "duckdb"])
def test_a_collation_does_not_merge_categories(engine):
    tree = Split("x", (("a",), ("A",), ("b",)), (A, B, C))
    check(engine, tree, column(["a", "A", "B"]), {"x": "TEXT COLLATE NOCASE"})


def test_numbers_in_a_text_column_of_sqlite_compare_as_numbers():
    assert run("sqlite", ThresholdSplit("x", 9, (A, B)), column(["10", "8"])) == ["b", "a"]


@pytest.mark.parametrize(
    ("known", "text"),
    [
        *[(1.0, "$1,200"), (1.0, "45%"), (1.0, ""), (True, "true")],
        *[(NOON, "01/03/2024"), (NOON, "2024-13-01"), (NOON, "45352"), (NOON, "12:30")],
    ],
)
def test_sqlite_fails_on_text_of_the_wrong_kind(known, text):
    tree = mf.grow(mf.table(column([known, None]), ["a", "b"]), mf.CART())
    with pytest.raises(sqlite3.OperationalError, match=f"x needs a .* has: {re.escape(text)}"):
        run("sqlite", tree, column([text]))
    with pytest.raises(sqlite3.OperationalError, match="x needs a number"):
        run("sqlite", on("x"), column([text + "?"]))


@pytest.mark.parametrize("export", [mf.to_json, mf.to_python, partial(mf.to_sql, dialect="sqlite")])
def test_a_category_that_cannot_be_written_is_refused_by_its_column(export):
    with pytest.raises(mf.MelonError, match=r"Column 'band': .*range\(0, 5\).* text"):
        export(Split("band", ((range(5),), (range(5, 9),)), (A, B)))


def test_an_absent_column_is_an_error():
    tree = Split("colour", (("red",), ("colour",)), (A, B))
    with pytest.raises(sqlite3.OperationalError, match="no such column: colour"):
        run("sqlite", tree, column(["red"], "color"))
    with pytest.raises(KeyError, match="colour"):
        run("python", tree, column(["red"], "color"))


@everywhere
def test_a_long_chain(engine):
    tree = C
    for step in range(5000 if engine == "python" else 1200):  # Engines nest at most 1,000 deep.
        tree = ThresholdSplit("x", step, (tree, (A, B)[step % 2]))
    check(engine, tree, column([-1.0, 0.5, 1.5, 6000.0, None]), probability=False)


@in_sql
def test_a_tree_too_bushy_to_nest_leaves_room_for_a_query_around_it(engine):
    start = datetime(1970, 1, 1)
    days = [start + timedelta(days=day) for day in range(2)]
    schema = mf.table(column(days), [0, 1]).schema
    tree = staircase(range(511))
    tree = ThresholdSplit("x", -1, (Leaf(0), tree), schema=schema)
    rows = column([None, *(start + timedelta(seconds=s) for s in range(-2, 513, 3))])
    expression = f"(SELECT (SELECT {mf.to_sql(tree, dialect=engine)}))"
    expected = list(mf.predict_many(tree, rows))
    assert select(engine, expression, rows, {"x": "TIMESTAMP"}) == expected


@in_sql
def test_the_longest_sum_runs_and_a_longer_one_is_refused(engine):
    names = [f"x{i}" for i in range(DIALECTS[engine].most_terms + 1)]
    tree = ThresholdSplit(Linear(dict.fromkeys(names[1:], 0.1)), 1, (A, B))
    # One column stands for all: a row of PostgreSQL's has no room for so many floats.
    expression = re.sub(r"x\d+", "x", mf.to_sql(tree, dialect=engine))
    assert select(engine, expression, column([1.0, None]), {"x": "FLOAT8"}) == ["b", "a"]
    with pytest.raises(mf.TreeError, match=DIALECTS[engine].depth_limit):
        mf.to_sql(ThresholdSplit(Linear(dict.fromkeys(names, 1)), 1, (A, B)), dialect=engine)


def on(*names):
    return ThresholdSplit(Linear(dict.fromkeys(names, 1)), 0, (A, B))


@pytest.mark.parametrize(
    ("dialect", "tree", "limit"),
    [
        ("sqlite", on("age", "Age"), "names ignore case"),
        ("duckdb", on("age", "Age"), "names ignore case"),
        ("postgres", on("长" * 21 + "a", "长" * 21 + "b"), "NAMEDATALEN"),
        ("sqlite", on("a\0"), "NUL"),
        ("duckdb", on(""), "empty"),
        ("postgres", Leaf("a\0"), "NUL"),
        ("sqlite", Leaf("\ud800"), "valid Unicode"),
        ("sqlite", Leaf(2**63), "64-bit integer"),
        ("sqlite", Leaf(None), "is no text"),
        ("sqlite", Leaf((1, 2)), "is no text"),
        ("duckdb", ThresholdSplit("x", 0, (A, Leaf(1))), "one type"),
        ("postgres", Split("x", (("1",), (1,)), (A, B)), "one type"),
        ("sqlite", Split("x", (("s",), (Size.SMALL,)), (A, B)), "distinct"),
    ],
)
def test_what_an_engine_cannot_hold_is_refused(dialect, tree, limit):
    with pytest.raises(mf.TreeError, match=limit):
        mf.to_sql(tree, dialect=dialect)


def test_bad_options():
    with pytest.raises(mf.OptionError, match="'sqlite', 'duckdb', 'postgres'"):
        mf.to_sql(A, dialect="mysql")
    with pytest.raises(mf.OptionError, match="output must be"):
        mf.to_python(A, output="a")
    with pytest.raises(mf.OptionError, match="no class 'z'"):
        mf.to_python(A, output=mf.Probability("z"))
    with pytest.raises(mf.TreeError, match="regression"):
        mf.to_python(Leaf(1.0), output=mf.Probability(1.0))
    with pytest.raises(mf.TreeError, match="standard library"):
        mf.to_python(Leaf(object()))


@pytest.mark.parametrize(
    ("known", "wrong"), [(1.0, "0.5"), (1.0, True), (True, 1), ("1", 1), (NOON, "2024-03-01")]
)
def test_python_refuses_a_value_of_the_wrong_kind_as_predict_does(known, wrong):
    tree = mf.grow(mf.table(column([known, None]), ["a", "b"]), mf.CART())
    with pytest.raises(TypeError):
        mf.predict(tree, {"x": wrong})
    with pytest.raises(TypeError, match="Column 'x' has"):
        run("python", tree, column([wrong]))


def test_python_reads_numpy_values_and_writes_standard_ones():
    labels = (date(2024, 1, 1), (1, "a"), Decimal("0.1"), None, b"\0", timedelta(1), NOON.time())
    tree = Split("x", tuple((i,) for i in range(len(labels))), tuple(map(Leaf, labels)))
    assert run("python", tree, column(np.arange(len(labels)))) == list(labels)
    dated = mf.grow(mf.table(column([NOON, NOON + TICKS[2]]), ["a", "b"]), mf.CART())
    moments = np.array([NOON, NOON + TICKS[2], None], "datetime64[ns]")
    check("python", dated, column(moments))
    assert "import melon_fp" not in mf.to_python(dated)
