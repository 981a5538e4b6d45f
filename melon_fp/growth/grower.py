"""Growing a tree: one step, repeated over the frontiers in one of two orders."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from heapq import heappop, heappush
from itertools import islice
from typing import TypeAlias, TypeVar

from melon_fp.data.table import Table
from melon_fp.growth.assembly import Batch, assemble
from melon_fp.growth.collapsing import collapse
from melon_fp.growth.frontier import Frontier, Routes, children, root
from melon_fp.growth.job import Job, prepare
from melon_fp.growth.pre_pruning import Gate
from melon_fp.growth.recipe import Recipe
from melon_fp.growth.step import Level, step
from melon_fp.tree.nodes import Tree
from melon_fp.tree.packed import Packed
from melon_fp.tree.trace import Decision, Trace
from melon_fp.tree.unpacking import unpack

Y = TypeVar("Y")

_ROWS_TOGETHER = 1 << 18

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
    a split is made only if it raises the accuracy on those rows, or lowers their squared error.
    Large jobs use all cores unless `threads` says otherwise; the tree is the same.

    >>> from melon_fp import ID3, datasets
    >>> grow(datasets.watermelon("3.0-alpha", language="en"), ID3(max_depth=1))
    ThresholdSplit('sugar', 0.126, (Leaf('no'), Leaf('yes')))
    """
    job = prepare(table, recipe, threads)
    [tree] = _grow([job], _admit_all if validation is None else Gate(job, validation).admit)
    return unpack(tree)


def grow_job(job: Job[Y]) -> Tree[Y]:
    """Grow on a job that is already prepared, perhaps on only some of its table's rows."""
    return unpack(*_grow([job], _admit_all))


def grow_together(jobs: Iterable[Job[Y]]) -> Iterator[Packed[Y]]:
    """Yield the trees of jobs that differ only in their rows, weights, targets and seeds.

    Small trees grow side by side in one frontier, and so share the cost of each step.
    """
    pending = iter(jobs)
    for job in pending:
        yield from _grow([job, *islice(pending, company(job) - 1)], _admit_all)


def company(job: Job[object]) -> int:
    """Return how many trees like this job's are best grown side by side."""
    size = len(job.targets) * (1 + job.rules.classes // 8)  # Each node counts every class.
    return 1 if job.recipe.max_leaf_nodes else max(1, _ROWS_TOGETHER // size)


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
    [tree] = _grow([job], gate.admit)
    return Trace(tuple(gate.decisions), unpack(tree), "split")


def _grow(jobs: Sequence[Job[Y]], admit: _Admit) -> list[Packed[Y]]:
    job = jobs[0]
    order = _level_by_level if job.recipe.max_leaf_nodes is None else _best_first
    trees = assemble(job, order(job, partial(root, *jobs), admit))
    return [collapse(tree, job.rules.case) for tree in trees] if job.recipe.collapse else trees


def _level_by_level(job: Job[object], start: _Later, admit: _Admit) -> Iterator[Batch]:
    """Split every node that can be split. A level too large for one batch goes depth first."""
    pending, made = [start], 0
    while pending:
        frontier = pending.pop()()
        level, nodes = step(job, frontier), range(len(frontier.parents))
        yield _batch(frontier, level)
        routes = admit(frontier, level, made, nodes)
        pending += reversed(children(job, frontier, routes, made, nodes))
        made += len(nodes)


def _best_first(job: Job[object], start: _Later, admit: _Admit) -> Iterator[Batch]:
    """Make the split that lowers impurity most, among those that fit the budget of leaves."""
    waiting: list[tuple[float, int, int, Frontier, Level]] = []
    pending, made, room = [start], 0, (job.recipe.max_leaf_nodes or 1) - 1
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
        if not (waiting and room):
            return
        _, offset, node, frontier, level = heappop(waiting)
        if (added := level.splits.tests.width.item(node) - 1) <= room:
            nodes = range(node, node + 1)
            pending = children(job, frontier, admit(frontier, level, offset, nodes), offset, nodes)
            room -= added if pending else 0


def _admit_all(frontier: Frontier, level: Level, offset: int, nodes: range) -> Routes:
    return level.splits.routes


def _batch(frontier: Frontier, level: Level) -> Batch:
    tests, between, _ = level.splits
    places = frontier.trees, frontier.parents, frontier.share
    return Batch(*places, level.summary, tests, between, level.combinations)
