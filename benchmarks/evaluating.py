"""Time cross-validation and tuning beside scikit-learn, on the same five folds.

Run it under `taskset -c 0` to hold both to one core.
Cases: small (150 × 4), medium (2,000 × 20), large (10,000 × 20).
"""

from argparse import Namespace
from collections.abc import Iterator

import numpy as np
from sklearn.datasets import make_classification
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.tree import DecisionTreeClassifier
from timing import against, best_of, chosen, command_line, duration, machine, print_table

import melon_fp as mf

SHAPES = {"small": (150, 4), "medium": (2_000, 20), "large": (10_000, 20)}
GRID = {"max_depth": [3, 8], "min_samples_leaf": [1, 20]}


def timings(options: Namespace, height: int, width: int) -> Iterator[list[str]]:
    height = round(height * options.scale)
    x, y = make_classification(height, width, n_informative=width // 2, flip_y=0.1, random_state=0)
    folds = [tuple(map(np.array, fold)) for fold in mf.k_folds(mf.table(x, y), 5)]
    peer = DecisionTreeClassifier(random_state=0)

    def peer_pruning() -> GridSearchCV:
        alphas = np.quantile(peer.cost_complexity_pruning_path(x, y).ccp_alphas, [0.5, 0.9, 0.99])
        return GridSearchCV(peer, {"ccp_alpha": alphas}, cv=folds).fit(x, y)

    work = {
        "`cross_validate`": (
            lambda: mf.cross_validate(mf.CART(), mf.table(x, y), folds=folds),
            lambda: cross_val_score(peer, x, y, cv=folds),
        ),
        "`tune`, 4 recipes": (
            lambda: mf.tune(mf.table(x, y), mf.CART(), GRID, folds=folds),
            lambda: GridSearchCV(peer, GRID, cv=folds).fit(x, y),
        ),
        "`tune_pruning`, every alpha against 3": (
            lambda: mf.tune_pruning(mf.table(x, y), folds=folds),
            peer_pruning,
        ),
    }
    for name, (ours, theirs) in work.items():
        seconds, compared = best_of(ours, runs=options.runs).seconds, "–"
        if "sklearn" in options.peers:
            compared = against(best_of(theirs, runs=options.runs).seconds, seconds)
        yield [f"{height:,} × {width}", name, duration(seconds), compared]


def main() -> None:
    options = command_line(__doc__, ["sklearn"])
    print(machine("numpy", "numba", "scikit-learn"))
    mf.tune_pruning(mf.table(*make_classification(2_000, random_state=0)))  # Loads the kernels.
    shapes = chosen(SHAPES, options.only).values()
    rows = (row for shape in shapes for row in timings(options, *shape))
    print_table("Five folds", ["table", "work", "melon_fp", "scikit-learn"], rows)


if __name__ == "__main__":
    main()
