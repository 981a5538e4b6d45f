"""How well a model predicts a table. Rows count by their weights, as in scikit-learn."""

from collections.abc import Hashable
from typing import Generic, Literal, NamedTuple, TypeAlias, cast, get_args

import numpy as np
from attrs import frozen

from melon_fp.arrays import Floats
from melon_fp.data.encoding import truth_of
from melon_fp.data.labels import place_of_class
from melon_fp.data.mismatch import Unseen
from melon_fp.data.schema import Task, Y
from melon_fp.data.table import Table, arrays
from melon_fp.data.values import show
from melon_fp.errors import OptionError, TreeError
from melon_fp.evaluation.pooling import Ratio, mean_of
from melon_fp.report.markdown import Tabulated, tabulate
from melon_fp.report.wording import number
from melon_fp.tree.judge import LEAST_PROBABILITY
from melon_fp.tree.prediction import Model, predictor_of
from melon_fp.tree.predictor import Predictor


class Outcomes(NamedTuple):
    """What a model says of a table's rows, beside the truth. A label is a place in `classes`."""

    classes: tuple[Hashable, ...]  # the model's, then those that only the table has
    truth: Floats
    weights: Floats
    predictor: Predictor[object]
    cells: Floats

    def verdicts(self) -> Floats:
        """Return each row's predicted value or class."""
        return self.predictor.verdicts(self.cells)

    def chances(self) -> Floats:
        """Return rows × classes of probabilities."""
        own = self.predictor.outputs(self.cells)
        strangers = len(self.classes) - own.shape[1]
        return np.pad(own, ((0, 0), (0, strangers))) if strangers else own


def outcomes(
    model: Model[object], table: Table[object], task: Task, job: str, unseen: Unseen = "auto"
) -> Outcomes:
    """Apply a model to a table, for a `job` that makes sense only for one task."""
    schema = (predictor := predictor_of(model)).schema
    truth, weights = truth_of(schema, table, unseen)
    if schema.task != task:
        others = "rmse or r2" if schema.task == "regression" else "accuracy or log_loss"
        raise TreeError(f"{job} is for {task}, but the model is for {schema.task}. Use {others}.")
    classes = tuple(dict.fromkeys((*schema.classes, *table.schema.classes)))
    if len(classes) > len(schema.classes):
        place_of = {label: place for place, label in enumerate(classes)}
        places = np.array([place_of[label] for label in table.schema.classes], np.float64)
        truth = places[arrays(table).targets.astype(np.int64)]
    return Outcomes(classes, truth, weights, predictor, predictor.encode(table, unseen))


Average: TypeAlias = Literal["macro", "weighted", "micro"]


@frozen
class ConfusionMatrix(Tabulated, Generic[Y]):
    """The weight of the rows of each actual class (down) that got each label (across)."""

    classes: tuple[Y, ...]
    counts: tuple[tuple[float, ...], ...]

    def __getitem__(self, cell: tuple[Y, Y]) -> float:
        actual, predicted = (place_of_class(self.classes, label) for label in cell)
        return self.counts[actual][predicted]

    def __str__(self) -> str:
        rows = zip(self.classes, self.counts, strict=True)
        return tabulate(
            ["actual ↓ predicted →", *self.classes],
            ([label, *map(number, counts)] for label, counts in rows),
        )


def confusion_matrix(
    model: Model[Y], table: Table[Y], *, unseen: Unseen = "auto"
) -> ConfusionMatrix[Y]:
    """Return how each class was labelled. Index it by `[actual, predicted]`.

    >>> from melon_fp import ID3, datasets, grow
    >>> train, test = datasets.watermelon_split()
    >>> confusion_matrix(grow(train, ID3(max_depth=1)), test)["否", "是"]
    2.0
    """
    found = outcomes(model, table, "classification", "confusion_matrix", unseen)
    size = len(found.classes)
    cells = (found.truth * size + found.verdicts()).astype(np.int64)
    counts = np.bincount(cells, found.weights, size * size).reshape(size, size)
    return ConfusionMatrix(cast("tuple[Y, ...]", found.classes), tuple(map(tuple, counts.tolist())))


