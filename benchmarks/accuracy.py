"""Cross-validate `fit` on the suite's fixed folds, beside the peers' recorded scores.

Cases: suite, regression, budget (8 leaves), rare (95:5 classes), categories (many of them), time,
shapes (time on awkward tables; `--rows 150,1000000`).
`--folds a` deals other folds.
"""

import hashlib
import json
from argparse import Namespace
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from shapes import MOST_CELLS, SHAPES
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_classification
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from timing import against, best_of, chosen, command_line, duration, machine, print_table

import melon_fp as mf

PEERS = ["c50", "sklearn-ccp", "j48"]


class Dataset:
    """One of the suite's sets, with its ten folds."""

    def __init__(self, folder: Path, name: str, about: dict, salt: str) -> None:
        texts = dict.fromkeys([*about["categorical"], about["target"]], str)
        path = folder / f"{name}.csv"
        self.frame = pd.read_csv(path, keep_default_na=False, na_values=[""], dtype=texts)
        self.name, self.labels = name, self.frame.pop(about["target"]).to_numpy(object)
        classifies = about["task"] == "classification"
        labels = self.labels if classifies else self.labels.astype(float)
        self.table = mf.table(self.frame, labels, task=about["task"])

        def key(row: int) -> tuple[str, str]:
            digest = hashlib.sha256(f"{name}{salt}:{row}".encode()).hexdigest()
            return self.labels[row] if classifies else "", digest

        fold = np.argsort(sorted(range(len(labels)), key=key)) % 10
        self.folds = [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(10)]

    def scores(self, learner: Callable, metric: Callable) -> np.ndarray:
        """Return the score and the leaves on each fold."""
        trees = ((learner(self.table.take(train)), test) for train, test in self.folds)
        return np.array(
            [(metric(t, self.table.take(test)), len(mf.leaves(t))) for t, test in trees]
        )

    def one_hot(self) -> np.ndarray:
        return pd.get_dummies(self.frame, dummy_na=True).to_numpy(np.float32)


def datasets(options: Namespace, task: str) -> Iterator[Dataset]:
    folder = options.data / "uci"
    for name, about in json.loads((folder / "index.json").read_text()).items():
        if about["task"] == task:
            yield Dataset(folder, name, about, options.folds)


def recorded(options: Namespace) -> pd.DataFrame:
    return pd.read_csv(options.data / "uci" / "peers.csv", index_col=["learner", "dataset"])


def geometric_mean(values) -> float:
    return float(np.exp(np.log(values).mean()))


def lead(ours, theirs) -> str:
    gaps = 100 * (np.asarray(ours) - np.asarray(theirs))
    return f"{gaps.mean():+.2f} ± {gaps.std(ddof=1) / len(gaps) ** 0.5:.2f}"


def suite(options: Namespace) -> None:
    def rows() -> Iterator[list[str]]:
        peers, found = recorded(options), []
        for data in datasets(options, "classification"):
            theirs = [peers.loc[peer, data.name][["score", "leaves"]] for peer in PEERS]
            found.append([data.scores(mf.fit, mf.accuracy).mean(axis=0), *theirs])
            yield [data.name, *(f"{100 * score:.1f} ({size:.0f})" for score, size in found[-1])]
        scores, sizes = np.array(found, float).T
        yield ["**mean accuracy**", *(f"**{100 * each.mean():.2f}**" for each in scores)]
        yield ["**leaves, geometric mean**", *(f"**{geometric_mean(each):.1f}**" for each in sizes)]
        yield ["`fit`'s lead ± standard error", "", *(lead(scores[0], each) for each in scores[1:])]

    print_table("Accuracy in % (leaves)", ["set", "`fit`", *PEERS], rows())


def regression(options: Namespace) -> None:
    peers, found, rows = recorded(options), [], []
    for data in datasets(options, "regression"):
        theirs = peers.loc["sklearn-ccp", data.name][["score", "leaves"]]
        found.append([data.scores(mf.fit, mf.rmse).mean(axis=0), theirs])
        rows.append([data.name, *(f"{score:.2f} ({size:.0f})" for score, size in found[-1])])
    means = (f"**{geometric_mean(each):.2f}**" for each in np.array(found, float).T[0])
    rows.append(["**geometric mean**", *means])
    print_table("Root mean squared error (leaves)", ["set", "`fit`", "sklearn-ccp"], rows)


def budget(options: Namespace) -> None:
    ours, theirs = [], []
    for data in datasets(options, "classification"):
        ours.append(data.scores(partial(mf.fit, max_leaves=8), mf.accuracy)[:, 0].mean())
        x, y = data.one_hot(), data.labels
        peer = DecisionTreeClassifier(max_leaf_nodes=8, random_state=0)
        theirs.append(np.mean([peer.fit(x[a], y[a]).score(x[b], y[b]) for a, b in data.folds]))
    means = (f"{100 * np.mean(each):.2f}" for each in (ours, theirs))
    header = ["`fit(max_leaves=8)`", "scikit-learn, `max_leaf_nodes=8`", "lead ± standard error"]
    print_table("Mean accuracy in % with 8 leaves", header, [[*means, lead(ours, theirs)]])


