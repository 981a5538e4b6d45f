"""How much each column adds to each row's prediction."""

from collections.abc import Hashable, Mapping, Sequence
from html import escape
from typing import Literal, TypeAlias, overload

import numpy as np
from attrs import frozen
from numpy.typing import DTypeLike

from melon_fp.arrays import Floats
from melon_fp.checks import whole
from melon_fp.data.mismatch import Unseen
from melon_fp.data.schema import Column, Schema
from melon_fp.data.sources import Rows
from melon_fp.data.values import decode
from melon_fp.display import Text, as_printed, framed
from melon_fp.ensemble.adaboost import AdaBoost
from melon_fp.ensemble.gradient import GradientBoost
from melon_fp.ensemble.losses import loss_for
from melon_fp.errors import TreeError
from melon_fp.frozen_map import FrozenMap
from melon_fp.parallel import thread_count
from melon_fp.report.wording import Language, in_brackets, language_of, name_of, number, say
from melon_fp.review.shapley import game_of, shapley_values
from melon_fp.tree.packed import Packed
from melon_fp.tree.positive import chosen_positive
from melon_fp.tree.prediction import Model, predictor_of
from melon_fp.tree.routing import route, visits
from melon_fp.tree.shortcuts import SHARED

Scale: TypeAlias = Literal["probability", "value", "log odds", "score", "log value"]

_CHINESE = {
    "probability": "概率",
    "value": "预测值",
    "log odds": "对数几率",
    "score": "得分",
    "log value": "预测值的对数",
}
_SHOWN_ROWS = 10


@frozen(repr=False)
class Contributions(Sequence[Mapping[str, float]]):
    """For each row, what each column adds to `base`. `numpy.asarray` gives rows × columns.

    The sum is the prediction on the `scale`, for the class `positive`.
    """

    base: float
    scale: Scale
    positive: Hashable
    _schema: Schema[object]
    _size: int
    _values: bytes
    _cells: bytes
    _is_class_weighted: bool

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the model's columns."""
        return self._schema.names

    @property
    def records(self) -> tuple[Mapping[str, float], ...]:
        """A mapping for each row, which a frame takes."""
        return tuple(self)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Floats:
        values = np.frombuffer(self._values).reshape(self._size, len(self.columns))
        return np.array(values, dtype, copy=copy)

    def __len__(self) -> int:
        return self._size

    @overload
    def __getitem__(self, row: int) -> Mapping[str, float]: ...
    @overload
    def __getitem__(self, row: slice) -> Sequence[Mapping[str, float]]: ...
    def __getitem__(self, row: int | slice) -> object:
        if isinstance(row, slice):
            return tuple(map(self.__getitem__, range(self._size)[row]))
        return FrozenMap(zip(self.columns, np.asarray(self)[row].tolist(), strict=True))

    def reasons(self, row: int, top: int = 3, *, language: Language | None = None) -> str:
        """Return a row's prediction and the `top` columns that move it most, in words."""
        whole(1).check(top=top)
        language, values = language or language_of(self._schema), np.asarray(self)[row]
        cells = np.frombuffer(self._cells).reshape(self._size, len(values))[row]
        order = [
            at
            for at in np.argsort(-np.abs(values), kind="stable")
            if abs(values[at]) > 1e-12 * np.abs(values).max()
        ]
        clauses = [
            _fact(self._schema.columns[at], cells[at], language)
            + in_brackets(["+" * bool(values[at] > 0) + number(values[at])], language)
            for at in order[:top]
        ]
        what, total = self._subject(language), number(round(self.base + values.sum(), 12) + 0.0)
        lead = say(
            language,
            f"{what} is {total}, against {number(self.base)} on average",
            f"{what}为 {total}，平均为 {number(self.base)}",
        )
        because = say(language, ": " + "; ".join(clauses), "：" + "；".join(clauses))
        return Text(lead + because * bool(clauses) + say(language, ".", "。"))

    def _subject(self, language: Language) -> str:
        if not self._schema.classes:
            return say(language, f"The {self.scale}", _CHINESE[self.scale])
        name = name_of(self.positive)
        scale = say(language, "class-weighted ", "类别加权") * self._is_class_weighted
        scale += say(language, self.scale, _CHINESE[self.scale])
        return say(language, f"The {scale} of {name}", f"“{name}”的{scale}")

    def __str__(self) -> str:
        lines = [f"{row}: {self.reasons(row)}" for row in range(min(self._size, _SHOWN_ROWS))]
        return "\n".join(lines + ["…"] * (self._size > _SHOWN_ROWS))

    def __repr__(self) -> str:
        size = f"{self._size} × {len(self.columns)}"
        return f"<Contributions: {size}, to {self._subject('en').replace('The', 'the', 1)}>"

    _repr_pretty_ = as_printed

    def _repr_html_(self) -> str:
        return framed(f"<pre>{escape(str(self))}</pre>")


