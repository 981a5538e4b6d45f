"""Time writing SQL and Python, and running them, on the full tree of 100,000 × 20."""

import sqlite3
from collections.abc import Iterator

from growth import made_up
from learners import ours
from timing import best_of, command_line, duration, machine, print_table

import melon_fp as mf

ROWS = 2000


def measure(n_rows: int, runs: int) -> Iterator[list[str]]:
    job = made_up("gini", n_rows)
    tree, rows = ours(job)[0](), job.rows[:ROWS].tolist()
    names, expected = tree.schema.names, list(mf.predict_many(tree, rows))

    writing, source = best_of(lambda: mf.to_python(tree), runs=runs)
    module: dict = {}
    exec(source, module)
    named = [dict(zip(names, row, strict=True)) for row in rows]
    running, labels = best_of(lambda: list(map(module["predict"], named)), runs=runs)
    assert labels == expected
    yield ["Python", f"{len(source) / 1e6:.2f} MB", duration(writing), duration(running)]

    writing, sql = best_of(lambda: mf.to_sql(tree, dialect="sqlite"), runs=runs)
    db = sqlite3.connect(":memory:")
    db.execute(f"CREATE TABLE t ({', '.join(names)})")
    db.executemany(f"INSERT INTO t VALUES ({', '.join('?' * len(names))})", rows)
    running, found = best_of(lambda: db.execute(f"SELECT {sql} FROM t").fetchall(), runs=1)
    assert [label for (label,) in found] == expected
    yield ["SQLite", f"{len(sql) / 1e6:.2f} MB", duration(writing), duration(running)]


def main() -> None:
    options = command_line(__doc__, ())
    print(machine("numpy", "numba"))
    header = "output", "size", "writing", f"predicting {ROWS:,} rows"
    print_table("Exporting", header, measure(round(100_000 * options.scale), options.runs))


if __name__ == "__main__":
    main()
