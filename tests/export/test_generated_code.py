"""SQL and Python give what `predict` gives. Set MELON_POSTGRES to a connection string (and install
psycopg) to try a PostgreSQL server too."""

import math
import os
import sqlite3
from contextlib import closing
from datetime import date, datetime
from enum import Enum
from functools import cache, partial

import duckdb
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import melon_fp as mf
from melon_fp import strategies

DIALECTS = ["sqlite", "duckdb", *["postgres"] * ("MELON_POSTGRES" in os.environ)]
TARGETS = pytest.mark.parametrize("target", ["python", *DIALECTS])
SQL_TYPES = {bool: "BOOLEAN", int: "BIGINT", float: "DOUBLE PRECISION", str: "TEXT"}
SQL_TYPES |= {date: "DATE", datetime: "TIMESTAMP"}


@cache
def server(dialect):
    if dialect == "duckdb":
        return duckdb.connect(config={"threads": 1})
    import psycopg

    return psycopg.connect(os.environ["MELON_POSTGRES"], autocommit=True)


def select(dialect, expression, names, rows, examples):
    """Evaluate an expression on rows. `examples` are more rows that show each column's type."""
    known = ([v for v in column if v is not None] for column in zip(*rows, *examples, strict=True))
    types = [SQL_TYPES[type(values[0])] if values else "TEXT" for values in known]
    quoted = ['"' + name.replace('"', '""') + '"' for name in names]
    columns = ", ".join(map(" ".join, zip(quoted, types, strict=True)))
    marks = ", ".join(["%s" if dialect == "postgres" else "?"] * (len(names) + 1))

    def run(connection, plain=lambda value: value):
        connection.execute("DROP TABLE IF EXISTS melons")
        connection.execute(f"CREATE TEMP TABLE melons (place INTEGER, {columns})")
        for place, row in enumerate(rows):
            connection.execute(f"INSERT INTO melons VALUES ({marks})", (place, *map(plain, row)))
        found = connection.execute(f"SELECT {expression} FROM melons ORDER BY place")
        return [value for (value,) in found.fetchall()]

    if dialect != "sqlite":
        return run(server(dialect))
    with closing(sqlite3.connect(":memory:")) as connection:
        return run(connection, lambda value: str(value) if isinstance(value, date) else value)


def exported(target, tree, names, rows, output="label", examples=()):
    if target != "python":
        sql = mf.to_sql(tree, dialect=target, output=output)
        return select(target, sql, names, rows, examples)
    module = {}
    exec(mf.to_python(tree, output=output), module)
    return [module["predict"](dict(zip(names, row, strict=True))) for row in rows]


def assert_agrees(target, tree, names, rows, examples=()):
    named = [dict(zip(names, row, strict=True)) for row in rows]
    run = partial(exported, target, tree, names, rows, examples=examples)
    expected = list(mf.predict_many(tree, named))
    if not tree.distribution:
        assert run() == pytest.approx(expected, rel=1e-12, abs=1e-12)
        return
    assert run() == expected
    label = list(tree.distribution)[-1]
    chances = [chance[label] for chance in mf.predict_proba_many(tree, named)]
    assert run(mf.Probability(label)) == pytest.approx(chances, abs=1e-12)


@TARGETS
@given(strategies.samples(task=None), st.data())
def test_it_equals_predict_with_gaps_and_unseen_categories(target, sample, data):
    table = sample.table()
    tree = mf.grow(table, data.draw(strategies.recipes(sample)))
    rows = [*table.rows, *data.draw(st.lists(strategies.rows(sample), min_size=4, max_size=4))]
    assert_agrees(target, tree, table.columns, rows)


def mixed(n_rows, blank, task="classification"):
    rng = np.random.default_rng(0)
    makers = {
        "x": lambda: rng.normal(),
        "colour": lambda: "abcdef"[rng.integers(6)],
        "size": lambda: "SML"[rng.integers(3)],
        "ripe": lambda: bool(rng.integers(2)),
        "day": lambda: date(1969 + int(rng.integers(3)), 3, int(rng.integers(1, 29))),
        "time": lambda: datetime(2024, 1, 1, 0, 0, int(rng.integers(3)), int(rng.integers(999))),
    }
    rows = [[None if rng.random() < blank else m() for m in makers.values()] for _ in range(n_rows)]
    labels = rng.normal(size=n_rows) if task == "regression" else rng.choice(list("pqr"), n_rows)
    return mf.table(rows, labels, columns=list(makers), ordinal={"size": list("SML")}, task=task)


@TARGETS
@pytest.mark.parametrize("task", ["classification", "regression"])
@pytest.mark.parametrize("recipe", [mf.CART(), mf.C45(max_depth=4)], ids=["CART", "C45"])
def test_every_kind_of_column(target, task, recipe):
    table = mixed(120, 0.15, task)
    tree = mf.grow(table.take(range(70)), recipe)
    strangers = [(row[0], "new", "XL", *row[3:]) for row in table.rows[:15]]
    assert_agrees(target, tree, table.columns, [*table.rows[50:], *strangers, (None,) * 6])


