"""Growing a tree: one step, repeated over the frontiers in one of two orders."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from heapq import heappop, heappush
from itertools import islice, repeat
from typing import TypeAlias

from melon_fp.data.schema import Y
from melon_fp.data.table import Table
from melon_fp.growth.assembly import Batch, Figures, assemble
from melon_fp.growth.frontier import Frontier, Routes, children, close_together, most_nodes, root
from melon_fp.growth.job import Job, prepare
from melon_fp.growth.pre_pruning import Gate
from melon_fp.growth.recipe import Recipe
from melon_fp.growth.release8 import collapse
from melon_fp.growth.step import Level, step
from melon_fp.tree.monotone import made_monotone
from melon_fp.tree.nodes import Tree
from melon_fp.tree.packed import MOST_NODES, Packed
from melon_fp.tree.packing import unpack
from melon_fp.tree.trace import Decision, Trace

_ROWS_TOGETHER = 200_000
_FEW_CLASSES = 4

# A frontier that takes up memory only once it is asked for.
_Later: TypeAlias = Callable[[], Frontier]
# Says which splits of a range of a level's nodes are made, by returning only their routes.
_Admit: TypeAlias = Callable[[Frontier, Level, int, range], Routes]


def grow(
    table: Table[Y],
    recipe: Recipe,
    *,
    validation: Table[object] | None = None,
    threads: int | None = None,
) -> Tree[Y]:
    """Return the tree that a recipe grows on a table.

    Of equally good splits, the earliest column wins, then the lowest threshold. With `validation`,
    a split is made only if it lowers the loss on those rows: their mistakes, or their impurity.
    Large jobs use all cores unless `threads` says otherwise; the tree is the same.

    >>> from melon_fp import ID3, datasets
    >>> grow(datasets.watermelon("3.0-alpha", language="en"), ID3(max_depth=1))
    ThresholdSplit('sugar', 0.126, (Leaf('no'), Leaf('yes')))
    """
    job = prepare(table, recipe, threads)
    [tree] = grow_jobs([job], None if validation is None else Gate(job, validation))
    return unpack(tree)


def grow_jobs(jobs: Sequence[Job[Y]], gate: Gate | None = None) -> list[Packed[Y]]:
    """Return a tree for each job, all grown in one frontier. A gate may refuse splits."""
    job, admit = jobs[0], gate.admit if gate else _admit_all
    order = _level_by_level if job.recipe.max_leaf_nodes is None else _best_first
    room = max(MOST_NODES, 2 * len(job.targets)) * len(jobs)
    trees = list(map(made_monotone, assemble(job, order(job, partial(root, *jobs), admit, room))))
    return [collapse(tree, job.settings.case) for tree in trees] if job.recipe.collapse else trees


def batches_of(job: Job[object]) -> Iterator[Batch]:
    """Yield the nodes of a tree with no budget of leaves. The first batch is its root."""
    return _level_by_level(job, partial(root, job), _admit_all, MOST_NODES)


def _level_by_level(job: Job[object], start: _Later, admit: _Admit, room: int) -> Iterator[Batch]:
    """Split every node that can be split. A level too large for one batch goes depth first."""
    pending, made = [(job, start)], 0
    while pending:
        job, frontier = close_together(pending[-1][0], pending.pop()[1]())
        level, nodes = step(job, frontier, room), range(len(frontier.parents))
        yield batch_of(frontier, level)
        routes = admit(frontier, level, made, nodes)
        # A gate's verdicts on shared rows depend on their order, which more batches would change.
        below = children(job, frontier, routes, made, nodes, to_copy=admit is _admit_all)
        pending += zip(repeat(job), reversed(below))
        made, room = made + len(nodes), room - len(routes.parent)
        del job, frontier, level, routes, below  # Their arrays go once the children are dealt.


def _best_first(job: Job[object], start: _Later, admit: _Admit, room: int) -> Iterator[Batch]:
    """Make the split that lowers impurity most, among those that fit the budget of leaves."""
    waiting: list[tuple[float, int, int, Frontier, Level]] = []
    pending, made, budget = [start], 0, (job.recipe.max_leaf_nodes or 1) - 1
    while True:
        while pending:
            frontier = pending.pop(0)()
            level = step(job, frontier, room)
            yield batch_of(frontier, level)
            for node in level.splits.tests.width.nonzero()[0].tolist():
                # Rounded, so that of equal decreases the earliest node wins.
                priority = -float(f"{level.decrease[node]:.10e}")
                heappush(waiting, (priority, made, node, frontier, level))
            made += len(frontier.parents)
        if not (waiting and budget):
            return
        _, offset, node, frontier, level = heappop(waiting)
        if (added := level.splits.tests.width.item(node) - 1) <= budget:
            nodes = range(node, node + 1)
            pending = children(job, frontier, admit(frontier, level, offset, nodes), offset, nodes)
            budget -= added if pending else 0


def _admit_all(frontier: Frontier, level: Level, offset: int, nodes: range) -> Routes:
    return level.splits.routes


def batch_of(frontier: Frontier, level: Level) -> Batch:
    """Return what is kept of a frontier that has been decided."""
    tests, between, _ = level.splits
    places = frontier.trees, frontier.parents, frontier.share
    is_small = level.summary.counts.shape[1] <= _FEW_CLASSES
    figures = level.summary if is_small else Figures.of(level.summary)
    return Batch(*places, figures, tests, between, level.combinations)


def grow_together(jobs: Iterable[Job[Y]]) -> Iterator[Packed[Y]]:
    """Yield the trees of jobs that differ only in their rows, weights, targets and seeds.

    Small trees grow side by side in one frontier, where they share the cost of each step.
    """
    pending = iter(jobs)
    for job in pending:
        yield from grow_jobs([job, *islice(pending, company(job) - 1)])


def company(job: Job[object]) -> int:
    """Return how many trees like this job's are best grown side by side."""
    # A budget of leaves is one tree's, and sums of columns need a copy of every entry's cells.
    if job.recipe.max_leaf_nodes or job.recipe.max_terms > 1:
        return 1
    size = len(job.targets) * (1 + job.settings.classes // 8)  # Each node counts every class.
    return max(1, min(_ROWS_TOGETHER // size, most_nodes(job)))


def pre_pruning_trace(
    table: Table[object], recipe: Recipe, validation: Table[object]
) -> Sequence[Decision]:
    """Return what `grow(table, recipe, validation=validation)` decides on each split it tries.

    >>> from melon_fp import ID3, datasets
    >>> train, validation = datasets.watermelon_split()
    >>> trace = pre_pruning_trace(train, ID3(), validation)
    >>> [(decision.feature, round(decision.after, 3), decision.made) for decision in trace]
    [('脐部', 0.714, True), ('色泽', 0.571, False), ('根蒂', 0.714, False)]
    """
    job = prepare(table, recipe, None)
    gate = Gate(job, validation)
    [tree] = grow_jobs([job], gate)
    return Trace(tuple(gate.decisions), unpack(tree), "split")
