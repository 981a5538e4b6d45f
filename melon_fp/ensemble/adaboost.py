"""AdaBoost for any number of classes: SAMME (Zhu, Zou, Rosset and Hastie, 2009)."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Generic

import numpy as np
from attrs import field, frozen

from melon_fp.arrays import Floats
from melon_fp.checks import SHARE, whole
from melon_fp.data.schema import Y, Y_co
from melon_fp.data.table import Table
from melon_fp.ensemble.members import (
    as_figures,
    check_boostable,
    resampled,
    seed_of,
    softmax,
    without_class_weights,
)
from melon_fp.errors import DataError, TreeError
from melon_fp.growth.grower import grow_together
from melon_fp.growth.job import Job, prepare
from melon_fp.growth.recipe import CART, Recipe
from melon_fp.tree.ensemble import Ensemble
from melon_fp.tree.nodes import Tree
from melon_fp.tree.packing import unpack

_STUMP = CART(max_depth=1)
# A smaller vote is no better than chance, but for rounding.
_LEAST_VOTE = 1e-6
# By how much a faultless tree, whose vote should be infinite, outvotes all the others together.
_DECISIVE = 40.0
# No row's weight underflows, so an error of 0 means that no row is wrong.
_LEAST_WEIGHT = 1e-100


@frozen(repr=False)
class AdaBoost(Ensemble[Y_co]):
    """Trees with a vote each, and the weighted error that earned it.

    The probabilities are the softmax of the classes' votes.
    """

    votes: tuple[float, ...] = field(converter=as_figures)
    errors: tuple[float, ...] = field(converter=as_figures)

    method = "adaboost"

    if TYPE_CHECKING:  # Its trees predict its own labels.

        @property
        def trees(self) -> tuple[Tree[Y_co], ...]: ...

    def __attrs_post_init__(self) -> None:
        super().__attrs_post_init__()
        if not (
            self.schema.classes and len(self._trees.packed) == len(self.votes) == len(self.errors)
        ):
            raise TreeError("AdaBoost needs classes, and one vote and one error for each tree.")
        if min(self.votes) <= 0:
            raise TreeError(f"Every vote must be above 0; got {min(self.votes)}.")

    def _outputs(self, cells: Floats) -> Floats:
        scores, every = np.zeros((len(self.schema.classes), len(cells))), np.arange(len(cells))
        for tree, vote in zip(self._trees.packed, self.votes, strict=True):
            scores[tree.verdicts(cells).astype(np.int64), every] += vote
        return softmax(scores).T

    def _influence(self) -> tuple[float, ...]:
        return self.votes


@frozen
class Round(Generic[Y_co]):
    """One round of AdaBoost: its tree, that tree's weighted error, and its vote."""

    tree: Tree[Y_co]
    error: float
    vote: float
    _weights: bytes = field(repr=False)

    @property
    def weights(self) -> tuple[float, ...]:
        """The weight of each row when the tree was grown. They sum to 1."""
        return tuple(np.frombuffer(self._weights).tolist())


def adaboost(
    table: Table[Y],
    recipe: Recipe = _STUMP,
    *,
    rounds: int = 50,
    learning_rate: float = 1.0,
    seed: int = 0,
    threads: int | None = None,
) -> AdaBoost[Y]:
    """Return the trees of `adaboost_rounds`, voting together. The default recipe grows stumps.

    >>> from melon_fp import accuracy, datasets
    >>> melons = datasets.watermelon("3.0-alpha")
    >>> accuracy(adaboost(melons, rounds=20), melons)
    1.0
    """
    played = adaboost_rounds(
        table, recipe, rounds=rounds, learning_rate=learning_rate, seed=seed, threads=threads
    )
    trees, votes, errors = zip(*((one.tree, one.vote, one.error) for one in played), strict=True)
    return AdaBoost(
        table.schema, trees, votes, errors, purpose=prepare(table, recipe, threads).purpose
    )


def adaboost_rounds(
    table: Table[Y],
    recipe: Recipe = _STUMP,
    *,
    rounds: int = 50,
    learning_rate: float = 1.0,
    seed: int = 0,
    threads: int | None = None,
) -> Iterator[Round[Y]]:
    """Return the rounds one at a time, each with the row weights that it faced.

    They end early with a faultless tree, or before one that is no better than chance. The first
    tree is always kept.

    >>> from melon_fp import table
    >>> first, second = adaboost_rounds(table([(1,), (2,), (3,), (4,)], [*"aaba"]), rounds=2)
    >>> first.error, [round(weight, 3) for weight in second.weights]
    (0.25, [0.167, 0.167, 0.5, 0.167])
    """
    whole(1).check(rounds=rounds)
    whole(0).check(seed=seed)
    SHARE.check(learning_rate=learning_rate)
    job = prepare(*without_class_weights(table, recipe, threads), threads)
    if not job.schema.classes:
        raise DataError("adaboost needs classes. For regression, use gradient_boost.")
    check_boostable(recipe, job.schema)
    return _played(job, rounds, float(learning_rate), seed)


def _played(job: Job[Y], rounds: int, rate: float, seed: int) -> Iterator[Round[Y]]:
    """Fold one step over the rounds. All that passes from one to the next is the row weights."""
    cells, floor = job.cells.T, _LEAST_WEIGHT * (job.weights > 0)
    rivals = len(np.unique(job.targets[job.rows])) - 1

    def step(weights: Floats, position: int, votes: float) -> tuple[Round[Y], Floats]:
        # At the table's own scale, a recipe's limits on weight keep their meaning.
        sample = resampled(job, weights * job.total_weight, seed_of(job.recipe, seed, position))
        [tree] = grow_together([sample])
        wrong = tree.verdicts(cells) != job.targets
        error = float((weights * wrong).sum())
        odds = max(1 - error, _LEAST_WEIGHT) * rivals / error if error else math.inf
        vote = max(rate * math.log(odds), rate * _LEAST_VOTE) if error else votes + _DECISIVE
        kept = math.exp(-vote)
        after = np.maximum(weights * np.maximum(wrong, kept), floor)
        return Round(unpack(tree), error, vote, weights.tobytes()), after / after.sum()

    weights, votes = job.weights / job.total_weight, 0.0
    for position in range(rounds):
        played, weights = step(weights, position, votes)
        useless = played.vote <= rate * _LEAST_VOTE
        if not (useless and position):
            yield played
        if useless or not played.error:
            return
        votes += played.vote
