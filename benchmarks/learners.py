"""Our grower and its peers behind one interface, with the same limits and one thread each.

Each entry takes a job and returns the work to time and a way to count its result's leaves,
or None if the learner cannot do that job.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import melon_fp as mf


class Job(NamedTuple):
    """Data as a user holds it, and the tree that is wanted."""

    rows: Any
    labels: Any
    criterion: str = "gini"
    max_depth: int | None = None
    weights: Any = None

    @property
    def is_regression(self) -> bool:
        return self.criterion == "squared_error"


Contender = tuple[Callable[[], Any], Callable[[Any], int]]


def ours(job: Job, threads: int = 1) -> Contender:
    """From the array or frame to the tree: building the table and sorting are timed too."""
    task = "regression" if job.is_regression else "classification"
    recipe = mf.CART(
        criterion="gini" if job.is_regression else job.criterion, max_depth=job.max_depth
    )

    def grow() -> Any:
        table = mf.table(job.rows, job.labels, weights=job.weights, task=task)
        return mf.grow(table, recipe, threads=threads)

    return grow, lambda tree: len(mf.leaves(tree))


def scikit_learn(job: Job) -> Contender:
    """Categories are one-hot encoded beforehand, off the clock."""
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

    rows = job.rows
    if isinstance(rows, pd.DataFrame):
        rows = pd.get_dummies(rows).to_numpy(np.float32)
    kind = DecisionTreeRegressor if job.is_regression else DecisionTreeClassifier

    def fit() -> Any:
        learner = kind(criterion=job.criterion, max_depth=job.max_depth, random_state=0)
        return learner.fit(rows, job.labels, sample_weight=job.weights)

    return fit, lambda model: model.get_n_leaves()


def yggdrasil(job: Job, sorting: str) -> Contender:
    """Unpruned CART. It always scores classes by entropy, and counts the root as depth 1."""
    import ydf

    ydf.verbose(0)
    frame = pd.DataFrame(job.rows).rename(columns=str).assign(label=job.labels)
    if job.weights is not None:
        frame = frame.assign(weight=job.weights)

    def train() -> Any:
        return ydf.CartLearner(
            label="label",
            task=ydf.Task.REGRESSION if job.is_regression else ydf.Task.CLASSIFICATION,
            weights=None if job.weights is None else "weight",
            max_depth=-1 if job.max_depth is None else job.max_depth + 1,
            min_examples=1,
            min_vocab_frequency=1,
            validation_ratio=0.0,
            sorting_strategy=sorting,
            num_threads=1,
        ).train(frame)

    return train, lambda model: (model.num_nodes() + 1) // 2


def exact_xgboost(job: Job) -> Contender | None:
    """One unregularised round of squared error, which on two classes ranks splits as Gini does."""
    import xgboost

    two_class_gini = job.criterion == "gini" and len(np.unique(job.labels)) == 2
    if not isinstance(job.rows, np.ndarray) or not (two_class_gini or job.is_regression):
        return None
    settings = {
        "tree_method": "exact",
        "max_depth": job.max_depth or 1000,  # The exact method has no "unlimited".
        "lambda": 0,
        "min_child_weight": 0,
        "eta": 1,
        "base_score": 0.5,
        "nthread": 1,
    }

    def train() -> Any:
        matrix = xgboost.DMatrix(job.rows, job.labels, weight=job.weights, nthread=1)
        return xgboost.train(settings, matrix, num_boost_round=1)

    return train, lambda model: model.get_dump()[0].count("leaf=")


PEERS: dict[str, Callable[[Job], Contender | None]] = {
    "sklearn": scikit_learn,
    "ydf": partial(yggdrasil, sorting="IN_NODE"),
    "ydf-presort": partial(yggdrasil, sorting="PRESORT"),
    "xgboost": exact_xgboost,
}
