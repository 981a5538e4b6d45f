"""Overruling the grower at one node."""

from collections.abc import Iterable

import numpy as np
from attrs import evolve

from melon_fp.data.schema import Y
from melon_fp.data.table import Table, places_of, reweighted
from melon_fp.errors import OptionError, TreeError
from melon_fp.growth.grower import grow_jobs
from melon_fp.growth.job import Job, prepare
from melon_fp.growth.recipe import Recipe
from melon_fp.pruning.editing import Path, follow, grafted
from melon_fp.pruning.recounting import counting_job, pack_for, recounted
from melon_fp.tree.monotone import made_monotone
from melon_fp.tree.nodes import ThresholdSplit, Tree
from melon_fp.tree.packed import Packed
from melon_fp.tree.packing import pack, unpack
from melon_fp.tree.purpose import earliest_best, with_rule
from melon_fp.tree.routing import route, visits
from melon_fp.tree.traversal import with_children


def force_split(
    tree: Tree[Y],
    path: Path,
    table: Table[Y],
    recipe: Recipe,
    *,
    feature: str,
    threshold: float | None = None,
) -> Tree[Y]:
    """Split the node at a path on `feature`, and regrow below it from the table's rows there.

    Without a threshold, the recipe finds the feature's best split. `max_depth` counts from the root
    of the whole tree. The tree's class weights and monotone columns serve unless the recipe has
    its own.

    >>> from melon_fp import ID3, datasets, grow
    >>> melons = datasets.watermelon("2.0")
    >>> forced = force_split(grow(melons, ID3()), ["清晰"], melons, ID3(), feature="触感")
    >>> forced.children[0].feature
    '触感'
    """
    prepare(table, recipe, None)
    packed = pack_for(tree, table)
    if recipe.class_weight is None and (weights := tree.purpose.class_weights):
        recipe = evolve(recipe, class_weight={y: weights.get(y, 1.0) for y in table.schema.classes})
    job = prepare(table, evolve(recipe, monotone=recipe.monotone or tree.purpose.monotone), None)
    if recipe.max_leaf_nodes is not None:
        raise OptionError("max_leaf_nodes is a budget for a whole tree. Regrow under max_depth.")
    [column] = places_of([feature], table.columns)
    steps, _ = follow(tree, path)
    job = job_at(job, packed, table, [branch for _, branch in steps])
    if not len(job.rows):
        raise TreeError(f"No row of the table reaches the path {list(path)}, so nothing can grow.")

    stump = _best_stump(job, column) if threshold is None else _stump(job, column, threshold)
    if not stump.tests.width[0]:
        raise TreeError(
            f"The recipe finds no split on {feature!r} for the rows at the path {list(path)}: "
            "they are pure, too few, or alike in it. Choose another feature, or give a threshold."
        )
    depth = None if recipe.max_depth is None else max(0, recipe.max_depth - len(steps) - 1)
    job, top = evolve(job, recipe=evolve(job.recipe, max_depth=depth)), unpack(stump)
    parts = (job_at(job, stump, table, [branch]) for branch in range(len(top.children)))
    grown = zip(parts, top.children, strict=True)
    subtree = with_children(top, (unpack(*grow_jobs([p])) if len(p.rows) else x for p, x in grown))
    if steps and tree.purpose.criterion and with_rule(job.purpose, tree.purpose) != tree.purpose:
        # Whatever chose the splits, all the figures of one tree must be in the same units.
        there = reweighted(table.take(job.rows), job.weights[job.rows] * job.fractions)
        own = evolve(pack(subtree), purpose=tree.purpose)
        counted = recounted(own, counting_job(own, there), own.features_of(there))
        subtree = unpack(counted)
    forced = grafted(tree, path, subtree)
    return forced if (levelled := made_monotone(pack(forced))) is pack(forced) else unpack(levelled)


def job_at(job: Job[Y], packed: Packed[Y], table: Table[Y], branches: Iterable[int]) -> Job[Y]:
    """Return the job of the rows that a tree sends down some branches, one after another."""
    path = [0]
    for branch in branches:
        path.append(packed.first.item(path[-1]) + branch)
    width = np.zeros_like(packed.tests.width)
    width[path[:-1]] = packed.tests.width[path[:-1]]
    tree = packed.wiring._replace(tests=packed.tests._replace(width=width))
    rows, nodes, fractions = visits(route(tree, packed.features_of(table), job.rows, job.fractions))
    there = np.flatnonzero((nodes == path[-1]) & (fractions > 0))
    there = there[rows[there].argsort()]
    return evolve(job, rows=rows[there], fractions=fractions[there])


def _best_stump(job: Job[Y], column: int) -> Packed[Y]:
    alone = evolve(
        job,
        recipe=evolve(job.recipe, max_depth=1, min_impurity_decrease=0.0),
        ordered=job.ordered[job.ordered == column],
        categorical=job.categorical[job.categorical == column],
        features_per_node=len(job.cells),
    )
    return grow_jobs([alone])[0]


def _stump(job: Job[Y], column: int, threshold: float) -> Packed[Y]:
    """Return the split at a threshold, with its gaps shared or sent to the better side."""
    leaf = unpack(*grow_jobs([evolve(job, recipe=evolve(job.recipe, max_depth=0))]))
    learns = job.settings.learn and np.isnan(job.cells[column, job.rows]).any()
    name, schema = job.schema.names[column], job.schema
    sketches = (
        pack(ThresholdSplit(name, threshold, (leaf, leaf), shares=shares, schema=schema))
        for shares in ([(0.0, 1.0), (1.0, 0.0)] if learns else [(0.5, 0.5)])
    )
    stumps = [recounted(sketch, job, job.cells.T) for sketch in sketches]
    costs = np.array([s.statistics.weight[1:] @ s.statistics.impurity[1:] for s in stumps])
    return stumps[earliest_best(-costs, 1e-12 * costs.max())]
