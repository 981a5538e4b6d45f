"""What all ensembles do with one tree: reweight its rows, and apply it."""

from collections.abc import Iterable

import numpy as np
from attrs import evolve

from melon_fp.arrays import Flags, Floats, read_only
from melon_fp.data.schema import Y
from melon_fp.data.table import Table, reweighted
from melon_fp.growth.job import Job, prepare, with_class_weights
from melon_fp.growth.recipe import Recipe
from melon_fp.tree.packed import Packed
from melon_fp.tree.purpose import decide


def resampled(job: Job[Y], weights: Floats, seed: int) -> Job[Y]:
    """Return a job under other row weights, with the same ranks. Weight 0 leaves a row out."""
    rows = job.rows if weights.all() else job.rows.compress(weights.take(job.rows) > 0)
    return evolve(
        job,
        rows=rows,
        fractions=job.fractions[: len(rows)],
        weights=read_only(weights),
        total_weight=float(with_class_weights(weights, job.targets, job.class_weights).sum()),
        seed=seed,
    )


def seed_of(recipe: Recipe, seed: int, position: int) -> int:
    """Return the seed by which the tree at a position draws its features."""
    return int(recipe.seed) + (int(seed) << 32) + position


def without_class_weights(
    table: Table[Y], recipe: Recipe, threads: int | None
) -> tuple[Table[Y], Recipe]:
    """Check and rank the table, and move class weights into its rows, where boosting sees them."""
    job = prepare(table, recipe, threads)
    if recipe.class_weight is None:
        return table, recipe
    weighed = reweighted(table, with_class_weights(job.weights, job.targets, job.class_weights))
    return weighed, evolve(recipe, class_weight=None)


class OutOfBag:
    """Gathers what trees say of the training rows that they did not draw."""

    def __init__(self, job: Job[object]) -> None:
        self._job, self._asked = job, np.zeros(len(job.targets))
        self._totals = np.zeros((len(job.schema.classes) or 1, len(job.targets)))

    def ask(self, tree: Packed[object], left_out: Flags) -> None:
        """Put to a tree the rows that it did not draw."""
        unseen = left_out.nonzero()[0]
        outputs = tree.outputs(self._job.cells.take(unseen, axis=1).T)
        for totals, column in zip(self._totals, outputs.T, strict=True):
            totals[unseen] += column
        self._asked += left_out

    def misses(self) -> tuple[Floats, Floats]:
        """Return each row's verdict less its target, and its weight: 0 if no tree was asked."""
        job, means = self._job, (self._totals / np.maximum(self._asked, 1)).T
        return decide(job.purpose, job.schema.classes, means) - job.targets, job.weights * (
            self._asked > 0
        )


def softmax(scores: Floats) -> Floats:
    """Return the probabilities that classes × rows of scores stand for."""
    odds: Floats = np.exp(scores - scores.max(axis=0))
    odds /= odds.sum(axis=0)
    return odds


def as_figures(values: Iterable[float]) -> tuple[float, ...]:
    """Return numbers in the form that a frozen value can hold."""
    return tuple(map(float, values))
