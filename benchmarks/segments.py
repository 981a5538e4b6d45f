"""Time predictions as arrays against scikit-learn's, and `segments` against predicting."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from sklearn.tree import DecisionTreeClassifier
from timing import against, best_of, command_line, duration, machine, print_table

import melon_fp as mf
from melon_fp.sklearn import from_sklearn

OPTIONS = command_line(__doc__, [])


def seconds(work: Callable[..., object], *arguments: object) -> float:
    return best_of(partial(work, *arguments), runs=OPTIONS.runs).seconds


def made_up(count: int, gaps: float = 0.0) -> tuple[np.ndarray, np.ndarray]:
    random = np.random.default_rng(0)
    rows = random.random((count, 20))
    labels = (rows[:, :5].sum(axis=1) + random.normal(0, 0.4, count) > 2.5).astype(int)
    return np.where(random.random(rows.shape) < gaps, np.nan, rows), labels


def arrays() -> Iterator[list[str]]:
    rows, labels = made_up(int(1_000_000 * OPTIONS.scale))
    for depth in 3, 8, None:
        peer = DecisionTreeClassifier(max_depth=depth, random_state=0)
        tree = from_sklearn(peer.fit(rows[:100_000], labels[:100_000]))
        for given in rows, rows.astype(np.float32):
            line = [f"depth {mf.depth(tree)}, {given.dtype}"]
            jobs = (mf.predict_array, peer.predict), (mf.predict_proba_array, peer.predict_proba)
            for ours, theirs in jobs:
                assert np.allclose(ours(tree, given), theirs(given))
                own = seconds(ours, tree, given)
                line += [duration(own), against(seconds(theirs, given), own)]
            yield line


def segments() -> Iterator[list[str]]:
    def read(tree: mf.Tree[object], table: mf.Table[object]) -> object:
        found = mf.segments(tree, table)
        return tuple(found), found.auc, found.ks, found.calibration

    for count in 100, 10_000, int(1_000_000 * OPTIONS.scale):
        for recipe, gaps in (
            (mf.CART(max_depth=4), 0),
            (mf.CART(max_depth=8), 0),
            (mf.C45(max_depth=4), 0.05),
        ):
            table = mf.table(*made_up(count, gaps))
            tree = mf.grow(table, recipe)
            base = seconds(mf.predict_many, tree, table)
            times = seconds(mf.segments, tree, table), seconds(read, tree, table)
            case = f"{count:,} rows, {len(mf.leaves(tree))} leaves, {gaps:.0%} gaps"
            yield [case, duration(base), *(f"{duration(t)}, {t / base:.1f}×" for t in times)]


if __name__ == "__main__":
    print(machine("numpy", "numba", "scikit-learn"))
    header = ["Case", "`predict_many`", "`segments`", "and reading every figure"]
    print_table("Segments, in multiples of predicting", header, segments())
    header = ["Case", "`predict_array`", "scikit-learn", "`predict_proba_array`", "scikit-learn"]
    print_table("Arrays", header, arrays())
