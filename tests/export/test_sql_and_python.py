"""Generated SQL and Python, run and compared with `predict`."""

import math
import re
import sqlite3
import struct
from contextlib import closing
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from enum import Enum
from functools import partial
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import melon_fp as mf
from melon_fp import Leaf, Linear, Split, ThresholdSplit
from melon_fp.export.sql_dialects import DIALECTS
from tests.export.engines import ENGINES, SERVERS, psql, spark
from tests.strategies import jobs, queries

inf, nan = math.inf, math.nan
SQL = list(ENGINES)
FINITE = ("mysql", "ansi", "ansi-postgres")  # They have no NaN and no infinity.
TYPES = {
    str: "TEXT",
    bool: "BOOLEAN",
    int: "BIGINT",
    float: "FLOAT8",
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


def dialect_of(engine):
    return engine.partition("-")[0]


def needs(engine):
    return pytest.mark.skipif(engine not in SERVERS, reason=f"needs MELON_{engine.upper()}")


def select(engine, expression, rows, types):
    """Return the expression's value on each row, in a table with these column types."""
    lines = [[i, *(stored(row[name]) for name in types)] for i, row in enumerate(rows)]
    return ENGINES[engine](expression, lines, types)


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
    return select(engine, mf.to_sql(tree, dialect=dialect_of(engine), output=output), rows, types)


def check(engine, tree, rows, types=None, *, probability=True):
    if engine in FINITE:
        rows = [r for r in rows if all(v == v and v not in (inf, -inf) for v in r.values())]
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


def staircase(thresholds, leaf=Leaf):
    """Return a balanced tree that gives the number of thresholds below x."""

    def part(low, high):
        if low == high:
            return leaf(low)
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
    edges = edges[engine in FINITE :]
    thresholds = sorted({*anywhere, *edges, *(random.random() for _ in range(20))})
    values = [math.nextafter(t, to) for t in thresholds for to in (-inf, t, inf)]
    tree = staircase(thresholds)
    if engine not in ("sqlite", "duckdb", "postgres", "python"):  # A vote of 50 classes is long.
        tree = staircase(thresholds, lambda step: Leaf(step % 2))
    check(engine, tree, column([*values, nan, None]))
    # The same comparisons, made for shared rows.
    shared = ThresholdSplit("y", 0, (tree, tree))
    check(
        engine,
        shared,
        [{"x": x, "y": None} for x in values],
        {"x": "FLOAT8", "y": "FLOAT8"},
        probability=False,
    )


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
AWKWARD += ["__node", "_1_cell", "t", "'); DROP TABLE t; --", '"""', "${env:HOME}", "a;b", "\\%"]


@everywhere
def test_names_and_values_stay_text(engine):
    # Few at a time, since a vote grows with the pairs of classes.
    for start in range(0, len(AWKWARD), 6):
        tree, values = A, AWKWARD[start : start + 6]
        unfit = {"mysql": (" ", "\r"), "spark": ("${env:HOME}",)}.get(engine, ())
        names = {value.encode().hex() if value in unfit else value: value for value in values}
        for name, value in names.items():
            tree = Split(name, ((value,), ("on",)), (Leaf(value, weight=0.1), tree))
        onward = dict.fromkeys(names, "on")
        rows = [onward | {n: cell} for n, v in names.items() for cell in (v, "ON", "on ", None)]
        rows += [row | {name: None} for row in rows]
        check(engine, tree, rows, dict.fromkeys(names, "TEXT"), probability=False)


@in_sql
def test_a_walk_hides_no_column(engine):
    tree = staircase(range(2))
    names = ["__node", "_1_cell", *(f"c{i}" for i in range(12))]
    for name in names:
        tree = ThresholdSplit(name, 0, (tree, Leaf(0, weight=0.01)))
    rows = [dict.fromkeys(names, -1.0) | {"x": x, "c0": None} for x in (0.5, 2.0)]
    check(engine, tree, rows, dict.fromkeys(rows[0], "FLOAT8"))


@pytest.mark.parametrize("engine", sorted({"python", *SQL} - {"postgres", *FINITE[1:]}))
def test_nul_in_a_value(engine):
    tree = Split("x", (("a\0~",), ("a",)), (Leaf("\0" * 2000), B))
    check(engine, tree, column(["a\0~", "a", "a\0", None]))


LOOSE = {
    "sqlite": "TEXT COLLATE NOCASE",
    "duckdb": "TEXT COLLATE NOCASE",
    "mysql": "VARCHAR(9) CHARACTER SET latin1",
    "spark": "STRING COLLATE UTF8_LCASE",
}


@pytest.mark.parametrize("engine", [engine for engine in SQL if engine in LOOSE])
def test_a_collation_does_not_merge_categories(engine):
    tree = Split("x", (("a",), ("A",), ("é",)), (A, B, C))
    check(engine, tree, column(["a", "A", "É", "é", "e", "A "]), {"x": LOOSE[engine]})


@pytest.mark.parametrize("engine", SQL[1:])  # SQLite has no such type.
def test_a_column_of_4_byte_floats_fails(engine):
    for tree in ThresholdSplit("x", 0.1, (A, B)), Split("x", ((0.1,), (0.2,)), (A, B)), on("x"):
        with pytest.raises(Exception, match="Column x needs 8-byte floats"):
            run(engine, tree, column([0.1]), types={"x": "FLOAT4"})


@pytest.mark.parametrize("engine", [engine for engine in SERVERS if engine != "postgres"])
@pytest.mark.parametrize("known", [1.0, True, NOON])
def test_text_of_the_wrong_kind_fails(engine, known):
    tree = mf.grow(mf.table(column([known, None]), ["a", "b"]), mf.CART())
    with pytest.raises(Exception, match="Column x needs"):
        run(engine, tree, column(["$1,200"]))


PADDED = Split("x", (("ab",), ("abc",)), (A, B), label="c")


@needs("postgres")
def test_postgres_fails_on_padding_and_takes_a_full_char():
    assert run("postgres", PADDED, column(["abc", "xyz"]), types={"x": "char(3)"}) == ["b", "c"]
    with pytest.raises(Exception, match="Column x is padded"):
        run("postgres", PADDED, column(["ab"]), types={"x": "char(3)"})


@needs("postgres")
def test_postgres_takes_a_small_tree_as_a_generated_column():
    sql = mf.to_sql(ThresholdSplit("y", 0, (PADDED, B), shares=(0.75, 0.25)), dialect="postgres")
    script = f"""CREATE TEMP TABLE t (x text, y int, z text GENERATED ALWAYS AS ({sql}) STORED);
        INSERT INTO t VALUES ('ab', NULL) RETURNING z"""
    assert psql(script) == b"a\n"


@needs("mysql")
def test_mysql_drops_the_padding_of_char():
    assert run("mysql", PADDED, column(["ab", "abc"]), types={"x": "char(3)"}) == ["a", "b"]


@needs("spark")
def test_spark_fails_on_padding():
    spark().sql("CREATE TABLE padded (x CHAR(3)) USING parquet")
    query = f"SELECT {mf.to_sql(PADDED, dialect='spark')} FROM padded"
    spark().sql("INSERT INTO padded VALUES ('abc')")
    assert spark().sql(query).collect() == [("b",)]
    spark().sql("INSERT INTO padded VALUES ('ab')")
    with pytest.raises(Exception, match="Column x is padded"):
        spark().sql(query).collect()


@everywhere
def test_a_near_tie_is_measured_from_the_best_class(engine):
    third, step = 1 / 3, 7e-10
    tree = Split(
        "x", (("p",), ("q",), ("r",)), (A, B, C), shares=(third - step, third, third + step)
    )
    assert (
        run(engine, tree, column(["r", None])) == ["c", mf.predict(tree, {"x": None})] == ["c", "b"]
    )


@everywhere
@pytest.mark.parametrize("rule", [{"positive": "c", "cutoff": 0.25}, {"costs": {("c", "a"): 3}}])
def test_shared_rows_follow_a_decision_rule(engine, rule):
    random = np.random.default_rng(0)
    cells = random.integers(4, size=(100, 3)).astype(float)
    table = mf.table(cells, random.choice([*"abc"], 100, p=[0.45, 0.3, 0.25]))
    plain = mf.grow(table, mf.ID3(max_depth=3))
    tree = mf.relabel(plain, **rule)
    rows = by_name(table, np.where(random.random(cells.shape) < 0.5, None, cells).tolist())
    assert list(mf.predict_many(tree, rows)) != list(mf.predict_many(plain, rows))
    check(engine, tree, rows, probability=False)


@pytest.mark.parametrize("dialect", ["ansi", "mysql", "spark"])
def test_plain_sql_has_no_subquery_and_grows_with_the_tree(dialect):
    def chain(length):
        tree = C
        for step in range(length):
            tree = ThresholdSplit("x", step, (tree, (A, B)[step % 2]))
        return mf.to_sql(tree, dialect=dialect)

    assert "SELECT" not in chain(1000)
    assert len(chain(1000)) < 11 * len(chain(100))


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_small_tree_has_no_subquery(dialect):
    tree = mf.grow(mf.datasets.watermelon("2.0", language="en"), mf.ID3())
    assert "SELECT" not in mf.to_sql(tree, dialect=dialect)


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
    tree, walks = C, engine in ("sqlite", "duckdb", "postgres")  # They nest at most 1,000 deep.
    for step in range(5000 if engine == "python" else 1200 if walks else 60):
        tree = ThresholdSplit("x", step, (tree, (A, B)[step % 2]))
    check(engine, tree, column([-1.0, 0.5, 1.5, 6000.0, None]), probability=False)


@pytest.mark.parametrize("engine", [e for e in SQL if DIALECTS[dialect_of(e)].walks])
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


def test_the_deepest_arithmetic_leaves_room_in_sqlite():
    schema = mf.table(column([NOON, NOON + TICKS[1]]), ["a", "b"]).schema
    tree = A
    for step in range(10):
        tree = ThresholdSplit("x", step, (tree, B), schema=schema if step == 9 else None)
    sql = mf.to_sql(tree, dialect="sqlite")
    assert "SELECT" not in sql
    rows, types = column([None, datetime(1960, 1, 1)]), {"x": "TIMESTAMP"}
    assert select("sqlite", f"(SELECT (SELECT {sql}))", rows, types) == ["b", "a"]


@in_sql
@pytest.mark.parametrize("kind", ["SMALLINT", "INTEGER", "DECIMAL(4, 2)"])
def test_small_exact_types_pass_the_checks_and_multiply_as_floats(engine, kind):
    tree = ThresholdSplit(Linear({"x": 0.1}), 0.3, (A, B))  # 3 * 0.1 is just above 0.3.
    assert run(engine, tree, column([2, 3]), types={"x": kind}) == ["a", "b"]


@in_sql
def test_the_longest_sum_runs_and_a_longer_one_is_refused(engine):
    dialect = dialect_of(engine)
    names = [f"x{i}" for i in range(DIALECTS[dialect].most_terms + 1)]
    tree = ThresholdSplit(Linear(dict.fromkeys(names[1:], 0.1)), 1, (A, B))
    # One column stands for all: a row of PostgreSQL's has no room for so many floats.
    expression = re.sub(r"x\d+", "x", mf.to_sql(tree, dialect=dialect))
    assert select(engine, expression, column([1.0, None]), {"x": "FLOAT8"}) == ["b", "a"]
    with pytest.raises(mf.TreeError, match=DIALECTS[dialect].depth_limit):
        mf.to_sql(ThresholdSplit(Linear(dict.fromkeys(names, 1)), 1, (A, B)), dialect=dialect)


def on(*names):
    return ThresholdSplit(Linear(dict.fromkeys(names, 1)), 0, (A, B))


@pytest.mark.parametrize(
    ("dialect", "tree", "limit"),
    [
        ("sqlite", on("age", "Age"), "names ignore case"),
        ("duckdb", on("age", "Age"), "names ignore case"),
        ("postgres", on("长" * 21 + "a", "长" * 21 + "b"), "NAMEDATALEN"),
        ("sqlite", on("a\0"), "NUL"),
        ("mysql", on("é", "É"), "names ignore case"),
        ("mysql", ThresholdSplit("x", -inf, (A, B)), "no number -inf"),
        ("spark", on("${x}"), "variable"),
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
        mf.to_sql(A, dialect="oracle")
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
