"""`grow_parts` at depth 8: its memory, its time beside `grow` and Spark, and its traffic.

python benchmarks/parts.py --only memory time spark traffic --scale 0.1

Rows are made up: 20 seeded floats and two classes. `spark` needs distributed, pyspark and Java.
"""

import os
import pickle
import resource
import sys
import tempfile
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from copy import copy
from functools import partial, reduce
from multiprocessing import get_context
from operator import add
from pathlib import Path
from time import perf_counter
from typing import Any
from unittest.mock import patch

import numpy as np
from timing import against, best_of, chosen, command_line, duration, machine, print_table

import melon_fp as mf
from melon_fp.folding.workers import Held

DEPTH, COLUMNS, PART_ROWS = 8, 20, 250_000
RECIPE = mf.CART(max_depth=DEPTH)
LOOPBACK = "127.0.0.1"


def made_up(seed: int, rows: int, columns: int = COLUMNS) -> tuple[Any, Any]:
    random = np.random.default_rng(seed)
    x = random.standard_normal((columns, rows)).T
    signal = x[:, 0] + x[:, 1] * x[:, 2] + np.sin(2 * x[:, 3]) - 0.5 * np.abs(x[:, 4])
    return x, (signal + 0.5 * random.standard_normal(rows) > 0).astype(np.int64)


def part(seed: int, rows: int, columns: int) -> mf.Table[int]:
    return mf.table(*made_up(seed, rows, columns), classes=[0, 1])


def sizes(rows: int, part_rows: int = PART_ROWS) -> list[int]:
    return [min(part_rows, rows - start) for start in range(0, rows, part_rows)]


def functions(
    rows: int, columns: int = COLUMNS, part_rows: int = PART_ROWS
) -> list[Callable[[], mf.Table[int]]]:
    return [partial(part, seed, size, columns) for seed, size in enumerate(sizes(rows, part_rows))]


def peak_and_time(rows: int) -> tuple[int, float]:
    start = perf_counter()
    mf.grow_parts(functions(rows), RECIPE)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak * (1 if sys.platform == "darwin" else 1024), perf_counter() - start


def in_a_new_process(rows: int) -> tuple[int, float]:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(peak_and_time, rows).result()


def memory(options: Namespace) -> None:
    def rows_of_results() -> Iterator[Sequence[str]]:
        in_a_new_process(PART_ROWS + 1)  # Compiling the kernels takes memory too, but only once.
        for rows in (int(size * options.scale) for size in (3_000_000, 30_000_000)):
            peak, seconds = in_a_new_process(rows)
            yield f"{rows:,}", f"{peak / 1e6:,.0f} MB", duration(seconds)

    header = "Rows", "Peak resident memory", "Time, with making the rows at each pass"
    print_table("Functions as parts, in one process", header, rows_of_results())


def time(options: Namespace) -> None:
    rows = int(2_000_000 * options.scale)
    tables = [make() for make in functions(rows)]
    whole = reduce(add, tables)
    mf.grow_parts([whole[:50_000]], RECIPE)
    # A table keeps its ranks, so each run gets a new one over the same arrays.
    fresh = partial(map, copy)
    at_once = best_of(lambda: mf.grow(*fresh([whole]), RECIPE), runs=options.runs)
    in_parts = best_of(lambda: mf.grow_parts([*fresh(tables)], RECIPE), runs=options.runs)
    row = f"{rows:,}", duration(at_once.seconds), duration(in_parts.seconds)
    ratio, is_same = in_parts.seconds / at_once.seconds, in_parts.result == at_once.result
    header = "Rows", "`grow`", "`grow_parts`", "Times as long", "Same tree"
    print_table("Tables as parts", header, [(*row, f"{ratio:.1f}", "yes" if is_same else "NO")])


def write_parquet(folder: Path, lengths: Sequence[int], first_seed: int = 0) -> None:
    import pyarrow as pa
    import pyarrow.parquet

    for seed, size in enumerate(lengths, first_seed):
        x, y = made_up(seed, size)
        frame = pa.table({f"x{at}": x[:, at] for at in range(COLUMNS)} | {"y": y})
        pyarrow.parquet.write_table(frame, folder / f"{seed:05}.parquet")


