"""Awkward shapes of data beside scikit-learn, on one thread, from the array to the result.

    python benchmarks/shapes.py --rows 150,10000 --jobs grow,predict,forest --only 'gaps*' wide

Trees are grown in full, but to depth 8 from a million rows. scikit-learn reads categories as their
codes, which is its quickest way, and has only its own policy for gaps.
"""

import warnings
from argparse import Namespace
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier
from timing import against, best_of, chosen, command_line, duration, machine, print_table

import melon_fp as mf

MOST_CELLS = 30_000_000
TREES = 20


class Shape(NamedTuple):
    """Rows and labels, with what only our side is told about them."""

    x: np.ndarray
    y: np.ndarray
    categorical: tuple[str, ...] = ()
    missing: str = "learn"


def plain(rows: int, width: int = 20, classes: int = 2) -> Shape:
    """Return normal numbers, with classes that are bands of a noisy function of five of them."""
    x = np.random.default_rng(0).normal(size=(rows, width))
    return Shape(x, labels_for(x, classes))


def labels_for(x: np.ndarray, classes: int = 2) -> np.ndarray:
    noise = np.random.default_rng(1).normal(0, 0.5, len(x))
    score = x[:, 0] + x[:, 1] * x[:, 2] - np.abs(x[:, 3]) + x[:, 4] / 2 + noise
    return score.argsort().argsort() * classes // len(x)


def many_categories(rows: int) -> Shape:
    x, random = plain(rows).x, np.random.default_rng(2)
    codes = random.integers(min(5000, rows // 2), size=(rows, 2))
    x[:, :2] = random.normal(size=5000)[codes]
    y = labels_for(x)
    x[:, :2] = codes
    return Shape(x, y, categorical=("x0", "x1"))


def with_gaps(rows: int, missing: str) -> Shape:
    x, y, *_ = plain(rows)
    x[np.random.default_rng(2).random(x.shape) < 0.3] = np.nan
    return Shape(x, y, missing=missing)


def constant_columns(rows: int) -> Shape:
    x, y, *_ = plain(rows, 30)
    x[:, 5:] = 1.5
    return Shape(x, y)


def nearly_constant(rows: int) -> Shape:
    x = plain(rows, 30).x
    x[np.random.default_rng(2).random(x.shape) < 0.98] = 0
    return Shape(x, labels_for(5 * x))


def sorted_rows(rows: int) -> Shape:
    x, y, *_ = plain(rows)
    order = np.lexsort((x[:, 0], y))
    return Shape(x[order], y[order])


def duplicates(rows: int) -> Shape:
    x = plain(max(10, rows // 100)).x
    x = x[np.random.default_rng(2).integers(len(x), size=rows)]
    return Shape(x, labels_for(x))


SHAPES: dict[str, Callable[[int], Shape]] = {
    "plain": plain,
    "wide": partial(plain, width=2000),
    "classes": partial(plain, classes=100),
    "categories": many_categories,
    "gaps-learn": partial(with_gaps, missing="learn"),
    "gaps-share": partial(with_gaps, missing="share"),
    "constant": constant_columns,
    "nearly-constant": nearly_constant,
    "sorted": sorted_rows,
    "duplicates": duplicates,
}


def contests(shape: Shape) -> dict[str, tuple[Callable, Callable]]:
    """Return our side and scikit-learn's of each job. Predicting uses the trees grown before."""
    x, y, depth = shape.x, shape.y, 8 if len(shape.x) >= 1_000_000 else None
    recipe = mf.CART(missing=shape.missing, max_depth=depth)
    table = partial(mf.table, x, y, categorical=shape.categorical, classes=range(y.max() + 1))
    peer, grown = DecisionTreeClassifier(max_depth=depth, random_state=0), {}

    def grow() -> None:
        grown["tree"] = mf.grow(table(), recipe, threads=1)

    return {
        "grow": (grow, partial(peer.fit, x, y)),
        "predict": (lambda: mf.predict_many(grown["tree"], x), partial(peer.predict, x)),
        "forest": (
            lambda: mf.random_forest(table(), recipe, trees=TREES, threads=1),
            partial(RandomForestClassifier(TREES, max_depth=depth, random_state=0).fit, x, y),
        ),
    }


def results(options: Namespace, rows: int) -> Iterator[list[str]]:
    timed = partial(best_of, runs=options.runs, patience=3)
    for name, make in chosen(SHAPES, options.only).items():
        if make(150).x.shape[1] * rows > MOST_CELLS:
            continue
        jobs, cells = contests(make(rows)), []
        for job in options.jobs.split(","):
            seconds = timed(jobs[job][0]).seconds
            peer = against(timed(jobs[job][1]).seconds, seconds) if options.peers else "–"
            cells += [duration(seconds), peer]
        yield [name, *cells]


def main() -> None:
    options = command_line(__doc__, ["sklearn"], rows="150,10000,1000000", jobs="grow,predict")
    warnings.filterwarnings("ignore", "The number of unique classes")
    print(machine("numpy", "numba", "scikit-learn"))
    for shape in many_categories(5000), with_gaps(5000, "share"):  # Loads the compiled kernels.
        for ours, _ in contests(shape).values():
            ours()
    header = [title for job in options.jobs.split(",") for title in (job, "scikit-learn")]
    for rows in map(int, options.rows.split(",")):
        print_table(f"{rows:,} rows", ["shape", *header], results(options, rows))


if __name__ == "__main__":
    main()
