"""Time growth and prediction beside scikit-learn, YDF and XGBoost, and print Markdown.

    python benchmarks/growth.py DATA_FOLDER
    python benchmarks/growth.py --only 'gini*' predict --peers sklearn

Cases: gini, gini-8, gini-1m-8; entropy, classes, weights and regression, each also with -8 and
-1m-8; tiny, small, bits, iris, adult, letter, segment; nodes, gaps, threads, predict, startup,
compile, memory.
"""

import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from learners import PEERS, Job, ours, scikit_learn
from sklearn.datasets import make_classification, make_regression
from timing import (
    against,
    best_of,
    chosen,
    command_line,
    duration,
    in_new_process,
    machine,
    print_table,
)

import melon_fp as mf

Row = list[str]


@lru_cache(maxsize=1)
def made_up(kind: str, n_rows: int, width: int = 20) -> Job:
    """Return rows of floats, half of them informative, with 5% of the labels flipped."""
    shape = {
        "n_samples": n_rows,
        "n_features": width,
        "n_informative": width // 2,
        "random_state": 0,
    }
    if kind == "regression":
        return Job(*make_regression(**shape, noise=10.0), criterion="squared_error")
    return Job(
        *make_classification(**shape, n_classes=10 if kind == "classes" else 2, flip_y=0.05),
        criterion="entropy" if kind == "entropy" else "gini",
        weights=np.random.default_rng(0).uniform(0.5, 2, n_rows) if kind == "weights" else None,
    )


def sparse_bits() -> Job:
    """Return 30,000 × 60 bits, 5% of them ones, labelled by a noisy weighted sum."""
    random = np.random.default_rng(0)
    rows = (random.random((30_000, 60)) < 0.05).astype(float)
    return Job(rows, rows @ random.normal(size=60) + random.normal(0, 0.5, len(rows)) > 0)


def scaled(options: Namespace, kind: str, n_rows: int, max_depth: int | None) -> Job:
    return made_up(kind, round(n_rows * options.scale))._replace(max_depth=max_depth)


def real(path: Path) -> Job:
    frame = pd.read_csv(path, keep_default_na=False, na_values=[""])
    return Job(frame.iloc[:, :-1], frame.iloc[:, -1])


def jobs(options: Namespace) -> dict[str, Callable[[], Job]]:
    sizes = {"": (100_000, None), "-8": (100_000, 8), "-1m-8": (1_000_000, 8)}
    synthetic = {
        kind + suffix: partial(scaled, options, kind, *size)
        for kind in ("gini", "entropy", "classes", "weights", "regression")
        for suffix, size in sizes.items()
    }
    names = ("iris", "adult", "letter", "segment") if options.data else ()
    files = {name: partial(real, options.data / "uci" / f"{name}.csv") for name in names}
    small = {"tiny": partial(made_up, "gini", 120, 5), "small": partial(made_up, "gini", 150)}
    return synthetic | small | {"bits": sparse_bits} | files


def growth(options: Namespace) -> Iterator[Row]:
    for name, make in chosen(jobs(options), options.only).items():
        job = make()
        grow, count_leaves = ours(job)
        seconds, tree = best_of(grow, runs=options.runs)
        row = [name, "{:,} × {}".format(*job.rows.shape), str(job.max_depth or "full")]
        row += [f"{duration(seconds)} ({count_leaves(tree):,})"]
        del tree
        for peer in options.peers:
            if contender := PEERS[peer](job):
                fit, count_leaves = contender
                theirs, model = best_of(fit, runs=options.runs)
                row.append(f"{against(theirs, seconds)} ({count_leaves(model):,})")
            else:
                row.append("–")
        yield row


def nodes(options: Namespace) -> Iterator[Row]:
    """A tree's nodes are made when one is first read, which growing and predicting do not do."""
    for kind in "gini", "regression":
        grow, _ = ours(job := scaled(options, kind, 100_000, None))
        name = f"Grow by {kind} on {len(job.rows):,} rows, and make every node"
        yield beside_sklearn(options, name, lambda g=grow: g().children, scikit_learn(job)[0])