def precision(
    model: Model[object],
    table: Table[object],
    *,
    positive: Hashable = None,
    average: Average | None = None,
    unseen: Unseen = "auto",
) -> float:
    """Return the share of the rows labelled `positive` that are so, or 0 if there are none.

    Give either `positive`, or a way to `average` over the classes.

    >>> from melon_fp import ID3, datasets, grow
    >>> train, test = datasets.watermelon_split()
    >>> precision(grow(train, ID3(max_depth=1)), test, positive="是")
    0.6
    """
    return _hit_rate(model, table, "precision", 0.0, positive, average, unseen)


def recall(
    model: Model[object],
    table: Table[object],
    *,
    positive: Hashable = None,
    average: Average | None = None,
    unseen: Unseen = "auto",
) -> float:
    """Return the share of the `positive` rows that are labelled so, or 0 if there are none.

    >>> from melon_fp import ID3, datasets, grow
    >>> train, test = datasets.watermelon_split()
    >>> recall(grow(train, ID3(max_depth=1)), test, average="macro")
    0.75
    """
    return _hit_rate(model, table, "recall", 1.0, positive, average, unseen)


def f1(
    model: Model[object],
    table: Table[object],
    *,
    positive: Hashable = None,
    average: Average | None = None,
    unseen: Unseen = "auto",
) -> float:
    """Return the harmonic mean of precision and recall. An average is of each class's own F1.

    >>> from melon_fp import ID3, datasets, grow
    >>> train, test = datasets.watermelon_split()
    >>> f1(grow(train, ID3(max_depth=1)), test, positive="是")
    0.75
    """
    return _hit_rate(model, table, "f1", 0.5, positive, average, unseen)


def auc(
    model: Model[object],
    table: Table[object],
    *,
    positive: Hashable = None,
    unseen: Unseen = "auto",
) -> float:
    """Return the chance that a `positive` row gets a higher probability than another row.

    A tie counts half. Without `positive`, it is the mean over the classes that have rows, each
    against the rest. Two classes have the same AUC.

    >>> from melon_fp import ID3, datasets, grow
    >>> train, test = datasets.watermelon_split()
    >>> round(auc(grow(train, ID3(max_depth=1)), test, positive="是"), 3)
    0.792
    """
    found = outcomes(model, table, "classification", "auc", unseen)
    present = np.bincount(found.truth.astype(np.int64), found.weights).nonzero()[0].tolist()
    places = present if positive is None else [place_of_class(found.classes, positive)]
    needs = f"auc needs rows of {found.classes[places[0]]!r} and rows of another class"
    chances = found.chances()
    if len(found.classes) == 2:
        return mean_of({None: _pairs(found, chances, places[0])}, needs, undefined=None)
    areas = {found.classes[place]: _pairs(found, chances, place) for place in places}
    needs = "auc needs rows of each class" if positive is None and len(present) > 1 else needs
    return mean_of(areas, needs, votes_are_equal=True, undefined=None)


def log_loss(model: Model[object], table: Table[object], *, unseen: Unseen = "auto") -> float:
    """Return the mean of −ln(the probability of the true class). A sure mistake costs 36.

    >>> from melon_fp import CART, grow, table
    >>> coin = table([(0,), (0,)], ["heads", "tails"])
    >>> round(log_loss(grow(coin, CART()), coin), 3)
    0.693
    """
    found = outcomes(model, table, "classification", "log_loss", unseen)
    chances = found.chances()[np.arange(len(table)), found.truth.astype(np.int64)]
    return _mean(-np.log(chances.clip(LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)), found.weights)


