"""Time building a table of 1,000,000 rows × 20 mixed columns, from frames and from row tuples.

python benchmarks/tables.py [--scale 0.2] [--only 'pandas*' tuples]
"""

import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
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


if __name__ == "__main__":
    main()