def on_dask(warm_up: Path, folder: Path, runs: int) -> tuple[float, float]:
    """Return the seconds from files to tree, and the accuracy on the rows of `warm_up`."""
    from distributed import Client, LocalCluster

    where = {"host": LOOPBACK, "dashboard_address": f"{LOOPBACK}:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **where) as two, Client(two) as client:

        def grow(source: Path) -> Any:
            return mf.grow_parts(mf.parts(source, "y", executor=client), RECIPE, executor=client)

        grow(warm_up)
        seconds, tree = best_of(partial(grow, folder), runs=runs, patience=120)
    return seconds, mf.accuracy(tree, mf.read_parquet(warm_up, "y"))


def on_spark(warm_up: Path, folder: Path, runs: int) -> tuple[float, float]:
    """Do as `on_dask` does, with MLlib's default of 32 bins."""
    os.environ["SPARK_LOCAL_IP"] = LOOPBACK
    from pyspark.ml.classification import DecisionTreeClassifier
    from pyspark.ml.feature import VectorAssembler
    from pyspark.sql import SparkSession

    settings = {
        "spark.driver.host": LOOPBACK,
        "spark.driver.bindAddress": LOOPBACK,
        "spark.driver.memory": "4g",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "ERROR",
    }
    with SparkSession.builder.master("local[2]").config(map=settings).getOrCreate() as session:
        vectors = VectorAssembler(inputCols=[f"x{at}" for at in range(COLUMNS)], outputCol="x")

        def read(source: Path) -> Any:
            return vectors.transform(session.read.parquet(str(source))).select("x", "y")

        learner = DecisionTreeClassifier(featuresCol="x", labelCol="y", maxDepth=DEPTH, seed=0)
        learner.fit(read(warm_up))
        seconds, tree = best_of(lambda: learner.fit(read(folder)), runs=runs, patience=120)
        scored = tree.transform(read(warm_up))
        return seconds, scored.where("prediction = y").count() / scored.count()


def spark(options: Namespace) -> None:
    rows = int(5_000_000 * options.scale)
    with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
        warm_up, folder = Path(first), Path(second)
        write_parquet(warm_up, [50_000] * 4, first_seed=10**6)
        write_parquet(folder, sizes(rows))
        ours, accuracy = on_dask(warm_up, folder, options.runs)
        results = [("melon_fp, two Dask workers", duration(ours), f"{accuracy:.4f}")]
        if "spark" in options.peers:
            theirs, accuracy = on_spark(warm_up, folder, options.runs)
            results.append(("Spark MLlib, `local[2]`", against(theirs, ours), f"{accuracy:.4f}"))
    title = f"{rows:,} rows from Parquet to a tree, on a warm cluster"
    print_table(title, ("Learner", "Time", "Accuracy on other rows"), results)


def folds_of(rows: int, columns: int, count: int) -> list[tuple[str, int, int, int]]:
    """Return each fold's label, and the bytes of its question, all its answers and their merge."""
    folds, fold = [], Held.fold

    def measured(held: Held[Any], ask: Any, merge: Any, doing: str) -> Any:
        sent = []

        def asked(loaded: object) -> object:
            sent.append(len(pickle.dumps(answer := ask(loaded))))
            return answer

        merged = fold(held, asked, merge, doing)
        folds.append((doing, len(pickle.dumps(ask)), sum(sent), len(pickle.dumps(merged))))
        return merged

    with patch.object(Held, "fold", measured):
        mf.grow_parts([make() for make in functions(rows, columns, -(-rows // count))], RECIPE)
    return folds


def traffic(options: Namespace) -> None:
    def megabytes(*counts: float) -> list[str]:
        return [f"{count / 1e6:,.2f}" for count in counts]

    shapes = [(1, 20, 8), (4, 20, 8), (1, 40, 8), (1, 20, 32), (4, 20, 32)]
    totals = []
    for millions, columns, count in shapes:
        folds = folds_of(rows := int(millions * 1e6 * options.scale), columns, count)
        _, questions, answers, merged = zip(*folds, strict=True)
        shape = f"{rows:,}", str(columns), str(count), str(len(folds))
        totals.append([*shape, *megabytes(sum(questions), sum(answers), sum(merged), max(merged))])
    header = "Questions, MB", "Answers of all parts, MB", "Merged answers, MB"
    print_table("Traffic", ("Rows", "Columns", "Parts", "Folds", *header, "Largest, MB"), totals)
    each = ([doing, *megabytes(*counts)] for doing, *counts in folds)
    print_table("Each fold of the last", ("Fold", *header), each)


if __name__ == "__main__":
    arguments = command_line(__doc__, ["spark"])
    print(machine("numpy", "numba", "pyarrow", "distributed", "pyspark"))
    cases = {case.__name__: case for case in (memory, time, spark, traffic)}
    for case in chosen(cases, arguments.only).values():
        case(arguments)
