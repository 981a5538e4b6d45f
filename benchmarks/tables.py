"""Time building a table of 1,000,000 rows × 20 mixed columns, from frames and from row tuples.

Then time every way in, and what a table can do, on small and wide inputs.

python benchmarks/tables.py [--scale 0.2] [--only 'pandas*' tuples]
"""

import pickle
import tracemalloc
import warnings
from collections import namedtuple
from collections.abc import Callable, Iterator
from functools import partial
from itertools import starmap

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from shapes import plain
from sklearn.tree import DecisionTreeClassifier
from timing import against, best_of, chosen, command_line, duration, machine, print_table

import melon_fp as mf

ROWS = 1_000_000


def mixed_frame(length: int) -> pd.DataFrame:
    """Return 10 columns of floats, 3 of ints, 5 of text, bools, times and a label; 4 have gaps."""
    random = np.random.default_rng(0)
    columns = {f"float{i}": random.normal(size=length) for i in range(10)}
    columns |= {f"int{i}": random.integers(0, 10 ** (i + 1), length) for i in range(3)}
    for i, levels in enumerate((3, 5, 10, 30, 100)):
        words = np.array([f"level {level}" for level in range(levels)], object)
        columns[f"text{i}"] = random.choice(words, length)
    columns["flag"] = random.random(length) < 0.5
    columns["time"] = random.integers(0, 10**9, length).astype("datetime64[s]").astype("M8[us]")
    signal = columns["float0"] + columns["float1"] * columns["float2"] + columns["int0"] / 5
    signal += (columns["text0"] == "level 1") + random.normal(size=length)
    for name in "float0", "float5", "text1", "text3":
        columns[name][random.random(length) < 0.05] = np.nan
    return pd.DataFrame(columns | {"label": (signal > 1.2).astype(int)})


def with_text_as(dtype: object, frame: pd.DataFrame) -> pd.DataFrame:
    """Return the frame with another type for its columns of text."""
    return frame.astype(dict.fromkeys(frame.filter(like="text"), dtype))


def as_tuples(frame: pd.DataFrame) -> list[tuple[object, ...]]:
    """Return the rows as Python's own values, with None for a gap."""
    return pl.from_pandas(frame).rows()


SOURCES: dict[str, Callable[[pd.DataFrame], object]] = {
    "pandas": lambda frame: frame,
    "pandas object": partial(with_text_as, object),
    "pandas categorical": partial(with_text_as, "category"),
    "pandas nullable": pd.DataFrame.convert_dtypes,
    "polars": pl.from_pandas,
    "arrow": pa.Table.from_pandas,
    "tuples": as_tuples,
}


def peak_bytes(work: Callable[[], object]) -> int:
    """Return the most memory that Python and NumPy held for the work at once."""
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def ways_in(x: np.ndarray) -> dict[str, object]:
    """Return the same floats in each form that rows may have."""
    frame = pd.DataFrame(x).add_prefix("x")
    rows, named = list(map(tuple, x.tolist())), namedtuple("Named", list(frame))
    return {
        "float64 array": x,
        "float32 array": x.astype(np.float32),
        "int64 array": (100 * x).astype(np.int64),
        "tuples": rows,
        "named tuples": list(map(named._make, rows)),
        "mappings": frame.to_dict("records"),
        "pandas": frame,
        "polars": pl.from_pandas(frame),
        "arrow": pa.Table.from_pandas(frame),
    }


def print_ways(rows: int, width: int, runs: int) -> None:
    """Print the times of building and predicting by way in, and of a table's own operations."""
    x, y, *_ = plain(rows, width)
    table, twin = mf.table(x, y), mf.table(x, y)
    tree = mf.grow(table, mf.CART(max_depth=8))
    peer = DecisionTreeClassifier(max_depth=8).fit(x, y)

    def timed(work: Callable[..., object], *arguments: object) -> str:
        return duration(best_of(partial(work, *arguments), runs=runs).seconds)

    def line(name: str, given: object) -> list[str]:
        has_rows = isinstance(given, list | np.ndarray)
        return [
            name,
            timed(mf.table, given, y),
            timed(mf.predict_many, tree, given),
            "" if name == "mappings" else timed(peer.predict, given),
            timed(mf.predict, tree, given[0]) if has_rows else "",
        ]

    header = ["From", "`table`", "`predict_many`", "scikit-learn", "`predict`"]
    print_table(f"{rows:,} × {width:,} floats", header, starmap(line, ways_in(x).items()))
    uses = {
        "`take` half": partial(table.take, np.arange(0, rows, 2)),
        "`select` two": partial(table.select, ["x0", "x1"]),
        "`+`": lambda: table + twin,
        "`==`": lambda: table == twin,
        "`hash`": partial(hash, table),
        "`rows`": lambda: table.rows,
        "pickle and back": lambda: pickle.loads(pickle.dumps(table)),
    }
    print_table("Its table", list(uses), [list(map(timed, uses.values()))])


def main() -> None:
    """Print a row for each source."""
    arguments = command_line(__doc__, ())
    frame = mixed_frame(int(ROWS * arguments.scale))
    tenth = frame[: len(frame) // 10].copy()
    build = partial(mf.table, labels="label", columns=list(frame))

    def seconds(work: Callable[[], object]) -> float:
        return best_of(work, runs=arguments.runs).seconds

    def first_growth() -> float:
        # A table remembers the order of its columns, so each run gets a new one.
        return best_of(partial(mf.grow, build(frame), mf.CART(max_depth=8)), patience=0).seconds

    mf.grow(build(tenth), mf.CART(max_depth=8))  # Loads the compiled kernels.
    growing = min(first_growth() for _ in range(arguments.runs))

    def lines() -> Iterator[list[str]]:
        for name, convert in chosen(SOURCES, arguments.only).items():
            rows = convert(frame)
            large, small = partial(build, rows), partial(build, convert(tenth))
            ours, memory = seconds(large), peak_bytes(large)
            yield [
                name,
                duration(ours),
                against(growing, ours),
                against(seconds(partial(pd.DataFrame, rows)), ours) if name == "tuples" else "",
                f"{memory / 1e6:.0f} MB",
                f"{ours / seconds(small):.1f}×",
                f"{memory / peak_bytes(small):.1f}×",
            ]

    print(machine("numpy", "pandas", "polars", "pyarrow"))
    header = ["From", "`table`", "Growing to depth 8", "`DataFrame(rows)`", "Peak memory"]
    header += ["Time against a tenth of the rows", "Memory against a tenth"]
    print_table(f"{len(frame):,} rows × 20 mixed columns", header, lines())
    warnings.filterwarnings("ignore", "X has feature names")
    for rows, width in (150, 5), (150, 2000), (10_000, 20):
        print_ways(rows, width, arguments.runs)


if __name__ == "__main__":
    main()
