"""Time writing SQL and Python, and the generated code beside `predict`, and print Markdown.

    python benchmarks/exporting.py
    python benchmarks/exporting.py --only gini-8

Cases: gini (the full tree) and gini-8 (depth 8), both grown on 100,000 × 20.
"""

import sqlite3
from argparse import Namespace
from collections.abc import Callable, Iterator
from functools import partial

import duckdb
import numpy as np
import pandas as pd
from growth import scaled
from learners import ours
from timing import best_of, chosen, command_line, duration, machine, print_table

import melon_fp as mf

Runner = Callable[[], list[object]]


def in_python(source: str, frame: pd.DataFrame) -> Runner:
    module: dict = {}
    exec(source, module)
    rows = frame.to_dict("records")
    return lambda: list(map(module["predict"], rows))


def in_sqlite(expression: str, frame: pd.DataFrame) -> Runner:
    db = sqlite3.connect(":memory:")  # It keeps a statement once it is prepared.
    frame.to_sql("t", db, index=False)
    return lambda: [x for (x,) in db.execute(f"SELECT {expression} FROM t")]


def in_duckdb(expression: str, frame: pd.DataFrame) -> Runner:
    db = duckdb.connect(config={"threads": 1})
    db.from_df(frame.reset_index()).create("t")
    query = f"SELECT {expression} FROM t ORDER BY index"
    return lambda: [x for (x,) in db.execute(query).fetchall()]


TARGETS = {
    "Python": (mf.to_python, in_python),
    "SQLite": (partial(mf.to_sql, dialect="sqlite"), in_sqlite),
    "DuckDB": (partial(mf.to_sql, dialect="duckdb"), in_duckdb),
}


def measure(options: Namespace, max_depth: int | None) -> Iterator[list[str]]:
    time = partial(best_of, runs=options.runs)
    job = scaled(options, "gini", 100_000, max_depth)
    tree = ours(job)[0]()
    complete = pd.DataFrame(job.rows, columns=tree.schema.names)
    some = complete[: len(complete) // 10]
    frames = complete, some.mask(np.random.default_rng(0).random(some.shape) < 0.1)

    expected = [list(mf.predict_many(tree, frame)) for frame in frames]
    many = (time(partial(mf.predict_many, tree, frame)).seconds for frame in frames)
    yield ["`predict_many`", "–", "–", "–", *map(duration, many)]
    dicts = [frame.to_dict("records") for frame in frames]
    each = (time(lambda r=rows: [mf.predict(tree, row) for row in r]).seconds for rows in dicts)
    yield ["`predict`", "–", "–", "–", *map(duration, each)]

    for name, (write, load) in TARGETS.items():
        writing, text = time(partial(write, tree))
        first = time(lambda load=load, text=text: load(text, complete[:1])()).seconds
        row = [name, duration(writing), f"{len(text) / 1000:,.0f} kB", duration(first)]
        for frame, labels in zip(frames, expected, strict=True):
            run = load(text, frame)
            assert run() == labels
            row.append(duration(time(run).seconds))
        yield row


def main() -> None:
    options = command_line(__doc__, ())
    print(f"{machine('duckdb')}, SQLite {sqlite3.sqlite_version}")
    header = ["", "Write", "Size", "Load, one row", "Complete rows", "A tenth as many, 10% gaps"]
    for name, max_depth in chosen({"gini": None, "gini-8": 8}, options.only).items():
        print_table(name, header, measure(options, max_depth))


if __name__ == "__main__":
    main()
