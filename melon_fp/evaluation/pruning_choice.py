"""Choosing how hard to prune, by cross-validation (Breiman et al., 1984)."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Generic, TypeVar

import numpy as np
from attrs import frozen

from melon_fp.arrays import Floats
from melon_fp.data.encoding import encode_targets
from melon_fp.data.schema import Y_co
from melon_fp.data.table import Table, arrays
from melon_fp.errors import DataError, OptionError
from melon_fp.evaluation.folds import Folds, rows_of_folds
from melon_fp.evaluation.path_losses import Loss, path_losses
from melon_fp.evaluation.scoring import SAME_SCORE
from melon_fp.evaluation.tabulated import Tabulated, figure, tabulate
from melon_fp.evaluation.validation import Scores, estimate, on_folds
from melon_fp.growth.collapsing import keep_splits
from melon_fp.growth.grower import grow_job
from melon_fp.growth.job import prepare
from melon_fp.growth.recipe import CART, Recipe
from melon_fp.pruning.cost_complexity import cutting_alphas, leaf_costs, pruning_path
from melon_fp.tree.nodes import Tree
from melon_fp.tree.packing import pack
from melon_fp.tree.unpacking import unpack

if TYPE_CHECKING:
    from concurrent.futures import Executor

Y = TypeVar("Y")

_CART = CART()
_LOSSES: dict[str, tuple[Loss, ...]] = {
    "classification": ("error", "brier", "log_loss"),
    "regression": ("squared_error",),
}


@frozen
class ScoredStep:
    """A tree on the pruning path, and the loss of the folds' trees when pruned as hard."""

    alpha: float
    n_leaves: int
    loss: Scores


@frozen
class PruningChoice(Tabulated, Generic[Y_co]):
    """The pruned tree, its step, and all the steps from the whole tree to a leaf."""

    tree: Tree[Y_co]
    chosen: ScoredStep
    steps: tuple[ScoredStep, ...]

    def __str__(self) -> str:
        return tabulate(
            ["leaves", "alpha", self.chosen.loss.metric, ""],
            (
                [
                    step.n_leaves,
                    figure(step.alpha),
                    estimate(step.loss),
                    "←" * (step == self.chosen),
                ]
                for step in self.steps
            ),
        )


def tune_pruning(
    table: Table[Y],
    recipe: Recipe = _CART,
    *,
    loss: Loss | None = None,
    one_standard_error: bool = False,
    folds: Folds = 10,
    seed: int = 0,
    executor: Executor | None = None,
) -> PruningChoice[Y]:
    """Grow a tree, and prune it by the alpha with the least cross-validated loss.

    Each fold grows one tree. Of equal losses the smallest tree wins; with `one_standard_error`,
    the smallest within a standard error of the least. For rare events use `loss="brier"`. Test
    rows count by the recipe's `class_weight`.

    >>> from melon_fp import table
    >>> noisy = table([(n,) for n in range(60)], [(n < 30) != (n % 10 == 5) for n in range(60)])
    >>> choice = tune_pruning(noisy)
    >>> choice.steps[0].n_leaves, choice.chosen.n_leaves
    (14, 2)
    """
    job = prepare(table, recipe, None)
    loss, rows = _checked_loss(table, loss), rows_of_folds(table, folds, seed)
    if one_standard_error and len(rows) < 2:
        raise OptionError("One fold has no standard error. Give at least two.")
    whole = grow_job(job)
    path = pruning_path(whole)
    # A step is best over a range of alphas, and is tried at the geometric middle of that range.
    roots = np.sqrt([step.alpha for step in path])
    measure = partial(_losses, np.append(roots[:-1] * roots[1:], np.inf), job.class_weights, loss)
    [[by_fold]] = on_folds([recipe], [(table, rows)], measure, "tune_pruning", executor)
    losses = np.transpose(by_fold)
    steps = tuple(
        ScoredStep(step.alpha, step.n_leaves, Scores(loss, tuple(values)))
        for step, values in zip(path, losses.tolist(), strict=True)
    )
    means = losses.mean(axis=1)

    def smallest_within(margin: float) -> ScoredStep:
        limit = means.min() + margin + SAME_SCORE * means[-1]
        return steps[int(np.flatnonzero(means <= limit)[-1])]

    chosen = smallest_within(0.0)
    if one_standard_error:
        chosen = smallest_within(chosen.loss.standard_error)
    packed = pack(whole)
    tree = unpack(keep_splits(packed, cutting_alphas(packed, leaf_costs(packed)) > chosen.alpha))
    return PruningChoice(tree, chosen, steps)


def _checked_loss(table: Table[object], loss: Loss | None) -> Loss:
    allowed = _LOSSES[table.schema.task]
    if loss not in (None, *allowed):
        raise OptionError(f"For {table.schema.task}, loss is one of {list(allowed)}; got {loss!r}.")
    return loss or allowed[0]


def _losses(
    alphas: Floats, class_weights: Floats, loss: Loss, tree: Tree[object], test: Table[object]
) -> Floats:
    """Return the loss of a fold's tree when it is pruned by each of the rising alphas."""
    packed, (_, targets, weights) = pack(tree), arrays(test)
    if len(class_weights):
        weights = weights * class_weights[targets.astype(np.int64)]
    if not weights.any():
        raise DataError("class_weight leaves a fold's test rows no weight. Use fewer folds.")
    truth = np.array(encode_targets(packed.schema, test))
    lifetimes = alphas.searchsorted(cutting_alphas(packed, leaf_costs(packed)))
    return path_losses(packed, lifetimes, len(alphas), packed.encode(test), truth, weights, loss)
