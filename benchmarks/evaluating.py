"""Metrics, folds, cross-validation and tuning beside scikit-learn, on the shapes of shapes.py.

    taskset -c 0 python benchmarks/evaluating.py --rows 150,10000 --only plain --jobs 'tune*'

Metrics and folds start from a table or from arrays, and a metric includes predicting. The other
jobs include building the table, and use the same five folds. From a million rows, trees stop
at depth 8.
"""

import warnings
from argparse import Namespace
from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial

import numpy as np
from shapes import MOST_CELLS, SHAPES, Shape, with_gaps
from sklearn import metrics
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    StratifiedKFold,
    TimeSeriesSplit,
    cross_val_score,
    train_test_split,
)
from sklearn.tree import DecisionTreeClassifier
from timing import against, best_of, chosen, command_line, duration, machine, print_table

import melon_fp as mf

GRID = {"max_depth": [3, 8], "min_samples_leaf": [1, 20]}
LEARNING = "cross_validate", "tune", "fit", "search"

Contests = Mapping[str, tuple[Callable, Callable]]


def contests(shape: Shape) -> Contests:
    x, y, depth = shape.x, shape.y, 8 if len(shape.x) >= 1_000_000 else None
    recipe = mf.CART(missing=shape.missing, max_depth=depth)
    table = partial(mf.table, x, y, categorical=shape.categorical, classes=range(y.max() + 1))
    peer = partial(DecisionTreeClassifier, max_depth=depth, random_state=0)
    order = np.random.default_rng(0).permutation(len(y))
    folds = [(np.flatnonzero(order % 5 != k), np.flatnonzero(order % 5 == k)) for k in range(5)]
    # Metrics are of trees grown on at most 2,000 rows.
    made = cache(table)
    ours = cache(lambda: mf.grow(made().take(order[:2000]), recipe))
    theirs = cache(lambda: peer().fit(x[order[:2000]], y[order[:2000]]))

    def peer_auc() -> float:
        chances = theirs().predict_proba(x)
        return metrics.roc_auc_score(
            y, chances if y.max() > 1 else chances[:, 1], multi_class="ovr"
        )

    def peer_pruning() -> GridSearchCV:
        alphas = np.quantile(peer().cost_complexity_pruning_path(x, y).ccp_alphas, [0.5, 0.9, 0.99])
        return GridSearchCV(peer(), {"ccp_alpha": alphas}, cv=folds).fit(x, y)

    return {
        "confusion_matrix": (
            lambda: mf.confusion_matrix(ours(), made()),
            lambda: metrics.confusion_matrix(y, theirs().predict(x)),
        ),
        "f1": (
            lambda: mf.f1(ours(), made(), average="macro"),
            lambda: metrics.f1_score(y, theirs().predict(x), average="macro"),
        ),
        "auc": (lambda: mf.auc(ours(), made()), peer_auc),
        "log_loss": (
            lambda: mf.log_loss(ours(), made()),
            lambda: metrics.log_loss(y, theirs().predict_proba(x)),
        ),
        "hold_out": (
            lambda: mf.hold_out(made()),
            lambda: train_test_split(x, y, test_size=1 / 3, stratify=y, random_state=0),
        ),
        "k_folds": (
            lambda: mf.k_folds(made(), 5),
            lambda: list(StratifiedKFold(5, shuffle=True, random_state=0).split(x, y)),
        ),
        "k_folds-groups": (
            lambda: mf.k_folds(made(), 5, groups=order // 3),
            lambda: list(GroupKFold(5).split(x, y, order // 3)),
        ),
        "time_folds": (
            lambda: mf.time_folds(order),
            lambda: [order.argsort(), *TimeSeriesSplit().split(x)],
        ),
        "cross_validate": (
            lambda: mf.cross_validate(recipe, table(), folds=folds),
            lambda: cross_val_score(peer(), x, y, cv=folds),
        ),
        "tune": (
            lambda: mf.tune(table(), recipe, GRID, folds=folds),
            lambda: GridSearchCV(peer(), GRID, cv=folds).fit(x, y),
        ),
        "tune_pruning": (lambda: mf.tune_pruning(table(), recipe, folds=folds), peer_pruning),
    }


def report(description: str | None, contests: Callable[[Shape], Contests]) -> None:
    """Print, for each number of rows, the times of the chosen jobs on the chosen shapes."""
    options = command_line(description, ["sklearn"], rows="150,10000", jobs="*")
    warnings.simplefilter("ignore", UserWarning)
    print(machine("numpy", "numba", "scikit-learn"))
    for ours, _ in chosen(contests(with_gaps(3000, "share")), options.jobs.split(",")).values():
        ours()  # Loads the compiled kernels.
    for rows in map(int, options.rows.split(",")):
        header = ["shape", "job", "melon_fp", "scikit-learn"]
        print_table(f"{rows:,} rows", header, _results(options, rows, contests))


def _results(
    options: Namespace, rows: int, contests: Callable[[Shape], Contests]
) -> Iterator[list[str]]:
    def timed(job: str, work: Callable) -> float:
        if not job.startswith(LEARNING):
            work()  # Makes the table and the model that it caches.
        return best_of(work, runs=options.runs, patience=3).seconds

    for name, make in chosen(SHAPES, options.only).items():
        if make(150).x.shape[1] * rows > MOST_CELLS:
            continue
        for job, (ours, theirs) in chosen(contests(make(rows)), options.jobs.split(",")).items():
            seconds = timed(job, ours)
            try:
                peer = against(timed(job, theirs), seconds) if options.peers else "–"
            except ValueError:  # It wants more rows of each class.
                peer = "refused"
            yield [name, job, duration(seconds), peer]


if __name__ == "__main__":
    report(__doc__, contests)