def tuned(x: np.ndarray, y: np.ndarray, scoring: str) -> GridSearchCV:
    """Choose among up to 30 alphas of scikit-learn's path, by 5-fold cross-validation."""
    tree = (DecisionTreeRegressor if scoring == "r2" else DecisionTreeClassifier)(random_state=0)
    alphas = np.unique(tree.cost_complexity_pruning_path(x, y).ccp_alphas.clip(0))
    grid = alphas[np.unique(np.linspace(0, len(alphas) - 1, 30).round().astype(int))]
    return GridSearchCV(tree, {"ccp_alpha": grid}, scoring=scoring).fit(x, y)


def rare(_: Namespace) -> None:
    def rows() -> Iterator[list[str]]:
        for seed, (size, gap) in enumerate([(1000, 1), (2000, 0.6), (4000, 1), (6000, 0.6)]):
            x, y = make_classification(
                size + 20_000,
                12,
                n_informative=5,
                weights=[0.955],
                class_sep=gap,
                random_state=seed,
            )
            tree, peer = mf.fit(mf.table(x[:size], y[:size])), tuned(x[:size], y[:size], "roc_auc")
            ours = mf.auc(tree, mf.table(x[size:], y[size:]), positive=1)
            theirs = roc_auc_score(y[size:], peer.predict_proba(x[size:])[:, 1])
            sizes = len(mf.leaves(tree)), peer.best_estimator_.get_n_leaves()
            yield [f"{size:,}", str(gap), *map("{:.3f} ({})".format, (ours, theirs), sizes)]

    header = ["rows", "`class_sep`", "`fit`", "scikit-learn, alpha tuned for AUC"]
    print_table("AUC (leaves) with classes of 95:5", header, rows())


def with_categories(
    rows: int, levels: int, effect: str, task: str
) -> tuple[np.ndarray, np.ndarray]:
    """Return four numbers and a category code in each row, and labels."""
    random = np.random.default_rng([rows, levels, len(task)])
    x, codes = random.normal(size=(rows, 4)), random.integers(levels, size=rows)
    sizes = {"none": 0, "a few": 3 * (random.random(levels) < 0.05), "all": 1}[effect]
    by_level = sizes * (random.normal(size=levels) if effect == "all" else np.ones(levels))
    score = 2 * (x[:, 0] > 0.5) + np.abs(x[:, 1]) + by_level[codes] + random.normal(size=rows)
    cuts = {"AUC": [0.95], "accuracy": [0.25, 0.5, 0.75], "R²": None}[task]
    y = score if cuts is None else np.quantile(score, cuts).searchsorted(score)
    return np.column_stack([x, codes]), y


def categories(_: Namespace) -> None:
    size = 3000
    metrics = {
        "AUC": (partial(mf.auc, positive=1), "roc_auc"),
        "accuracy": (mf.accuracy, "accuracy"),
        "R²": (mf.r2, "r2"),
    }

    def rows() -> Iterator[list[str]]:
        for levels, effect in [(2000, "none"), (150, "a few"), (400, "all")]:
            cells = []
            for task, (metric, scoring) in metrics.items():
                x, y = with_categories(size + 20_000, levels, effect, task)
                kind = "regression" if task == "R²" else "classification"
                table = mf.table(x, y, categorical=["x4"], task=kind)
                ours = metric(mf.fit(table.take(range(size))), table.take(range(size, len(x))))
                one_hot = make_column_transformer((OneHotEncoder(), [4]), remainder="passthrough")
                x = one_hot.fit_transform(x)
                theirs = tuned(x[:size], y[:size], scoring).score(x[size:], y[size:])
                cells.append(f"{ours:.3f} / {theirs:.3f}")
            yield [f"{levels:,}", effect, *cells]

    header = ["categories", "with an effect", "AUC at 95:5", "accuracy, 4 classes", "R²"]
    print_table("`fit` / scikit-learn, one-hot with alpha tuned", header, rows())


def shapes(options: Namespace) -> None:
    def rows(size: int) -> Iterator[list[str]]:
        for name, make in SHAPES.items():
            if name != "gaps-share" and make(150).x.shape[1] * size <= MOST_CELLS:
                x, y, categorical, _ = make(size)
                table = mf.table(x, y, categorical=categorical, classes=range(y.max() + 1))
                work = partial(mf.fit, table, threads=1)
                yield [name, duration(best_of(work, runs=options.runs, patience=3).seconds)]

    for size in map(int, options.rows.split(",")):
        print_table(f"Time on one thread, {size:,} rows", ["shape", "`fit`"], rows(size))


def time(options: Namespace) -> None:
    def rows() -> Iterator[list[str]]:
        for data in datasets(options, "classification"):
            if data.name in ("adult", "letter"):
                train, _ = data.folds[0]
                work = lambda d=data, t=train: mf.fit(d.table.take(t), threads=1)  # noqa: E731
                seconds = best_of(work, runs=options.runs).seconds
                peer = recorded(options).loc["sklearn-ccp", data.name].fit_seconds
                yield [data.name, duration(seconds), against(peer, seconds)]

    print_table("Time on one thread", ["set", "`fit`", "sklearn-ccp, as recorded"], rows())


def main() -> None:
    options = command_line(__doc__, (), folds="", rows="150,10000")
    print(machine("numpy", "numba", "scikit-learn"))
    cases = {
        case.__name__: case for case in (suite, regression, budget, rare, categories, time, shapes)
    }
    for case in chosen(cases, options.only).values():
        if options.data or case in (rare, categories, shapes):
            case(options)


if __name__ == "__main__":
    main()
