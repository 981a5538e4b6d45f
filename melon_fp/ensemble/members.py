"""What all ensembles do with one tree: reweight its rows, and apply it."""

from collections.abc import Iterable

import numpy as np
from attrs import evolve

from melon_fp.arrays import Flags, Floats, read_only
from melon_fp.data.schema import Schema, Y
from melon_fp.data.table import Table, reweighted
from melon_fp.errors import OptionError
from melon_fp.growth.job import Job, prepare, with_class_weights
from melon_fp.growth.recipe import Recipe
from melon_fp.tree.packed import Packed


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


def check_boostable(recipe: Recipe, schema: Schema[object]) -> None:
    """Refuse a constraint that boosting would break."""
    if recipe.monotone and len(schema.classes) > 2:
        raise OptionError(
            "Among more than two classes, boosting cannot keep a probability monotone. "
            "Use random_forest or fit."
        )


class OutOfBag:
    """Gathers what trees say of the training rows that they did not draw."""

    def __init__(self, job: Job[object]) -> None:
        self._cells, self.asked = job.cells, np.zeros(len(job.targets))
        self._totals = np.zeros((len(job.targets), len(job.schema.classes) or 1))

    def ask(self, tree: Packed[object], left_out: Flags | Floats) -> None:
        """Put to a tree the rows that it did not draw, each by the share that was left out."""
        unseen = left_out.nonzero()[0]
        cells = self._cells.take(unseen, axis=1).T
        tree.add_outputs(self._totals, cells, unseen, left_out[unseen].astype(np.float64))
        self.asked += left_out

    def means(self) -> Floats:
        """Return each row's mean output: 0 if no tree was asked."""
        return self._totals / np.maximum(self.asked, 1e-300)[:, None]


def softmax(scores: Floats) -> Floats:
    """Return the probabilities that classes × rows of scores stand for."""
    odds: Floats = np.exp(scores - scores.max(axis=0))
    odds /= odds.sum(axis=0)
    return odds


def as_figures(values: Iterable[float]) -> tuple[float, ...]:
    """Return numbers in the form that a frozen value can hold."""
    return tuple(map(float, values))
