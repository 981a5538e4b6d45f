"""Overruling the grower at one node."""

from collections.abc import Iterable
from typing import TypeVar

import numpy as np
from attrs import evolve

from melon_fp.arrays import Floats
from melon_fp.data.table import Table, places_of, reweighted
from melon_fp.errors import OptionError, TreeError
from melon_fp.growth.grower import grow_job
from melon_fp.growth.job import Job, prepare
from melon_fp.growth.recipe import Recipe
from melon_fp.pruning.editing import Path, follow, replace_at
from melon_fp.pruning.recounting import pack_for, recount
from melon_fp.tree.nodes import ThresholdSplit, Tree, with_children
from melon_fp.tree.packed import Packed
from melon_fp.tree.packing import pack
from melon_fp.tree.routing import branches_at, parts_in

Y = TypeVar("Y")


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

    Without a threshold, the recipe finds the feature's best split. At a given threshold, rows with
    gaps are shared. `max_depth` counts from the root of the whole tree.

    >>> from melon_fp import ID3, datasets, grow
    >>> melons = datasets.watermelon("2.0")
    >>> forced = force_split(grow(melons, ID3()), ["清晰"], melons, ID3(), feature="触感")
    >>> forced.children[0].feature
    '触感'
    """
    job, packed = prepare(table, recipe, None), pack_for(tree, table)
    if recipe.max_leaf_nodes is not None:
        raise OptionError("max_leaf_nodes is a budget for a whole tree. Regrow under max_depth.")
    [column] = places_of([feature], table.columns)
    steps, _ = follow(tree, path)
    job = job_at(job, packed, packed.encode(table), (branch for _, branch in steps))
    if not len(job.rows):
        raise TreeError(f"No row of the table reaches the path {list(path)}, so nothing can grow.")

    stump = (
        _best_stump(job, column) if threshold is None else _stump(job, table, feature, threshold)
    )
    if not stump.children:
        raise TreeError(
            f"The recipe finds no split on {feature!r} for the rows at the path {list(path)}: "
            "they are pure, too few, or alike in it. Choose another feature, or give a threshold."
        )
    depth = None if recipe.max_depth is None else max(0, recipe.max_depth - len(steps) - 1)
    job, cells = evolve(job, recipe=evolve(recipe, max_depth=depth)), pack(stump).encode(table)
    parts = (job_at(job, pack(stump), cells, [branch]) for branch in range(len(stump.children)))
    grown = zip(parts, stump.children, strict=True)
    below = tuple(grow_job(part) if len(part.rows) else empty for part, empty in grown)
    return replace_at(tree, path, with_children(stump, below))


def job_at(job: Job[Y], packed: Packed[Y], cells: Floats, branches: Iterable[int]) -> Job[Y]:
    """Return the job of the rows that a tree sends down some branches, one after another."""
    node, rows, fractions = 0, job.rows.astype(np.int64), job.fractions
    for branch in branches:
        taken = branches_at[len(rows)](packed.tests, np.full(len(rows), node), cells, rows)
        node = packed.first.item(node) + branch
        fractions = fractions * parts_in(taken, branch, packed.share[node])
        rows, fractions = rows[fractions > 0], fractions[fractions > 0]
    return evolve(job, rows=rows.astype(np.uint32), fractions=fractions)


def _best_stump(job: Job[Y], column: int) -> Tree[Y]:
    alone = evolve(
        job,
        recipe=evolve(job.recipe, max_depth=1, min_impurity_decrease=0.0),
        ordered=job.ordered[job.ordered == column],
        categorical=job.categorical[job.categorical == column],
        features_per_node=len(job.cells),
    )
    return grow_job(alone)


def _stump(job: Job[Y], table: Table[Y], feature: str, threshold: float) -> Tree[Y]:
    leaf = grow_job(evolve(job, recipe=evolve(job.recipe, max_depth=0)))
    # With the node's own figures, so that it is recounted under the recipe's class weights.
    sketch = ThresholdSplit(
        feature,
        threshold,
        (leaf, leaf),
        weight=leaf.weight,
        counts=leaf.counts,
        impurity=leaf.impurity,
        schema=table.schema,
    )
    return recount(sketch, reweighted(table.take(job.rows), job.weights[job.rows] * job.fractions))
