"""Time and memory of `read_csv` against `pandas.read_csv`, on 20 mixed columns and a label."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from timing import best_of, command_line, duration, in_new_process, machine, print_table

import melon_fp as mf

PEAK = """
import sys, tracemalloc, chardet, melon_fp as mf
tracemalloc.start()
mf.read_csv(sys.argv[1], "label")
print(tracemalloc.get_traced_memory()[1])
"""


def mixed(rows: int) -> pd.DataFrame:
    """Return ten columns of floats, four of integers and six of words. Two have gaps."""
    random = np.random.default_rng(0)
    words = ["green", "dark", "pale", "slightly curled", "stiff"]
    frame = pd.DataFrame(
        {f"float{i}": random.normal(size=rows).round(4 if i % 2 else 15) for i in range(10)}
        | {f"int{i}": random.integers(0, 1000, rows) for i in range(4)}
        | {f"word{i}": random.choice(words, rows) for i in range(6)}
        | {"label": random.choice(["yes", "no"], rows)}
    )
    for name in "float1", "word0":
        frame[name] = frame[name].mask(random.random(rows) < 0.05)
    return frame


def measured(rows: int, runs: int) -> Iterator[list[str]]:
    """Yield the figures for a hundredth, a tenth and all of the rows."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "mixed.csv")
        for size in rows // 100, rows // 10, rows:
            mixed(size).to_csv(path, index=False)
            ours = best_of(partial(mf.read_csv, path, "label"), runs=runs).seconds
            peer = best_of(partial(pd.read_csv, path), runs=runs).seconds
            sizes = path.stat().st_size, int(in_new_process(PEAK, path))
            times = duration(ours), duration(peer), f"{ours / peer:.1f}"
            yield [f"{size:,}", *times, *(f"{each / 1e6:,.1f} MB" for each in sizes)]


if __name__ == "__main__":
    options = command_line(__doc__, ["pandas"])
    print(machine("numpy", "pandas", "chardet"))
    header = ["rows", "read_csv", "pandas", "ours ÷ pandas", "file", "our peak memory"]
    print_table("CSV files", header, measured(int(1_000_000 * options.scale), options.runs))
