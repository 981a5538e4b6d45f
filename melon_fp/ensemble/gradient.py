"""Gradient boosting (Friedman, 2001), with Newton steps."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, count, islice, repeat
from typing import TypeAlias, cast

import numpy as np
from attrs import evolve, field, frozen

from melon_fp.arrays import Floats, Ints, read_only
from melon_fp.checks import AMOUNT, NONE, SHARE, Allowed, whole
from melon_fp.data.encoding import encode_rows, truth_of
from melon_fp.data.schema import Schema, Y, Y_co
from melon_fp.data.table import Table, arrays, memo
from melon_fp.ensemble.losses import Loss, ideal_outputs, loss_for, mean_loss, newton_steps
from melon_fp.ensemble.members import (
    as_figures,
    check_boostable,
    resampled,
    seed_of,
    without_class_weights,
)
from melon_fp.errors import OptionError, TreeError
from melon_fp.growth.binning import MOST_BINS, binned
from melon_fp.growth.grower import grow_together
from melon_fp.growth.histograms import grown_on_bins
from melon_fp.growth.job import Job, prepare, with_class_weights
from melon_fp.growth.recipe import CART, Recipe
from melon_fp.tree.ensemble import Ensemble, Members
from melon_fp.tree.monotone import made_monotone
from melon_fp.tree.packed import Packed, with_figures
from melon_fp.tree.purpose import Monotone, Purpose, class_weights_of

_Round: TypeAlias = Sequence[Packed[object]]

_SMALL_TREE = CART(max_depth=6, min_samples_leaf=3, max_features=0.5)
_BINS = NONE | Allowed(
    f"a whole number from 2 to {MOST_BINS}",
    lambda n: whole(2).allows(n) and cast(int, n) <= MOST_BINS,
)


@frozen(repr=False)
class GradientBoost(Ensemble[Y_co]):
    """Regression trees whose values, already shrunk, are added to the scores in `start`.

    With several scores the trees take turns: tree `i` adds to score `i % len(start)`.
    `validation_losses` has the loss after every round that was tried, kept or not.
    """

    start: tuple[float, ...] = field(converter=as_figures)
    validation_losses: tuple[float, ...] = field(default=(), converter=as_figures)

    method = "gradient_boost"

    def __attrs_post_init__(self) -> None:
        super().__attrs_post_init__()
        width = len(self.schema.classes) if len(self.schema.classes) > 2 else 1
        if len(self.start) != width or len(self._trees.packed) % width:
            raise TreeError(f"This model needs {width} starting scores, and as many trees a round.")

    @property
    def rounds(self) -> int:
        """The number of rounds that were kept."""
        return len(self._trees.packed) // len(self.start)

    def _tree_schema(self) -> Schema[object]:
        return _for_regression(self.schema)

    def _outputs(self, cells: Floats) -> Floats:
        scores = added(repeated(self.start, len(cells)), self._trees.packed, cells)
        return loss_for(self.schema, self.purpose).outputs(scores).T

    def _influence(self) -> tuple[float, ...]:
        # Late trees mend little, so each counts by the squared error that it removes.
        trees = self._trees.packed
        moves = [t.statistics.target[1:] - t.statistics.target[t.parent[1:]] for t in trees]
        unit = max(np.abs(move).max(initial=0) for move in moves) or 1
        return tuple(
            float((tree.statistics.weight[1:] * (move / unit) ** 2).sum())
            for tree, move in zip(trees, moves, strict=True)
        )


def gradient_boost(
    table: Table[Y],
    recipe: Recipe = _SMALL_TREE,
    *,
    rounds: int = 100,
    learning_rate: float = 0.15,
    subsample: float = 1.0,
    l2: float = 1.0,
    max_bins: int | None = MOST_BINS,
    validation: Table[object] | None = None,
    patience: int = 10,
    seed: int = 0,
    threads: int | None = None,
) -> GradientBoost[Y]:
    """Return trees that each take a Newton step on the log loss, or on the regression criterion.

    Each round sees a `subsample` of the rows, and `l2` draws the values of light nodes towards 0.
    Cuts are tried between `max_bins` bins of a column, or with None at every value. With
    `validation`, it stops after `patience` rounds without a new least loss on those rows, and keeps
    the rounds up to the best.

    >>> from melon_fp import accuracy, datasets
    >>> melons = datasets.watermelon("3.0")
    >>> accuracy(gradient_boost(melons, rounds=30), melons)
    1.0
    """
    whole(1).check(rounds=rounds, patience=patience)
    whole(0).check(seed=seed)
    SHARE.check(learning_rate=learning_rate)
    SHARE.check(subsample=subsample)
    AMOUNT.check(l2=l2)
    _BINS.check(max_bins=max_bins)
    purpose, schema = prepare(table, recipe, threads).purpose, table.schema
    booster = Booster(*without_class_weights(table, recipe, threads), threads, max_bins)
    samples = (weights[None] for weights in _samples(booster.job, subsample, seed))
    endless = booster.rounds(samples, float(learning_rate), l2, seed)
    played: Iterable[_Round] = (trees for [trees], _ in islice(endless, rounds))
    history: list[float] = []
    if validation is not None:
        played, history = _until_no_better(
            played, schema, purpose, booster.start, validation, patience
        )
    trees = Members(chain.from_iterable(played))
    return GradientBoost(schema, trees, booster.start, tuple(history), purpose=purpose)


class Booster:
    """Boosts one model, or several side by side that differ in their rows' weights."""

    def __init__(
        self, table: Table[object], recipe: Recipe, threads: int | None, max_bins: int | None = None
    ) -> None:
        schema, monotone = table.schema, recipe.monotone
        check_boostable(recipe, schema)
        if callable(recipe.criterion):
            raise OptionError(
                "Gradient boosting's trees fit numbers, so a criterion of your own has no classes "
                "to measure. Leave it out, or use adaboost or random_forest."
            )
        self.loss = loss_for(schema, prepare(table, recipe, threads).purpose)
        if monotone and schema.classes:  # The score is the log odds of the last class.
            is_last = monotone.positive == schema.classes[-1]
            up, down = (monotone.up, monotone.down) if is_last else (monotone.down, monotone.up)
            monotone = Monotone(up=up, down=down)
        steps = Table(_for_regression(schema), arrays(table), memo(table))
        self.job = prepare(steps, evolve(recipe, criterion="gini", monotone=monotone), threads)
        self._bins = binned(self.job, int(max_bins)) if max_bins else None
        self._ideal = ideal_outputs(schema, self.job.targets)
        means = (self._ideal * (self.job.weights / self.job.total_weight)).sum(axis=1)
        self.start = tuple(self.loss.scores(means).tolist())

    def rounds(
        self, samples: Iterable[Floats], rate: float, l2: float, seed: int
    ) -> Iterator[tuple[list[_Round], list[Floats]]]:
        """Yield each model's new trees and scores, for each array of models × row weights."""
        job, width = self.job, len(self.start)
        seeds = (seed_of(job.recipe, seed, position) for position in count())
        scores: Iterable[Floats] = repeat(repeated(self.start, len(job.targets)))
        for sample in samples:
            jobs = (
                resampled(evolve(job, targets=read_only(steps)), weights * bends, next(seeds))
                for own, weights in zip(scores, sample, strict=False)
                for steps, bends in zip(*newton_steps(self.loss, own, self._ideal), strict=True)
            )
            grown, leaves = zip(*self._grown(jobs), strict=True)
            trees = [_shrunk(tree, self.loss, rate, l2 * job.settings.case) for tree in grown]
            by_model: list[_Round] = [trees[at : at + width] for at in range(0, len(trees), width)]
            values = [
                tree.verdicts(job.cells.T) if at is None else tree.statistics.target.take(at)
                for tree, at in zip(trees, leaves, strict=True)
            ]
            moves = np.reshape(values, (len(by_model), width, -1))
            scores = [own + move for own, move in zip(scores, moves, strict=False)]
            yield by_model, scores

    def _grown(self, jobs: Iterable[Job[object]]) -> Iterator[tuple[Packed[object], Ints | None]]:
        """Yield each tree, with the leaf of every row where growing has found that already."""
        if self._bins is None:
            yield from zip(grow_together(jobs), repeat(None))
            return
        for job in jobs:
            tree, leaves = grown_on_bins(job, self._bins)
            yield made_monotone(tree), leaves if len(job.rows) == len(leaves) else None