def _fact(column: Column, cell: float, language: Language) -> str:
    name = name_of(column.name)
    if cell != cell:
        return name + say(language, " is missing", "缺失")
    if column.categories and cell < 0:
        return name + say(language, " is a new category", "是未见过的取值")
    value = f"{cell:.10g}" if column.kind == "numeric" else name_of(decode(column, cell))
    return name + say(language, f" is {value}", f"为{value}")


def contributions(
    model: Model[object],
    rows: Rows,
    *,
    positive: Hashable = None,
    unseen: Unseen = "auto",
    threads: int | None = None,
) -> Contributions:
    """Return the exact path-dependent Shapley values of each row.

    They explain a tree's or a forest's value, or its probability of `positive`. For boosting they
    explain the sum of the trees, before it becomes a probability.

    >>> from melon_fp import ID3, datasets, grow
    >>> melons = datasets.watermelon("3.0", language="en")
    >>> print(contributions(grow(melons, ID3()), melons).reasons(0, top=1))
    The probability of yes is 1, against 0.4706 on average: texture is clear (+0.3889).
    """
    predictor, threads = predictor_of(model), thread_count(threads)
    schema, trees = predictor.schema, [tree for tree, _ in predictor.members]
    if any(tree.combinations for tree in trees):
        raise TreeError(
            "A split on a sum of columns has no path-dependent Shapley values by column. "
            "Use permutation_importances, or grow without Oblique."
        )
    positive = chosen_positive(
        positive, schema.classes, predictor.purpose, _prevalence(model, trees)
    )
    at = schema.classes.index(positive) if schema.classes else 0
    cells = predictor.encode(rows, unseen)
    scale, start, terms = _terms(model, trees, at)
    games = [game_of(tree, values) for tree, values in terms]
    found = shapley_values(games, cells, threads)
    if isinstance(model, AdaBoost):
        for tree, vote in zip(trees, model.votes, strict=True):
            _add_verdicts_on_gaps(found, tree, cells, vote * _worth(schema, at))
    base = start + sum(game.base for game in games)
    is_weighted = bool(predictor.purpose.class_weights)
    return Contributions(
        base, scale, positive, schema, len(cells), found.tobytes(), cells.tobytes(), is_weighted
    )


def _prevalence(model: Model[object], trees: Sequence[Packed[object]]) -> Floats:
    """Return numbers that are in the order of the classes' weights in training."""
    if isinstance(model, GradientBoost):
        return loss_for(model.schema, model.purpose).outputs(np.array(model.start)[:, None])[:, 0]
    unboosted = trees[:1] if isinstance(model, AdaBoost) else trees
    return np.asarray(sum(tree.statistics.counts.row(0) for tree in unboosted))


def _terms(
    model: Model[object], trees: Sequence[Packed[object]], at: int
) -> tuple[Scale, float, list[tuple[Packed[object], Floats]]]:
    """Return the model as a constant plus a sum of trees, each with a value at every node."""
    schema = predictor_of(model).schema
    boosted: Scale = "log odds" if len(schema.classes) == 2 else "score"
    if isinstance(model, AdaBoost):
        said = (_worth(schema, at)[tree.statistics.target.astype(np.int64)] for tree in trees)
        return (
            boosted,
            0.0,
            [(t, vote * each) for t, vote, each in zip(trees, model.votes, said, strict=True)],
        )
    if isinstance(model, GradientBoost):
        if not schema.classes:
            boosted = "log value" if model.purpose.criterion == "poisson" else "value"
        sign, score = (2.0 * at - 1, 0) if len(schema.classes) == 2 else (1.0, at)
        own = trees[score :: len(model.start)]
        return boosted, sign * model.start[score], [(t, sign * t.statistics.target) for t in own]
    terms = [(t, t.node_outputs.sums(np.full(len(t.first), float(at))) / len(trees)) for t in trees]
    return "probability" if schema.classes else "value", 0.0, terms


def _worth(schema: Schema[object], at: int) -> Floats:
    """Return what a vote for each class adds: to the log odds of two classes, or to a score."""
    worth = np.full(len(schema.classes), -1.0 * (len(schema.classes) == 2))
    worth[at] = 1
    return worth


def _add_verdicts_on_gaps(
    found: Floats, tree: Packed[object], cells: Floats, worth: Floats
) -> None:
    """Mend the rows that gaps share among leaves, to which AdaBoost gives one vote and no blend.

    The difference arises only when all the columns on a row's way are known, so they share it.
    """
    shared = (tree.stops(cells) == SHARED).nonzero()[0]
    rows, nodes, fractions = visits(route(tree.wiring, cells, shared))
    blended = np.bincount(
        rows, fractions * worth[tree.statistics.target[nodes].astype(int)], len(cells)
    )
    rest = worth[tree.verdicts(cells[shared]).astype(int)] - blended[shared]
    rows, nodes, _ = visits(route(tree.wiring, cells, shared, passing=True))
    tested = np.zeros((len(shared), cells.shape[1] + 1))  # A leaf's column is -1.
    tested[shared.searchsorted(rows), tree.tests.column[nodes]] = 1
    found[shared] += tested[:, :-1] * (rest / tested[:, :-1].sum(axis=1))[:, None]
