"""Running an expression on a real engine.

SQLite and DuckDB always run, and DuckDB runs standard SQL too. The others join in by a variable:
`MELON_POSTGRES` holds a connection string for `psql`, `MELON_MYSQL` holds the arguments of `mysql`
with a database, and `MELON_SPARK` holds a master for pyspark, such as `local[1]`.
"""

import json
import os
import shlex
import sqlite3
import subprocess
from contextlib import closing
from datetime import UTC, datetime
from functools import cache
from tempfile import mkdtemp

import duckdb

SERVERS = [name for name in ("postgres", "mysql", "spark") if f"MELON_{name.upper()}" in os.environ]


class EngineError(Exception):
    """What a server said."""


def quoted(text, mark):
    return mark + text.replace(mark, mark * 2) + mark


def declared(types, mark='"'):
    return "".join(f", {quoted(name, mark)} {kind}" for name, kind in types.items())


def listed(lines, literal):
    cells = (("NULL" if value is None else literal(value) for value in line) for line in lines)
    return ", ".join(f"({', '.join(line)})" for line in cells)


def client(command, script):
    done = subprocess.run(command, input=script.encode(), capture_output=True, check=False)
    if done.returncode:
        raise EngineError(done.stderr.decode()[-500:])
    return done.stdout


@cache
def duck():
    return duckdb.connect(config={"threads": 1})


def embedded(db, expression, lines, types):
    with closing(db):
        db.execute(f"CREATE TEMP TABLE t (place INTEGER{declared(types)})")
        marks = ", ".join([f"({', '.join('?' * len(lines[0]))})"] * len(lines))
        db.execute(f"INSERT INTO t VALUES {marks}", [value for line in lines for value in line])
        return [x for (x,) in db.execute(f"SELECT {expression} FROM t ORDER BY place").fetchall()]


def in_sqlite(expression, lines, types):
    return embedded(sqlite3.connect(":memory:"), expression, lines, types)


def in_duckdb(expression, lines, types):
    # DuckDB would take a NaN for NULL, and find one type for the values of a column.
    texts = [[None if value is None else str(value) for value in line] for line in lines]
    return embedded(duck().cursor(), expression, texts, types)


def psql(script):
    return client(["psql", "-XqAt", "-v", "ON_ERROR_STOP=1", os.environ["MELON_POSTGRES"]], script)


def in_postgres(expression, lines, types):
    values = listed(lines, lambda value: quoted(str(value), "'"))
    script = f"""SET jit = off; SET timezone = UTC;
        CREATE TEMP TABLE t (place INTEGER{declared(types)}); INSERT INTO t VALUES {values};
        SELECT json_agg(y ORDER BY place) FROM (SELECT place, {expression} y FROM t) q"""
    return json.loads(psql(script))


def in_mysql(expression, lines, types):
    zoned = set(types.values())

    def literal(value):
        if "TIMESTAMPTZ" in zoned and isinstance(value, str):  # DATETIME holds no zone.
            value = str(datetime.fromisoformat(value).astimezone(UTC).replace(tzinfo=None))
        return f"_utf8mb4 X'{value.encode().hex()}'" if isinstance(value, str) else repr(value)

    types = {
        n: "DATETIME(6)" if kind.startswith("TIMESTAMP") else kind for n, kind in types.items()
    }
    script = f"""SET time_zone = '+00:00';
        CREATE TEMPORARY TABLE t (place INTEGER{declared(types, "`")});
        INSERT INTO t VALUES {listed(lines, literal)};
        SELECT JSON_ARRAY({expression}) FROM t ORDER BY place"""
    flags = ["-NBr", "--binary-mode", "--default-character-set=utf8mb4"]
    printed = client(["mysql", *shlex.split(os.environ["MELON_MYSQL"]), *flags], script)
    return [json.loads(line)[0] for line in printed.splitlines()]


@cache
def spark():
    from pyspark.sql import SparkSession

    settings = {
        "spark.master": os.environ["MELON_SPARK"],
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.sql.session.timeZone": "America/New_York",
        "spark.sql.warehouse.dir": mkdtemp(),
    }
    return SparkSession.builder.config(map=settings).getOrCreate()


SPARK_TYPES = {
    "TEXT": "STRING",
    "FLOAT8": "DOUBLE",
    "FLOAT4": "FLOAT",
    "TIMESTAMP": "TIMESTAMP_NTZ",
    "TIMESTAMPTZ": "TIMESTAMP",
}


def in_spark(expression, lines, types):
    kinds = {"place": "INT"} | {name: SPARK_TYPES.get(kind, kind) for name, kind in types.items()}
    values = listed(lines, lambda value: f"string(X'{str(value).encode().hex()}')")
    casts = (
        f"CAST(col{i} AS {kind}) {quoted(name, '`')}"
        for i, (name, kind) in enumerate(kinds.items(), 1)
    )
    rows = f"SELECT {', '.join(casts)} FROM VALUES {values}"
    found = spark().sql(f"SELECT place, {expression} FROM ({rows})").collect()
    return [x for _, x in sorted(found, key=lambda row: row[0])]


# By the name of the dialect, and after a dash the engine if that is another.
ENGINES = {"sqlite": in_sqlite, "duckdb": in_duckdb, "ansi": in_duckdb}
ENGINES |= {name: globals()[f"in_{name}"] for name in SERVERS}
if "postgres" in SERVERS:
    ENGINES["ansi-postgres"] = in_postgres