def _samples(job: Job[object], share: float, seed: int) -> Iterator[Floats]:
    """Yield the row weights of each round: 0 for the rows that it leaves out."""
    while share == 1:
        yield job.weights
    random, size = np.random.default_rng(seed), math.ceil(share * len(job.rows))
    while True:
        drawn = np.zeros(len(job.weights), bool)
        drawn[random.choice(job.rows, size, replace=False, shuffle=False)] = True
        yield job.weights * drawn


def _until_no_better(
    rounds: Iterable[_Round],
    schema: Schema[object],
    purpose: Purpose,
    start: Sequence[float],
    validation: Table[object],
    patience: int,
) -> tuple[list[_Round], list[float]]:
    """Return the rounds up to the one with the least loss, and the loss of each that was tried."""
    targets, weights = truth_of(schema, validation)
    weights = with_class_weights(
        weights, targets, np.append(class_weights_of(purpose, schema.classes), 1)
    )
    cells = encode_rows(schema, validation, frozenset(schema.names), by_position=True)
    scores, tried, history, best = repeated(start, len(cells)), [], [], 0
    for position, trees in enumerate(rounds):
        scores = added(scores, trees, cells)
        tried.append(trees)
        history.append(mean_loss(schema, purpose, scores, targets, weights))
        best = position if history[position] < history[best] else best
        if position - best >= patience:
            break
    return tried[: best + 1], history


def _shrunk(tree: Packed[object], loss: Loss, rate: float, l2: float) -> Packed[object]:
    values, weight = tree.statistics.target, tree.statistics.weight
    while not weight.all():  # A branch that no row reached has its parent's value.
        weight = np.where(weight > 0, weight, weight[tree.parent])
    return made_monotone(
        with_figures(tree, target=rate * loss.step(values * (weight / (weight + l2))))
    )


def added(scores: Floats, trees: Iterable[Packed[object]], cells: Floats) -> Floats:
    """Return the scores with the trees' values added, in turns."""
    scores = scores.copy()
    for position, tree in enumerate(trees):
        scores[position % len(scores)] += tree.verdicts(cells)
    return scores


def repeated(start: Sequence[float], rows: int) -> Floats:
    """Return the starting scores of so many rows."""
    return np.array(start)[:, None].repeat(rows, axis=1)


def _for_regression(schema: Schema[object]) -> Schema[object]:
    return Schema(schema.columns, (), "regression")
