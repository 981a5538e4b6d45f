"""What the benchmarks share: a clock, fresh processes, Markdown tables and a command line."""

import argparse
import gc
import os
import platform
import subprocess
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from fnmatch import fnmatch
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from time import perf_counter
from typing import Generic, NamedTuple, TypeVar

T = TypeVar("T")


class Timed(NamedTuple, Generic[T]):
    """The least time that some work took, and what it returned."""

    seconds: float
    result: T


def best_of(work: Callable[[], T], *, runs: int = 3, patience: float = 20.0) -> Timed[T]:
    """Time `work` `runs` times, or more if it is brief, or fewer once `patience` seconds are gone.

    The collector stays on, as it is for users. Freeing the previous result is not timed.
    """
    times: list[float] = []
    gc.collect()
    while True:
        start = perf_counter()
        result = work()
        times.append(perf_counter() - start)
        if sum(times) > patience or (len(times) >= runs and sum(times) > 0.1 * runs):
            return Timed(min(times), result)
        del result


def in_new_process(script: str, *arguments: object, **environment: str) -> str:
    """Run a script in a fresh interpreter, and return what it printed."""
    return subprocess.run(
        [sys.executable, "-c", script, *map(str, arguments)],
        env=os.environ | {"PYTHONUTF8": "1"} | environment,
        stdout=subprocess.PIPE,
        encoding="utf-8",
        check=True,
    ).stdout


def duration(seconds: float) -> str:
    """Write a time to three figures, in the unit that suits it."""
    for unit, size in ("µs", 1e-6), ("ms", 1e-3):
        if seconds < 999.5 * size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds:.3g} s"


def against(peer: float, ours: float) -> str:
    """Write a peer's time, and how many times ours it is."""
    return f"{duration(peer)}, **{peer / ours:.1f}×**"


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Print a Markdown table as its rows arrive, or nothing if none does."""
    for position, row in enumerate(rows):
        if position == 0:
            print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
        print(f"| {' | '.join(row)} |", flush=True)


def machine(*packages: str) -> str:
    """Describe the hardware, and the versions of those packages that are installed."""
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    models = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    parts = [next(models, platform.machine()), f"{os.cpu_count()} cores", platform.system()]
    parts.append(f"Python {platform.python_version()}")
    for package in packages:
        try:
            parts.append(f"{package} {version(package)}")
        except PackageNotFoundError:
            continue
    return ", ".join(parts)


def command_line(description: str | None, peers: Iterable[str], **more: str) -> argparse.Namespace:
    """Parse the options that every benchmark takes, and `more` of its own with their defaults."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("data", nargs="?", type=Path, help="the folder that holds uci/ and field/, if any")
    add("--only", nargs="+", default=["*"], metavar="CASE", help="names or patterns: 'gini*'")
    add("--peers", nargs="*", default=list(peers), choices=list(peers), help="bare: no peers")
    add("--runs", type=int, default=3, help="take the best of this many")
    add("--scale", type=float, default=1.0, help="multiply the rows of made-up data")
    for name, default in more.items():
        add(f"--{name}", default=default)
    return parser.parse_args()


def chosen(cases: Mapping[str, T], patterns: Sequence[str]) -> dict[str, T]:
    """Return the cases whose names match a pattern."""
    return {name: case for name, case in cases.items() if any(fnmatch(name, p) for p in patterns)}