def rmse(model: Model[object], table: Table[object], *, unseen: Unseen = "auto") -> float:
    """Return the root of the mean squared error.

    >>> from melon_fp import CART, grow, table
    >>> prices = table([(0,), (0,)], [1.0, 5.0], task="regression")
    >>> rmse(grow(prices, CART()), prices)
    2.0
    """
    found = outcomes(model, table, "regression", "rmse", unseen)
    return float(_mean((found.verdicts() - found.truth) ** 2, found.weights) ** 0.5)


def r2(model: Model[object], table: Table[object], *, unseen: Unseen = "auto") -> float:
    """Return the share of the labels' variance that the model explains.

    If the labels do not vary, it is 1 for exact predictions and 0 for any others.

    >>> from melon_fp import CART, grow, table
    >>> prices = table([(0,), (0,), (1,), (1,)], [0.0, 2.0, 2.0, 4.0], task="regression")
    >>> r2(grow(prices, CART()), prices)
    0.5
    """
    found = outcomes(model, table, "regression", "r2", unseen)
    return explained(found.truth, found.verdicts(), found.weights)


def explained(truth: Floats, said: Floats, weights: Floats) -> float:
    """Return what `r2` does, for predictions already made."""
    counted, total = truth[weights > 0], float(weights.sum())
    error, variance = _mean((said - truth) ** 2, weights), 0.0
    if len(counted) and counted.min() < counted.max():
        variance = _mean((truth - _mean(truth, weights)) ** 2, weights)
    ratio = Ratio((variance - error) * total, variance * total, variance)
    if len(counted) < 2:
        return mean_of({None: ratio}, "r2 needs at least two rows", undefined=None)
    return mean_of({None: ratio}, "r2 needs labels that differ", undefined=float(error == 0))


def _hit_rate(
    model: Model[object],
    table: Table[object],
    name: str,
    recall_share: float,
    positive: Hashable,
    average: Average | None,
    unseen: Unseen,
) -> float:
    """Return hits over a mix of the actual and the predicted weight: all three scores are one."""
    found = outcomes(model, table, "classification", name, unseen)
    if (positive is None) == (average is None) or average not in (None, *get_args(Average)):
        raise OptionError(
            f"{name} needs either positive=, one of {show(list(found.classes))}, or average=, one "
            f"of {list(get_args(Average))}. As a metric, pass partial({name}, positive=...)."
        )

    def by_class(labels: Floats, weights: Floats = found.weights) -> Floats:
        return np.asarray(np.bincount(labels.astype(np.int64), weights, len(found.classes)), float)

    said = found.verdicts()
    hits = by_class(found.truth, found.weights * (found.truth == said))
    actual, predicted = by_class(found.truth), by_class(said)
    whole = recall_share * actual + (1 - recall_share) * predicted
    needs = f"{name} needs rows of {'each class' if average else show(positive)}"
    needs += "" if recall_share else " and rows labelled so"
    if average == "micro":
        return mean_of({None: Ratio(hits.sum(), whole.sum(), actual.sum())}, needs)
    if average is None:
        place = place_of_class(found.classes, positive)
        return mean_of({None: Ratio(hits[place], whole[place], actual[place])}, needs)
    votes = actual + predicted if average == "macro" else actual
    ratios = dict(zip(found.classes, map(Ratio, hits, whole, actual, votes), strict=True))
    return mean_of(ratios, needs, votes_are_equal=average == "macro")


def _pairs(found: Outcomes, chances: Floats, place: int) -> Ratio:
    """Return the pairs that are ranked rightly, of all that have one row of a class."""
    _, levels = np.unique(chances[:, place], return_inverse=True)
    positives = np.bincount(levels, found.weights * (found.truth == place))
    negatives = np.bincount(levels, found.weights * (found.truth != place))
    # Each positive row counts once, however many others its fold has.
    others = float(negatives.sum())
    beaten = (negatives.cumsum() - negatives / 2) / (others or 1.0)
    whole = float(positives.sum()) if others else 0.0
    return Ratio(float((beaten * positives).sum()), whole, whole)


def _mean(values: Floats, weights: Floats) -> float:
    return float((values * weights).sum() / weights.sum())