def shared_gaps(options: Namespace) -> Iterator[Row]:
    def grow(recipe: mf.Recipe, n_rows: int) -> float:
        rows, labels, *_ = scaled(options, "gini", n_rows, None)
        rows = np.where(np.random.default_rng(0).random(rows.shape) < 0.3, np.nan, rows)
        work = partial(mf.grow, recipe=recipe, threads=1)
        return best_of(lambda: work(mf.table(rows, labels)), runs=options.runs).seconds

    for recipe in mf.C45(), mf.J48():
        few, many = grow(recipe, 5000), grow(recipe, 40_000)
        name = f"{recipe} on {40_000 * options.scale:,.0f} rows with 30% gaps"
        yield [name, duration(many), f"an eighth of the rows: {duration(few)}"]


def threads(options: Namespace) -> Iterator[Row]:
    job = scaled(options, "gini", 1_000_000, 8)
    one, two = (best_of(ours(job, n)[0], runs=options.runs) for n in (1, 2))
    assert one.result == two.result
    name = f"Grow on {len(job.rows):,} rows with two threads"
    yield [name, duration(two.seconds), "one thread: " + against(one.seconds, two.seconds)]


def beside_sklearn(options: Namespace, name: str, mine: Callable, theirs: Callable) -> Row:
    seconds = best_of(mine, runs=options.runs).seconds
    if "sklearn" not in options.peers:
        return [name, duration(seconds), "–"]
    peer = best_of(theirs, runs=options.runs).seconds
    return [name, duration(seconds), "sklearn: " + against(peer, seconds)]


def predict(options: Namespace) -> Iterator[Row]:
    everything = scaled(options, "gini", 1_000_000, None)
    rows, tenth = everything.rows, len(everything.rows) // 10
    for max_depth in None, 8:
        job = Job(rows[:tenth], everything.labels[:tenth], max_depth=max_depth)
        tree = ours(job)[0]()
        model = scikit_learn(job)[0]() if "sklearn" in options.peers else None
        for row in predictions(options, tree, model, rows):
            yield [f"{row[0]}, depth {max_depth or 'full'}", *row[1:]]


def predictions(options: Namespace, tree, model, rows: np.ndarray) -> Iterator[Row]:
    yield beside_sklearn(
        options,
        f"Predict {len(rows):,} rows from an array",
        lambda: mf.predict_many(tree, rows),
        lambda: model.predict(rows),
    )
    # Different rows, so that no one path stays in the processor's cache.
    some = rows[-1000:]
    matrices = [row[None] for row in some]
    for form, singles in ("tuples", list(map(tuple, some.tolist()))), ("arrays", list(some)):
        yield beside_sklearn(
            options,
            f"Predict {len(some):,} {form} one by one",
            lambda singles=singles: [mf.predict(tree, row) for row in singles],
            lambda: [model.predict(matrix) for matrix in matrices],
        )


OUR_FIRST_TREE = """
import melon_fp as mf
print(mf.to_text(mf.grow(mf.datasets.watermelon("2.0"), mf.ID3())))
"""

THEIR_FIRST_TREE = """
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier, export_text
rows = OneHotEncoder().fit_transform({rows!r})
print(export_text(DecisionTreeClassifier(criterion="entropy").fit(rows, {labels!r})))
"""


def with_nothing_compiled(script: str) -> str:
    with TemporaryDirectory() as cache:
        return in_new_process(script, NUMBA_CACHE_DIR=cache)


