"""Grow one tree on a teacher's opinions, and keep the leaves that pay for themselves."""

from typing import Literal

import numpy as np
from attrs import evolve

from melon_fp.arrays import Sparse
from melon_fp.checks import FLAG, NONE, one_of, whole
from melon_fp.data.schema import Y
from melon_fp.data.table import Table, reweighted
from melon_fp.errors import DataError
from melon_fp.fitting.budget import cheapest
from melon_fp.fitting.effects import encoding_of, on_own_columns
from melon_fp.fitting.estimates import estimated
from melon_fp.fitting.lesson import lesson_of, rows_to_make_up
from melon_fp.fitting.pricing import price_of
from melon_fp.fitting.sample import by_name, sample_of
from melon_fp.fitting.student import student_of
from melon_fp.fitting.teacher import teacher_of
from melon_fp.growth.grower import grow
from melon_fp.growth.job import Job, prepare, with_class_weights
from melon_fp.growth.recipe import CART, Recipe
from melon_fp.pruning.editing import relabel
from melon_fp.pruning.recounting import recounted
from melon_fp.tiers import expect
from melon_fp.tree.monotone import made_monotone
from melon_fp.tree.nodes import Tree
from melon_fp.tree.packed import with_figures
from melon_fp.tree.packing import unpack
from melon_fp.tree.purpose import (
    ClassWeights,
    Costs,
    Monotone,
    Purpose,
    check_classes,
    decide,
    with_rule,
)

# About so many cells are visited for each row of the lesson.
_WORK_PER_ROW = 1000


def fit(
    table: Table[Y],
    *,
    max_leaves: int | None = None,
    max_depth: int | None = None,
    min_samples_leaf: float | None = None,
    criterion: Literal["squared_error", "poisson"] | None = None,
    monotone: Monotone | None = None,
    class_weight: ClassWeights | Literal["balanced"] | None = None,
    costs: Costs | None = None,
    weights_are_counts: bool = False,
    seed: int = 0,
    threads: int | None = None,
) -> Tree[Y]:
    """Return the best small tree that we can find, with one feature in each test.

    `min_samples_leaf` counts the table's rows, or is a share of them. `costs` maps (true class,
    predicted class) to what that mistake costs, where others cost 1. The scale of the table's
    weights has no effect, unless `weights_are_counts` says that weight k stands for k rows.

    >>> from melon_fp import datasets
    >>> fit(datasets.watermelon("2.0", language="en"), max_leaves=2).groups
    (('clear',), ('slightly blurry', 'blurry'))
    """
    (whole(1) | NONE).check(max_leaves=max_leaves)
    one_of(["squared_error", "poisson", None]).check(criterion=criterion)
    recipe = CART(
        criterion=criterion or "entropy",
        max_leaf_nodes=max_leaves,
        max_depth=max_depth,
        min_samples_leaf=min_samples_leaf,
        monotone=monotone,
        class_weight=class_weight,
        seed=seed,
    )
    return fit_within(table, recipe, costs, weights_are_counts, threads)


def fit_within(
    table: Table[Y],
    recipe: Recipe,
    costs: Costs | None = None,
    weights_are_counts: bool = False,
    threads: int | None = None,
) -> Tree[Y]:
    """Do as `fit` does, with the criterion, limits, class weights and seed of a recipe."""
    FLAG.check(weights_are_counts=weights_are_counts)
    job, seed = prepare(table, recipe, threads), recipe.seed
    job = evolve(job, purpose=with_rule(job.purpose, Purpose(costs=costs)))
    check_classes(job.purpose, table.schema.classes)
    if not (target_spread(job) and table.columns):
        leaf = grow(table, evolve(job.recipe, max_depth=0))
        return relabel(leaf, costs=costs) if costs else leaf

    counted = with_class_weights(job.weights, job.targets, np.sign(job.class_weights))
    sample = sample_of(reweighted(table, counted), weights_are_counts, job.threads)
    expect(_WORK_PER_ROW * rows_to_make_up(sample))
    free = CART(criterion=recipe.criterion, monotone=recipe.monotone, seed=seed)
    encoding = encoding_of(sample, free, seed)
    teacher = teacher_of(encoding.honest, free, seed, job.threads)
    lesson = lesson_of(encoding.full, teacher, seed)
    student = student_of(lesson, recipe, job.purpose, encoding.crowded, job.threads)
    tree = cheapest(student, price_of(sample, teacher, student.job), recipe.max_leaf_nodes)
    tree, outputs = estimated(evolve(tree, purpose=job.purpose), encoding.full, lesson.opinions)

    # Back in the table's own terms, with the figures of its real rows.
    tree, order = on_own_columns(tree, encoding, table.schema)
    tree, classes = (
        evolve(recounted(tree, job, job.cells.T), between=tree.between),
        job.schema.classes,
    )
    outputs = outputs[order][:, by_name(classes).argsort()] if classes else outputs[order]
    targets, chances = decide(job.purpose, classes, outputs), Sparse.of(outputs[:, : len(classes)])
    return unpack(made_monotone(with_figures(tree, target=targets, distribution=chances)))


def target_spread(job: Job[object]) -> float:
    """Return half the range of the targets, unless it could not be squared."""
    spread = float(np.ptp(job.targets[job.rows] / 2))
    if spread and not 1e-140 < spread < 1e140:
        raise DataError(f"The targets span {spread:.0e}, too far from 1 to square. Rescale them.")
    return spread
