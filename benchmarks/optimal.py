"""`optimal_tree` on one thread beside ConTree and STreeD, and its accuracy on new rows.

python benchmarks/optimal.py DATA --only numbers categories accuracy --depths 2,3,4

Times run from arrays or a frame to the tree. STreeD gets a column for each category, so it cannot
group them, and may find more errors.
"""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from functools import partial
from statistics import geometric_mean
from typing import Any

import numpy as np
import pandas as pd
from accuracy import datasets
from sklearn.datasets import load_breast_cancer, load_digits, load_wine, make_classification
from timing import against, best_of, chosen, command_line, duration, machine, print_table

import melon_fp as mf

NUMBERS = "diabetes", "vehicle", "segment", "letter", "glass", "iris"
CATEGORIES = "tic-tac-toe", "car", "vote", "kr-vs-kp", "mushroom"


def numeric_sets(options: Namespace) -> Iterator[tuple[str, Any, Any]]:
    for data in datasets(options, "classification"):
        if data.name in NUMBERS:
            yield data.name, data.frame.to_numpy(float), pd.factorize(data.labels)[0]
    for load in load_wine, load_breast_cancer, load_digits:
        yield load.__name__.removeprefix("load_"), *load(return_X_y=True)
    x, y = make_classification(5000, 8, n_informative=5, flip_y=0.1, random_state=0)
    yield "made up", x.round(4), y


def ours(x: Any, y: Any, depth: int, seconds: float) -> str:
    found = mf.optimal_tree(mf.table(x, y), max_depth=depth, time_limit=seconds, threads=1)
    return f"{found.loss:.0f}" + "?" * (not found.is_optimal)


def compared(options: Namespace, title: str, sets: Sequence[Any], peer: Any, encode: Any) -> None:
    seconds, timed = float(options.limit), partial(best_of, runs=options.runs, patience=3)
    for depth in map(int, options.depths.split(",")):
        rows, ratios = [], []
        for name, x, y in sets:
            ours(x, y, min(depth, 3), seconds)  # The first call may compile.
            own, theirs = (
                timed(partial(ours, x, y, depth, seconds)),
                timed(partial(peer(depth, seconds).fit, cells := encode(x), y)),
            )
            ratios.append(theirs.seconds / own.seconds)
            errors = f"{own.result} / {(theirs.result.predict(cells) != y).sum()}"
            rows.append((name, errors, duration(own.seconds), against(theirs.seconds, own.seconds)))
        rows.append(("geometric mean", "", "", f"**{geometric_mean(ratios):.1f}×**"))
        print_table(f"Depth {depth}", ("Set", "Errors, ours / theirs", "melon_fp", title), rows)


def numbers(options: Namespace) -> None:
    from pycontree import ConTree

    def peer(depth: int, seconds: float) -> Any:
        return ConTree(max_depth=depth, time_limit=seconds)

    compared(options, "ConTree", list(numeric_sets(options)), peer, np.asarray)


def categories(options: Namespace) -> None:
    from pystreed import STreeDClassifier

    def peer(depth: int, seconds: float) -> Any:
        return STreeDClassifier(max_depth=depth, time_limit=seconds)

    wanted = (data for data in datasets(options, "classification") if data.name in CATEGORIES)
    sets = [(data.name, data.frame, pd.factorize(data.labels)[0]) for data in wanted]
    compared(options, "STreeD", sets, peer, lambda x: pd.get_dummies(x.fillna("?")).to_numpy(int))


def accuracy(options: Namespace) -> None:
    learners = [
        lambda table: mf.optimal_tree(table, max_depth=3, time_limit=10).tree,
        partial(mf.fit, max_depth=3),
        partial(mf.grow, recipe=mf.CART(max_depth=3)),
    ]
    scores = {
        data.name: [100 * data.scores(learner, mf.accuracy)[:, 0].mean() for learner in learners]
        for data in datasets(options, "classification")
        if data.name not in ("adult", "splice")
    }
    scores["mean"] = np.mean(list(scores.values()), axis=0)
    rows = ([name, *(f"{score:.1f}" for score in row)] for name, row in scores.items())
    print_table("Accuracy on new rows, depth 3", ("Set", "`optimal_tree`", "`fit`", "CART"), rows)


if __name__ == "__main__":
    arguments = command_line(__doc__, [], depths="2,3", limit="60", folds="")
    print(machine("numba", "pycontree", "pystreed"))
    for case in chosen(
        {c.__name__: c for c in (numbers, categories, accuracy)}, arguments.only
    ).values():
        case(arguments)
