"""Time and memory of `read_csv` against `pandas.read_csv`, by size and by form of file."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain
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


def forms(rows: int) -> Iterator[tuple[str, pd.DataFrame, dict[str, str], dict[str, object]]]:
    """Yield each form's name, its columns, how it is written, and what else pandas must be told."""
    random = np.random.default_rng(0)

    def five(draw: Callable[[], object]) -> pd.DataFrame:
        return pd.DataFrame({name: draw() for name in "abcde"})

    def words(*choices: str) -> pd.DataFrame:
        return five(lambda: random.choice(choices, rows))

    def times(unit: str, span: int, spelling: str) -> tuple[pd.DataFrame, dict, dict]:
        drawn = five(lambda: pd.to_datetime(random.integers(0, span, rows), unit=unit))
        told = {"parse_dates": list(drawn), "date_format": spelling}
        return drawn, {"date_format": spelling}, told

    floats = five(lambda: random.normal(size=rows))
    chinese = words("青绿", "乌黑", "浅白", "稍蜷").join(floats.round(4).add_suffix("2"))
    yield "17-digit floats", floats, {}, {}
    yield "decimal commas", floats.round(4), {"sep": ";", "decimal": ","}, {}
    yield "grouped digits", (floats * 1e5).map("{:,.2f}".format), {}, {"thousands": ","}
    yield "ISO dates", *times("D", 3650, "%Y-%m-%d")
    yield "day-first dates", *times("D", 3650, "%d/%m/%Y")
    yield "ISO times", *times("s", 10**9, "%Y-%m-%d %H:%M:%S")
    yield "day-first times", *times("s", 10**9, "%d/%m/%Y %H:%M")
    yield "quoted separators", words("green, dark", "pale", "stiff"), {}, {}
    yield "quoted line ends", words("green\ndark", 'a "pale" one', "stiff"), {}, {}
    yield "Windows line ends", floats.round(4), {"lineterminator": "\r\n"}, {}
    for encoding in "utf-8", "gbk", "utf-16":
        yield f"Chinese in {encoding}", chinese, {"encoding": encoding}, {}
    yield (
        "5,000 categories",
        words(*(f"town {i % 5000}" for i in range(min(rows // 3, 5000)))),
        {},
        {},
    )
    wide = random.normal(size=(max(rows // 100, 15), 2000)).round(4)
    yield "2,000 columns, 1% of the rows", pd.DataFrame(wide).add_prefix("x"), {}, {}


def by_form(sizes: Sequence[int], runs: int) -> list[list[str]]:
    """Return a line for each form, with our time and pandas's at each size."""
    lines: dict[str, list[str]] = {}
    with TemporaryDirectory() as folder:
        path = Path(folder, "form.csv")
        for name, frame, written, told in chain.from_iterable(map(forms, sizes)):
            frame.assign(label="yes").to_csv(path, index=False, **written)
            told |= {key: written[key] for key in written.keys() & {"sep", "decimal", "encoding"}}
            ours = best_of(partial(mf.read_csv, path, "label"), runs=runs).seconds
            peer = best_of(partial(pd.read_csv, path, **told), runs=runs).seconds
            lines.setdefault(name, [name]).append(f"{duration(ours)} ({ours / peer:.1f}×)")
    return list(lines.values())


if __name__ == "__main__":
    options = command_line(__doc__, ["pandas"])
    print(machine("numpy", "pandas", "chardet"))
    header = ["rows", "read_csv", "pandas", "ours ÷ pandas", "file", "our peak memory"]
    print_table("CSV files", header, measured(int(1_000_000 * options.scale), options.runs))
    sizes = 150, 10_000, int(200_000 * options.scale)
    header = ["form", *(f"{size:,} rows" for size in sizes)]
    print_table("Forms of file (ours ÷ pandas)", header, by_form(sizes, options.runs))