def startup(options: Namespace) -> Iterator[Row]:
    melons = mf.datasets.watermelon("2.0")
    rows = [tuple(row) for row in melons.rows]
    yield beside_sklearn(
        options,
        "New process: import, grow and print watermelon 2.0",
        partial(with_nothing_compiled, OUR_FIRST_TREE),
        partial(in_new_process, THEIR_FIRST_TREE.format(rows=rows, labels=list(melons.labels))),
    )
    first_fit = "import melon_fp as mf; mf.fit(mf.datasets.watermelon('3.0'))"
    seconds = best_of(partial(with_nothing_compiled, first_fit), runs=options.runs).seconds
    yield ["New process: import, and fit watermelon 3.0", duration(seconds), "–"]


FIRST_LARGE_JOB = """
import time, numpy as np, melon_fp as mf
rows = np.random.default_rng(0).normal(size=(50_000, 10))
def job():
    start = time.perf_counter()
    tree = mf.grow(mf.table(rows, rows.sum(axis=1) > 0), mf.CART(), threads=1)
    mf.predict_many(tree, rows)
    return time.perf_counter() - start
print(job() - job())
"""


def compile_time(options: Namespace) -> Iterator[Row]:
    with TemporaryDirectory() as cache:
        for name in "once per install (compiling)", "once per process (loading)":
            extra = float(in_new_process(FIRST_LARGE_JOB, NUMBA_CACHE_DIR=cache))
            yield [f"Extra time of the first large job, {name}", duration(extra), "–"]


# getrusage would report the parent's peak, which a new process inherits.
PEAK_MEMORY = """
import re, sys, numpy as np, melon_fp as mf
def status(field):
    return 1024 * int(re.search(field + r":\\s*(\\d+)", open("/proc/self/status").read())[1])
rows, labels = np.load(sys.argv[1]), np.load(sys.argv[2])
start = status("VmRSS")
mf.grow(mf.table(rows[:20_000], labels[:20_000]), mf.CART(), threads=1)
loaded = status("VmRSS")
mf.grow(mf.table(rows, labels), mf.CART(max_depth=int(sys.argv[3]) or None), threads=1)
print(status("VmHWM") - start, status("VmHWM") - loaded)
"""


def memory(options: Namespace) -> Iterator[Row]:
    if sys.platform != "linux":
        return
    job = scaled(options, "gini", 1_000_000, None)
    with TemporaryDirectory() as folder:
        paths = Path(folder, "rows.npy"), Path(folder, "labels.npy")
        np.save(paths[0], job.rows)
        np.save(paths[1], job.labels)
        for max_depth in 8, 0:
            peaks, size = in_new_process(PEAK_MEMORY, *paths, max_depth).split(), job.rows.nbytes
            for peak, numba in zip(map(int, peaks), ("included", "loaded before"), strict=True):
                yield [
                    f"Peak memory above the input, numba {numba}, depth {max_depth or 'full'}",
                    f"{peak / 1e6:.0f} MB",
                    f"{peak / size:.2f} times the input's {size / 1e6:.0f} MB",
                ]


OTHERS = {
    "nodes": nodes,
    "gaps": shared_gaps,
    "threads": threads,
    "predict": predict,
    "startup": startup,
    "compile": compile_time,
    "memory": memory,
}


def main() -> None:
    options = command_line(__doc__, PEERS)
    others = chosen(OTHERS, options.only).values()
    if not others and not chosen(jobs(options), options.only):
        sys.exit(f"No such case. Choose from: {', '.join([*jobs(options), *OTHERS])}")
    print(machine("numpy", "numba", "scikit-learn", "ydf", "xgboost-cpu"))
    mf.predict_many(ours(warm_up := made_up("gini", 20_000))[0](), warm_up.rows)
    print_table(
        "Growing on one thread: time, how many times ours, (leaves)",
        ["case", "size", "depth", "melon_fp", *options.peers],
        growth(options),
    )
    rows = (row for case in others for row in case(options))
    print_table("Other work", ["work", "melon_fp", "compared with"], rows)


if __name__ == "__main__":
    main()
