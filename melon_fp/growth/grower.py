"""Growing a tree: one step, repeated over the frontiers in one of two orders."""

from collections.abc import Callable, Iterator
from functools import partial
from heapq import heappop, heappush
from typing import TypeVar

from melon_fp.data.table import Table
from melon_fp.growth.assembly import Batch, assemble
from melon_fp.growth.frontier import Frontier, children, root
from melon_fp.growth.job import Job, prepare
from melon_fp.growth.recipe import Recipe
from melon_fp.growth.step import Level, step
from melon_fp.tree.nodes import Tree
from melon_fp.tree.unpacking import unpack

Y = TypeVar("Y")


def grow(table: Table[Y], recipe: Recipe, *, threads: int | None = None) -> Tree[Y]:
    """Return the tree that a recipe grows on a table.

    Of equally good splits, the earliest column wins, then the lowest threshold. Large jobs use
    all cores unless `threads` says otherwise; the tree is the same.

    >>> from melon_fp import ID3, datasets
    >>> grow(datasets.watermelon("3.0-alpha", language="en"), ID3(max_depth=1))
    ThresholdSplit('sugar', 0.126, (Leaf('no'), Leaf('yes')))
    """
    job = prepare(table, recipe, threads)
    budget = recipe.max_leaf_nodes
    return unpack(
        assemble(job, _level_by_level(job) if budget is None else _best_first(job, budget))
    )


def _level_by_level(job: Job[object]) -> Iterator[Batch]:
    """Split every node that can be split. A level too large for one batch goes depth first."""
    pending: list[Callable[[], Frontier]] = [partial(root, job)]
    made = 0
    while pending:
        frontier = pending.pop()()
        level = step(job, frontier)
        yield _batch(frontier, level)
        nodes = range(len(frontier.parents))
        pending += reversed(children(job, frontier, level.splits.routes, made, nodes))
        made += len(nodes)


def _best_first(job: Job[object], budget: int) -> Iterator[Batch]:
    """Make the split that lowers impurity most, among those that fit the budget of leaves."""
    waiting: list[tuple[float, int, int, Frontier, Level]] = []
    pending: list[Callable[[], Frontier]] = [partial(root, job)]
    made, leaves = 0, 1
    while True:
        while pending:
            frontier = pending.pop(0)()
            level = step(job, frontier)
            yield _batch(frontier, level)
            for node in level.splits.tests.width.nonzero()[0].tolist():
                # Rounded, so that of equal decreases the earliest node wins.
                priority = -float(f"{level.decrease[node]:.10e}")
                heappush(waiting, (priority, made, node, frontier, level))
            made += len(frontier.parents)
        if not waiting or leaves == budget:
            return
        _, offset, node, frontier, level = heappop(waiting)
        if leaves + (added := level.splits.tests.width[node] - 1) <= budget:
            leaves += added
            pending = children(job, frontier, level.splits.routes, offset, range(node, node + 1))


def _batch(frontier: Frontier, level: Level) -> Batch:
    tests, between, _ = level.splits
    return Batch(frontier.parents, frontier.share, level.summary, tests, between)
