"""Choosing how hard to prune, by cross-validation (Breiman et al., 1984)."""

from functools import partial
from typing import cast

import numpy as np
from attrs import evolve

from melon_fp.arrays import Floats
from melon_fp.data.schema import Y
from melon_fp.data.table import Table
from melon_fp.errors import OptionError
from melon_fp.evaluation.cluster import Workers
from melon_fp.evaluation.folds import Folds, rows_of_folds
from melon_fp.evaluation.scoring import SAME_SCORE
from melon_fp.evaluation.tuning import Trial, Tuning
from melon_fp.evaluation.validation import Scores, on_folds
from melon_fp.frozen_map import FrozenMap
from melon_fp.growth.grower import grow_jobs
from melon_fp.growth.job import Job, prepare
from melon_fp.growth.recipe import CART, Recipe
from melon_fp.pruning.cost_complexity import (
    cutting_alphas,
    leaf_costs,
    prune_cost_complexity,
    pruning_path,
)
from melon_fp.tree.judge import ALWAYS, Loss, judge_cuts
from melon_fp.tree.nodes import Tree
from melon_fp.tree.packing import pack, unpack
from melon_fp.tree.prediction import Model
from melon_fp.tree.purpose import Purpose

_CART = CART()


def tune_pruning(
    table: Table[Y],
    recipe: Recipe = _CART,
    *,
    loss: Loss | None = None,
    one_standard_error: bool = False,
    folds: Folds = 10,
    seed: int = 0,
    executor: Workers | None = None,
) -> Tuning[Tree[Y]]:
    """Grow a tree, and prune it by the alpha with the least cross-validated loss.

    Each fold grows one tree. Of equal losses the smallest tree wins; with `one_standard_error`,
    the smallest within a standard error of the least. For rare events use `loss="brier"`. Test
    rows count by the recipe's `class_weight`. A trial's settings are its `n_leaves` and `alpha`.

    >>> from melon_fp import table
    >>> noisy = table([(n,) for n in range(60)], [(n < 30) != (n % 10 == 5) for n in range(60)])
    >>> tuned = tune_pruning(noisy)
    >>> tuned.trials[0].settings["n_leaves"], tuned.chosen.settings["n_leaves"]
    (14, 2)
    """
    job = prepare(table, recipe, None)
    loss, rows = _checked_loss(job, loss), rows_of_folds(table, folds, seed)
    if one_standard_error and len(rows) < 2:
        raise OptionError("One fold has no standard error. Give at least two.")
    whole = unpack(*grow_jobs([job]))
    path = pruning_path(whole)
    # A step is best over a range of alphas, and is tried at the geometric middle of that range.
    roots = np.sqrt([step.alpha for step in path])
    measure = partial(_losses, np.append(roots[:-1] * roots[1:], np.inf), job.purpose, loss)
    [[by_fold]] = on_folds([recipe], [(table, rows)], measure, "tune_pruning", executor)
    losses = np.transpose(by_fold)
    trials = tuple(
        Trial(
            FrozenMap({"n_leaves": step.n_leaves, "alpha": step.alpha}), Scores(loss, tuple(each))
        )
        for step, each in zip(path, losses.tolist(), strict=True)
    )
    means = losses.mean(axis=1)

    def smallest_within(margin: float) -> int:
        return int(np.flatnonzero(means <= means.min() + margin + SAME_SCORE * means[-1])[-1])

    best = smallest_within(0.0)
    if one_standard_error:
        best = smallest_within(trials[best].scores.standard_error)
    return Tuning(prune_cost_complexity(whole, path[best].alpha), trials[best], trials)


def _checked_loss(job: Job[object], loss: Loss | None) -> Loss:
    allowed: list[Loss] = (
        ["error", "brier", "log_loss"] if job.schema.classes else ["squared_error"]
    )
    if job.purpose.criterion == "poisson":
        allowed.insert(0, "poisson")
    if loss not in (None, *allowed):
        raise OptionError(f"For {job.schema.task}, loss is one of {allowed}; got {loss!r}.")
    return loss or allowed[0]


def _losses(
    alphas: Floats, purpose: Purpose, loss: Loss, tree: Model[object], test: Table[object]
) -> Floats:
    """Return the loss of a fold's tree at each of the rising alphas, without making those trees."""
    packed = evolve(pack(cast("Tree[object]", tree)), purpose=purpose)
    steps = alphas.searchsorted(cutting_alphas(packed, leaf_costs(packed)))  # When each is cut.
    splits = packed.tests.width.nonzero()[0]
    order = splits[np.lexsort((-splits, steps[splits]))]
    _, unpruned, _, changes = judge_cuts(packed, test, order, ALWAYS, loss)
    return np.asarray((unpruned + np.bincount(steps, changes, len(alphas)).cumsum()).clip(min=0.0))
