"""`optimal_tree`: start from the best tree that grows, and search until none can be better."""

from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from math import fsum, inf
from time import monotonic
from typing import Generic, Literal

import numpy as np
from attrs import evolve, frozen

from melon_fp.arrays import Floats, Sparse
from melon_fp.checks import AMOUNT, NONE
from melon_fp.data.schema import Y, Y_co
from melon_fp.data.table import Table
from melon_fp.errors import OptionError
from melon_fp.evaluation.running import with_progress
from melon_fp.fitting.budget import best_splits
from melon_fp.fitting.fit import target_spread
from melon_fp.fitting.student import Student
from melon_fp.growth.job import Job, prepare
from melon_fp.growth.recipe import CART, Recipe
from melon_fp.optimal.intervals import cuts_left
from melon_fp.optimal.planting import planted
from melon_fp.optimal.problem import Subset, everything, posed
from melon_fp.optimal.search import OutOfTimeError, Search, Solution
from melon_fp.pruning.recounting import recounted
from melon_fp.tree.criteria import ENTROPY
from melon_fp.tree.nodes import Tree
from melon_fp.tree.packed import Packed, keep_splits
from melon_fp.tree.packing import unpack
from melon_fp.tree.purpose import (
    ClassWeights,
    Costs,
    Purpose,
    check_classes,
    cost_matrix,
    with_rule,
)

TIME_LIMIT = 60
_DEEPEST = 20
_WORK_PER_LEVEL, _SHORT = 32, 2e9


@frozen
class Optimum(Generic[Y_co]):
    """A tree, its `loss` with the cost of its leaves, and a loss that no such tree beats.

    `restricted` names the columns of many categories, of which it tries only some groupings.
    """

    tree: Tree[Y_co]
    loss: float
    lower_bound: float
    restricted: tuple[str, ...] = ()

    @property
    def is_optimal(self) -> bool:
        """Whether the search has proved that no tree is better."""
        return self.lower_bound >= self.loss


def gap_text(found: Optimum[object]) -> str:
    """Say what a search that ran out of time has left open."""
    return (
        f"The time ran out with a loss of {found.loss:.6g}, where {found.lower_bound:.6g} may be "
        "possible. Allow more time, or less depth."
    )


def optimal_tree(
    table: Table[Y],
    *,
    max_depth: int,
    leaf_cost: float = 0,
    min_samples_leaf: float | None = None,
    class_weight: ClassWeights | Literal["balanced"] | None = None,
    costs: Costs | None = None,
    time_limit: float | None = TIME_LIMIT,
    threads: int | None = None,
) -> Optimum[Y]:
    """Return the binary tree with the least weighted mistakes, or squared error, plus leaf costs.

    After `time_limit` seconds it returns the best so far, with the gap that is left.

    >>> from melon_fp import datasets
    >>> best = optimal_tree(datasets.watermelon("3.0-alpha"), max_depth=2)
    >>> best.loss, best.is_optimal
    (0.0, True)
    """
    recipe = CART(max_depth=max_depth, min_samples_leaf=min_samples_leaf, class_weight=class_weight)
    return optimal_within(table, recipe, costs, leaf_cost, time_limit, threads)


def optimal_within(
    table: Table[Y],
    recipe: Recipe,
    costs: Costs | None,
    leaf_cost: float,
    time_limit: float | None,
    threads: int | None = None,
) -> Optimum[Y]:
    """Do as `optimal_tree` does, with the limits and class weights of a recipe."""
    AMOUNT.check(leaf_cost=leaf_cost)
    (AMOUNT | NONE).check(time_limit=time_limit)
    if (max_depth := recipe.max_depth) is None or max_depth > _DEEPEST:
        raise OptionError(
            f"An optimal tree needs a max_depth up to {_DEEPEST}, such as 3; got {max_depth}."
        )
    if (rest := evolve(recipe, max_depth=None, min_samples_leaf=None, class_weight=None)) != CART():
        raise OptionError(
            f"An optimal tree cannot honour {repr(rest)[len('CART(') : -1]}. Leave that out."
        )
    deadline = inf if time_limit is None else monotonic() + time_limit
    job = prepare(table, recipe, threads)
    job = evolve(job, purpose=with_rule(job.purpose, Purpose(costs=costs)))
    check_classes(job.purpose, job.schema.classes)
    target_spread(job)

    def loss_of(tree: Packed[Y]) -> float:
        return fsum((_student(job).node_losses(tree) + leaf_cost)[tree.tests.width == 0])

    question = posed(job, leaf_cost)
    problem, restricted = question.problem, question.chains.restricted
    # A short search ends sooner than trees are grown, so those wait until they are needed.
    grows_first = bool(restricted) or problem.places.size * _WORK_PER_LEVEL**max_depth > _SHORT
    trees = [*_grown(job, leaf_cost)] if grows_first else []
    bar = min(map(loss_of, trees), default=inf) - question.unavoidable
    best, is_done = Solution(inf, bar), True
    if len(problem.places) and len(job.rows) >= 2 * problem.least:
        search, subset = Search(problem, deadline), everything(problem)
        best, is_done = _searched(search, subset, max_depth, bar, job.threads)
        search.deadline = inf
        trees += [planted(job, question, search, subset, best)] if best.cost < inf else []
    if not (grows_first or (is_done and trees)):
        trees += _grown(job, leaf_cost)
    loss = loss_of(tree := min(trees, key=loss_of))
    bound = (
        loss
        if is_done
        else min(loss, question.unavoidable + max(best.bound - problem.tolerance, 0))
    )
    return Optimum(unpack(tree), loss, bound, restricted)


def _searched(
    search: Search, subset: Subset, depth: int, bar: float, threads: int
) -> tuple[Solution, bool]:
    """Return the best solution, and whether the search ran to its end."""
    best, cuts = Solution(inf, 0.0), max(1, int(subset.ends.sum()))

    def percents() -> Iterator[int]:
        nonlocal best
        done = 0
        for best, queue in search.improving(subset, depth, bar, threads):  # noqa: B007
            now = max(done, 100 - 100 * cuts_left(queue) // cuts) if queue else done
            yield from range(done, done := now)

    with suppress(OutOfTimeError):
        deque(with_progress(percents(), 100, "cuts settled"), maxlen=0)
        return best, True
    return best, False


def _student(job: Job[Y]) -> Student[Y]:
    """Return `fit`'s grower, with the loss that is minimised here."""

    def losses(weight: Floats, impurity: Floats, counts: Sparse) -> Floats:
        if not job.schema.classes:
            return weight * impurity
        masses = counts.dense() * job.class_weights
        if job.purpose.costs:
            return np.asarray((masses @ cost_matrix(job.purpose, job.schema.classes)).min(axis=1))
        masses[np.arange(len(masses)), masses.argmax(axis=1)] = 0
        return np.asarray(masses.sum(axis=1))

    return Student(job, losses, np.zeros(len(job.targets)), np.zeros(len(job.cells) + 1, bool))


def _grown(job: Job[Y], price: float) -> Iterator[Packed[Y]]:
    """Yield the greedy trees and one that looks ahead, each with only the leaves that pay."""
    student = _student(job)
    trees = [student.greedy(price)]
    if job.schema.classes:
        by_entropy = _student(evolve(job, settings=job.settings._replace(criterion=ENTROPY)))
        trees.append(recounted(by_entropy.greedy(price), job, job.cells.T))
    if trees[0].tests.width[0] and student.may_look_ahead:
        trees.append(student.looking_ahead(price))
    for tree in trees:
        yield keep_splits(tree, best_splits(tree, student.node_losses(tree), price, None))
