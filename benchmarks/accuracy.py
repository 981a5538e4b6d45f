"""Cross-validate `fit` on the suite's fixed folds, beside the peers' recorded scores.

Cases: suite, regression, budget (8 leaves), rare (95:5 classes), time.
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
from sklearn.datasets import make_classification
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.tree import DecisionTreeClassifier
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
    tree = DecisionTreeClassifier(random_state=0)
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
    options = command_line(__doc__, (), folds="")
    print(machine("numpy", "numba", "scikit-learn"))
    cases = {case.__name__: case for case in (suite, regression, budget, rare, time)}
    for name, case in chosen(cases, options.only).items():
        if options.data or name == "rare":
            case(options)


if __name__ == "__main__":
    main()