@TARGETS
def test_thresholds_are_exact(target):
    rng = np.random.default_rng(0)
    values = [*(rng.normal(size=25) * 10.0 ** rng.integers(-300, 300, 25)).tolist(), 0.1, 0.0]
    values = sorted({*values, *(math.nextafter(v, math.inf) for v in values), math.inf, -math.inf})
    rows = [(value,) for value in values]
    tree = mf.grow(mf.table(rows, [f"v{i % 50}" for i in range(len(rows))]), mf.CART())
    assert_agrees(target, tree, ["x0"], [*rows, (math.nan,), (None,)])


@TARGETS
def test_a_multivariate_tree_with_a_label_set_by_hand(target):
    sure = mf.Leaf("是", distribution={"是": 0.4, "否": 0.6})
    line = mf.Linear({"密度": -0.8, "含糖率": -0.044})
    tree = mf.ThresholdSplit(line, -0.313, (sure, mf.Leaf("否")))
    melons = mf.datasets.watermelon("3.0-alpha")
    assert_agrees(target, tree, melons.columns, [*melons.rows, (None, 0.2)])


@TARGETS
def test_leaf_ids_count_the_leaves_in_order(target):
    melons = mf.datasets.watermelon("3.0").select(["纹理", "密度", "触感"])
    tree = mf.grow(melons, mf.ID3())
    rows = [("清晰", 0.7, None), ("模糊", None, None), (None, 0.7, "硬滑"), ("new", 0.7, "硬滑")]
    assert exported(target, tree, melons.columns, rows, "leaf") == [1, 4, None, None]


AWKWARD = ["it's", 'say "x"', "<&>", "a\\b", "a\nb", "$1", "100%", "?", "select", "`", "{0}", "--"]


@TARGETS
def test_names_and_values_stay_text(target):
    for name in AWKWARD:
        table = mf.table([(text,) for text in AWKWARD], AWKWARD[::-1], columns=[name])
        assert_agrees(target, mf.grow(table, mf.ID3()), [name], [*table.rows, (None,), ("SELECT",)])


@TARGETS
def test_enums_go_by_value(target):
    Colour = Enum("Colour", {"GREEN": "g", "DARK": "d"})  # noqa: N806
    tree = mf.grow(mf.table([(c,) for c in Colour], list(Colour)[::-1]), mf.ID3())
    assert exported(target, tree, ["x0"], [("g",), ("d",)]) == ["d", "g"]


@TARGETS
def test_a_lone_leaf(target):
    assert_agrees(target, mf.Leaf("是"), ["x"], [(1.0,)])


@pytest.mark.parametrize("target", ["python", "sqlite"])
def test_a_chain_5000_deep(target):
    rows = [(float(x),) for x in range(5001)]
    chain = mf.grow(mf.table(rows, ["ab"[x % 2] for x in range(5001)]), mf.CART())
    assert_agrees(target, chain, ["x0"], [*rows[::999], (None,)])


@TARGETS
def test_a_bushy_tree_deeper_than_cases_may_nest(target):
    rows = [tuple(float(i >> bit & 1) for bit in range(10)) for i in range(1024)]
    table = mf.table(rows, ["ab"[int(sum(row)) % 2] for row in rows])
    rows = [*rows[::97], (None, *rows[5][1:])]
    assert_agrees(target, mf.grow(table, mf.CART()), table.columns, rows)


@TARGETS
@pytest.mark.parametrize("name", ["labor", "soybean", "hypothyroid"])
def test_real_sets_with_gaps(target, name, data_folder):
    path = data_folder / "uci" / f"{name}.csv"
    table = mf.read_csv(path, path.read_text().partition("\n")[0].split(",")[-1])
    rows = table.rows[:: len(table) // 50]
    assert_agrees(target, mf.grow(table, mf.J48()), table.columns, rows, table.rows)


def test_an_absent_column_is_an_error_in_sqlite_not_a_string():
    sql = mf.to_sql(mf.Split("colour", (("a",),), (mf.Leaf("x"),)), dialect="sqlite")
    with pytest.raises(sqlite3.OperationalError, match="no such column"):
        select("sqlite", sql, ["color"], [("a",)], [])


def stump(feature):
    return mf.ThresholdSplit(feature, 0, (mf.Leaf("a"), mf.Leaf("b")))


@pytest.mark.parametrize(
    ("tree", "dialect", "limit"),
    [
        (stump(mf.Linear({f"x{i}": 1 for i in range(500)})), "sqlite", "SQLITE_MAX_EXPR_DEPTH"),
        (mf.ThresholdSplit("a", 0, (stump("A"), stump("A"))), "duckdb", "names ignore case"),
        (mf.ThresholdSplit("x" * 64, 0, (stump("x" * 65),) * 2), "postgres", "NAMEDATALEN"),
        (mf.Leaf("a\0"), "postgres", "NUL"),
        (mf.Leaf("a"), "mysql", "dialect must be"),
    ],
)
def test_what_a_dialect_cannot_hold_is_refused_by_name(tree, dialect, limit):
    with pytest.raises(mf.MelonError, match=limit):
        mf.to_sql(tree, dialect=dialect)
