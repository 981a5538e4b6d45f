"""Forests and boosting beside scikit-learn's and LightGBM's, on one thread.

Cases: forest, adaboost, adaboost-peer, gradient (accuracy on the suite's fixed folds), and time.
`--trees` is the number of trees or rounds on both sides of a timing.
"""

import warnings
from argparse import Namespace
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from accuracy import Dataset, datasets
from sklearn import ensemble
from sklearn.datasets import make_classification
from threadpoolctl import threadpool_limits
from timing import against, best_of, chosen, command_line, duration, machine, print_table

import melon_fp as mf


def ours(learner: Callable, data: Dataset) -> Iterator[float]:
    for train, test in data.folds:
        yield mf.accuracy(learner(data.table.take(train), threads=1), data.table.take(test))


def peer_adaboost(data: Dataset) -> Iterator[float]:
    x, y = filled(data.one_hot()), np.unique(data.labels, return_inverse=True)[1]
    for train, test in data.folds:
        peer = ensemble.AdaBoostClassifier(random_state=0)
        yield peer.fit(x[train], y[train]).score(x[test], y[test])


def filled(x: np.ndarray) -> np.ndarray:
    """Put medians in the gaps, which scikit-learn's boosting refuses."""
    x = x[:, ~np.isnan(x).all(axis=0)]
    return np.where(np.isnan(x), np.nanmedian(x, axis=0), x)


def suite(title: str, scores: Callable, options: Namespace) -> None:
    def rows() -> Iterator[list[str]]:
        means = []
        for data in datasets(options, "classification"):
            means.append(100 * np.mean(list(scores(data))))
            yield [data.name, f"{means[-1]:.2f}"]
        yield ["**mean**", f"**{np.mean(means):.2f}**"]

    print_table(title, ["set", "accuracy in %"], rows() if options.data else [])


def timings(name: str, x: np.ndarray, y: np.ndarray, cells: object, options: Namespace) -> Iterator:
    """Our side gets `cells`, and its time includes making and sorting the table."""
    from lightgbm import LGBMClassifier

    count, timed = int(options.trees), partial(best_of, runs=options.runs, patience=5)
    steps = {"n_estimators": count, "max_depth": 6, "learning_rate": 0.1}
    recipe = mf.CART(max_depth=6, min_samples_leaf=20)
    boost = partial(mf.gradient_boost, recipe=recipe, rounds=count, learning_rate=0.1, l2=0)
    contests = {
        "random_forest": (
            partial(mf.random_forest, trees=count),
            ensemble.RandomForestClassifier(count),
        ),
        "adaboost": (
            partial(mf.adaboost, rounds=count),
            ensemble.AdaBoostClassifier(n_estimators=count),
        ),
        "gradient_boost": (
            boost,
            ensemble.HistGradientBoostingClassifier(
                max_iter=count, max_depth=6, max_leaf_nodes=None, early_stopping=False
            ),
            LGBMClassifier(**steps, num_leaves=64, n_jobs=1, verbose=-1),
        ),
    }
    for title, (learn, *peers) in chosen(contests, options.jobs.split(",")).items():
        learn(mf.table(cells[:5000], y[:5000]), threads=1)  # Loads the compiled kernels.
        seconds, model = timed(lambda learn=learn: learn(mf.table(cells, y), threads=1))
        theirs = [against(timed(partial(peer.fit, x, y)).seconds, seconds) for peer in peers]
        yield [name, f"`{title}`", duration(seconds), *theirs, ""][:5]
        if isinstance(model, mf.GradientBoost):
            half = len(y) // 2
            own = mf.predict_array(
                learn(mf.table(cells[:half], y[:half])), cells[half:], unseen="allow"
            )
            said = own, *(peer.fit(x[:half], y[:half]).predict(x[half:]) for peer in peers)
            yield [
                name,
                "its accuracy on a held-out half",
                *(f"{np.mean(s == y[half:]):.4f}" for s in said),
            ]
        if isinstance(model, mf.Forest):
            scoring = ensemble.RandomForestClassifier(count, oob_score=True)
            peer = against(timed(partial(scoring.fit, x, y)).seconds, seconds)
            yield [name, "the same, beside `oob_score=True`", duration(seconds), peer, ""]
            seconds = timed(partial(mf.predict_many, model, cells)).seconds
            peer = timed(partial(peers[0].predict, x)).seconds
            yield [name, "its `predict_many`", duration(seconds), against(peer, seconds), ""]


def time(options: Namespace) -> None:
    def rows() -> Iterator[list[str]]:
        for data in datasets(options, "classification") if options.data else ():
            if data.name == "adult":
                y = np.unique(data.labels, return_inverse=True)[1]
                yield from timings("adult", filled(data.one_hot()), y, data.frame, options)
        x, y = make_classification(int(1e5 * options.scale), 20, n_informative=10, random_state=0)
        yield from timings(f"{len(x):,} × 20", x, y, x, options)

    header = ["data", "job", "melon_fp", "scikit-learn", "LightGBM"]
    print_table(f"Time with {options.trees} trees", header, rows())


def main() -> None:
    options = command_line(__doc__, (), folds="", trees="100", jobs="*")
    warnings.filterwarnings("ignore", "Some inputs do not have OOB scores")
    print(machine("numpy", "numba", "scikit-learn", "lightgbm"))
    cases = {
        "forest": partial(suite, "random_forest", partial(ours, mf.random_forest)),
        "adaboost": partial(suite, "adaboost", partial(ours, mf.adaboost)),
        "adaboost-peer": partial(suite, "scikit-learn's AdaBoost", peer_adaboost),
        "gradient": partial(suite, "gradient_boost", partial(ours, mf.gradient_boost)),
        "time": time,
    }
    with threadpool_limits(1):
        for case in chosen(cases, options.only).values():
            case(options)


if __name__ == "__main__":
    main()
