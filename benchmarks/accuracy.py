"""Cross-validate `fit` on the suite's fixed folds, beside the peers' recorded scores.

Cases: suite, field (risks and amounts), budget (8 leaves), categories (many of them), time, and
shapes (time on awkward tables; `--rows 150,1000000`). `--folds a` deals other folds.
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
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from timing import against, best_of, chosen, command_line, duration, machine, print_table

import melon_fp as mf

PEERS = ["c50", "sklearn-ccp", "j48"]


class Dataset:
    """One of the suite's sets, with its folds."""

    def __init__(self, folder: Path, name: str, about: dict, salt: str, folds: int) -> None:
        texts = dict.fromkeys([*about["categorical"], about["target"]], str)
        path = folder / f"{name}.csv"
        self.frame = pd.read_csv(path, keep_default_na=False, na_values=[""], dtype=texts)
        self.name, self.labels = name, self.frame.pop(about["target"]).to_numpy(object)
        classifies = about["task"] == "classification"
        labels = self.labels if classifies else self.labels.astype(float)
        weights = self.frame.pop(about["weights"]) if about.get("weights") else None
        self.table = mf.table(self.frame, labels, task=about["task"], weights=weights)
        self.positive = about.get("positive")

        def key(row: int) -> tuple[str, str]:
            digest = hashlib.sha256(f"{name}{salt}:{row}".encode()).hexdigest()
            return self.labels[row] if classifies else "", digest

        fold = np.argsort(sorted(range(len(labels)), key=key)) % folds
        self.folds = [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(folds)]

    def scores(self, learner: Callable, metric: Callable) -> np.ndarray:
        """Return the score and the leaves on each fold."""
        trees = ((learner(self.table.take(train)), test) for train, test in self.folds)
        return np.array(
            [(metric(t, self.table.take(test)), len(mf.leaves(t))) for t, test in trees]
        )

    def one_hot(self) -> np.ndarray:
        return pd.get_dummies(self.frame, dummy_na=True).to_numpy(np.float32)


def datasets(options: Namespace, task: str, suite: str = "uci") -> Iterator[Dataset]:
    folder = options.data / suite
    for name, about in json.loads((folder / "index.json").read_text()).items():
        if about["task"] == task:
            yield Dataset(folder, name, about, options.folds, 10 if suite == "uci" else 5)


def recorded(options: Namespace, suite: str = "uci") -> pd.DataFrame:
    return pd.read_csv(options.data / suite / "peers.csv", index_col=["learner", "dataset"])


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


def skill_and_bias(data: Dataset) -> tuple[float, float, float]:
    """Return the % of the mean's loss that is saved, the % error of the total, and the leaves."""
    table, said, sizes = data.table, np.zeros(len(data.table)), []
    for train, test in data.folds:
        sizes.append(len(mf.leaves(tree := mf.fit(table.take(train)))))
        if data.positive:
            said[test] = [p[data.positive] for p in mf.predict_proba_many(tree, table.take(test))]
        else:
            said[test] = mf.predict_many(tree, table.take(test))
    truth = data.labels == data.positive if data.positive else np.array(table.labels)
    weights = np.array(table.weights)

    def loss(said: np.ndarray | float) -> float:
        if data.positive:
            return weights @ -np.log(np.where(truth, said, 1 - said).clip(1e-4))
        return weights @ (truth - said) ** 2

    mean = np.average(truth, weights=weights)
    bias = np.average(said, weights=weights) / mean - 1
    return 100 * (1 - loss(said) / loss(mean)), 100 * bias, np.mean(sizes)


def field(options: Namespace) -> None:
    def rows(task: str, peer: str) -> Iterator[list[str]]:
        found = []
        for data in datasets(options, task, "field"):
            theirs = recorded(options, "field").loc[peer, data.name][["skill", "bias", "leaves"]]
            found.append([skill_and_bias(data), theirs])
            yield [data.name, *("{:.1f}, {:+.1f}% ({:.0f})".format(*each) for each in found[-1])]
        skills, biases, sizes = np.array(found, float).T
        whole = zip(
            skills.mean(axis=1), abs(biases).max(axis=1), map(geometric_mean, sizes), strict=True
        )
        yield [
            "**mean, largest (mean)**",
            *("**{:.1f}, {:.1f}% ({:.1f})**".format(*x) for x in whole),
        ]
        yield ["`fit`'s lead ± standard error", "", lead(*skills / 100)]

    for task, peer in ("classification", "imodels-shrinkage"), ("regression", "sklearn-tuned"):
        print_table("Skill, bias (leaves)", ["set", "`fit`", peer], rows(task, peer))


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
    cases = {case.__name__: case for case in (suite, field, budget, categories, time, shapes)}
    for case in chosen(cases, options.only).values():
        if options.data or case in (categories, shapes):
            case(options)


if __name__ == "__main__":
    main()
