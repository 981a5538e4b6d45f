"""The nodes that are waiting to be split, and how their rows pass to their children."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import accumulate, pairwise
from typing import Concatenate, NamedTuple, ParamSpec

import numpy as np
from attrs import evolve
from numpy.typing import NDArray

from melon_fp.arrays import Floats, Ints, S, bare, bounds_of, read_only
from melon_fp.growth.buckets import Workspace
from melon_fp.growth.job import Job
from melon_fp.growth.sampling import Seeds, child_seeds, root_seeds
from melon_fp.parallel import in_threads, threads_for
from melon_fp.tiers import InPlaceKernel, Kernel, helper
from melon_fp.tree.routing import GAP, Entries

P = ParamSpec("P")

# Shared rows multiply, so a level with more entries than this is finished in batches.
_BATCH_ENTRIES = 1 << 18
# The search keeps a few numbers for each node and column, and one for each node and class.
_BATCH_FINDINGS = 1 << 20
# A table of so many cells outgrows the cache. Its nodes get copies of their rows once they are
# this small on average, if they have some levels to go.
_LARGE_TABLE, _SMALL_NODE, _LEVELS_TO_GO = 1 << 19, 512, 6
# A copy has at most so many cells. More are cut into batches of a quarter as many.
_MOST_COPIED = 1 << 21
_WIDEST_COPY = 48  # With more columns, copying was measured to cost more than it saves.


class Samples(NamedTuple):
    """What differs between trees that grow side by side, as an ensemble's do."""

    targets: Floats  # trees × rows, or one line for all the trees
    weights: Floats  # trees × rows
    total_weight: Floats


class Frontier(NamedTuple):
    """A batch of nodes at one depth."""

    entries: Entries
    depth: int
    samples: Samples
    trees: Ints  # each node's tree, among the samples
    parents: Ints  # each node's parent, among all the nodes in the order they were made
    branches: Ints  # and which of its branches the node is
    share: Floats  # each node's part of a row with a gap at its parent
    seeds: Seeds | None  # None unless nodes draw their features
    workspace: list[Workspace]  # at most one, which the search hands down the levels


class Routes(NamedTuple):
    """Where the tests of a frontier send its entries."""

    branch: NDArray[np.int32]  # by entry; GAP if it is shared among the branches
    first: Ints  # node i has the children from first[i] up to first[i + 1]
    parent: Ints  # by child
    share: Floats  # by child
    size: Ints  # by child: its number of entries


def over_nodes(
    job: Job[object],
    entries: Entries,
    kernel: Kernel[Concatenate[int, int, Ints, P], None],
    scratch: int,
    *args: P.args,
    **kwargs: P.kwargs,
) -> None:
    """Run a kernel on the nodes from a start to a stop, in parts if threads help.

    Each part also gets an array of `scratch` numbers to write in.
    """
    size, nodes = len(entries.rows), len(entries.bounds) - 1
    run = kernel[size]
    if job.threads == 1 or (threads := threads_for(size, job.threads)) == 1:
        return run(0, nodes, np.empty(scratch, np.int64), *args, **kwargs)

    def run_parts(parts: Iterator[tuple[int, int]]) -> None:
        for start, stop in parts:
            run(start, stop, np.empty(scratch, np.int64), *args, **kwargs)

    middles = (entries.bounds[:-1] + entries.bounds[1:]) // 2
    cuts = middles.searchsorted(np.arange(1, threads) * size // threads)
    return in_threads(run_parts, list(pairwise(sorted({0, *cuts.tolist(), nodes}))), threads)


def root(*jobs: Job[object]) -> Frontier:
    """Return the frontier that holds each job's rows in one node."""
    job, count = jobs[0], len(jobs)
    rows, fractions = job.rows, job.fractions
    targets, weights = job.targets[None], job.weights[None]
    if count > 1:
        rows = np.concatenate([each.rows for each in jobs])
        fractions = np.concatenate([each.fractions for each in jobs])
        weights = read_only(np.stack([each.weights for each in jobs]))
        if any(each.targets is not job.targets for each in jobs):
            targets = read_only(np.stack([each.targets for each in jobs]))
    bounds = np.array([0, *accumulate([len(each.rows) for each in jobs])])
    draws = job.features_per_node < len(job.cells)
    return Frontier(
        entries=Entries(rows, fractions, bounds),
        depth=0,
        samples=Samples(targets, weights, np.array([each.total_weight for each in jobs])),
        trees=np.arange(count),
        parents=np.array([-1] * count),
        branches=np.zeros(count, np.int64),
        share=np.array([1.0] * count),
        seeds=root_seeds(each.seed for each in jobs) if draws else None,
        workspace=[],
    )


def _scattered_cells(job: Job[object], frontier: Frontier, bounds: Ints) -> int:
    """Return the cells of nodes with these bounds, or 0 unless a copy of them would pay."""
    pays = (
        job.cells.size >= _LARGE_TABLE
        and len(job.cells) <= _WIDEST_COPY
        and bounds[-1] <= min(len(job.targets), _SMALL_NODE * (len(bounds) - 1))
        and (job.recipe.max_depth or math.inf) >= frontier.depth + _LEVELS_TO_GO
        and not (job.is_copy or job.unusual or frontier.seeds is not None)
    )
    return bounds.item(-1) * len(job.cells) if pays else 0


def close_together(job: Job[object], frontier: Frontier) -> tuple[Job[object], Frontier]:
    """Give small nodes a copy of their rows, side by side, so that reads hit the cache."""
    rows, _, bounds = frontier.entries
    if not 0 < _scattered_cells(job, frontier, bounds) <= _MOST_COPIED:
        return job, frontier

    def copy(lines: NDArray[S]) -> NDArray[S]:
        return read_only(lines.take(rows, axis=1))

    cells, ranks = copy(job.cells), copy(job.ranks)
    targets, weights = copy(frontier.samples.targets), copy(frontier.samples.weights)
    return evolve(job, cells=cells, ranks=ranks, is_copy=True), frontier._replace(
        entries=frontier.entries._replace(rows=np.arange(len(rows), dtype=np.uint32)),
        samples=frontier.samples._replace(targets=targets, weights=weights),
    )


def total_weights(frontier: Frontier) -> Floats:
    """Return for each node the weight of all its tree's rows."""
    return frontier.samples.total_weight[frontier.trees]


def most_nodes(job: Job[object]) -> int:
    """Return how many nodes a frontier may hold."""
    return 1 + _BATCH_FINDINGS // (1 + len(job.cells) + job.settings.classes // 4)


def children(
    job: Job[object],
    frontier: Frontier,
    routes: Routes,
    offset: int,
    nodes: range,
    *,
    to_copy: bool = False,
) -> list[Callable[[], Frontier]]:
    """Return the children of `nodes` in batches, each of which takes up memory only once called.

    `offset` nodes were made before this frontier. With `to_copy`, batches suit `close_together`.
    """
    start, stop = routes.first.item(nodes.start), routes.first.item(nodes.stop)
    bounds = bounds_of(routes.size[start:stop])
    most_entries = max(len(job.targets), _BATCH_ENTRIES)
    if to_copy and _scattered_cells(job, frontier, bounds) > _MOST_COPIED:
        most_entries = _MOST_COPIED // 4 // len(job.cells)
    later = partial(partial, _frontier_of, job, frontier, routes, offset)
    if bounds.item(-1) <= most_entries and 0 < stop - start <= most_nodes(job):
        return [later(slice(start, stop), bounds)]
    batches: list[Callable[[], Frontier]] = []
    while len(bounds) > 1:
        count = min(max(int(bounds.searchsorted(most_entries, "right")) - 1, 1), most_nodes(job))
        batch = slice(start, start + count)
        batches.append(later(batch, bounds[: count + 1]))
        start, bounds = batch.stop, bounds[count:] - bounds[count]
    return batches


def _frontier_of(
    job: Job[object], above: Frontier, routes: Routes, offset: int, batch: slice, bounds: Ints
) -> Frontier:
    parents = routes.parent[batch]
    entries = Entries(np.empty(size := bounds.item(-1), np.uint32), np.empty(size), bounds)
    over_nodes(
        job,
        entries,
        _deal,
        len(parents),
        bare(above.entries),
        bare(routes),
        batch.start,
        bare(entries),
    )
    branches = np.arange(batch.start, batch.stop) - routes.first[parents]
    seeds = None if above.seeds is None else child_seeds(above.seeds[parents], branches)
    trees, share = above.trees[parents], routes.share[batch]
    return Frontier(
        entries,
        above.depth + 1,
        above.samples,
        trees,
        parents + offset,
        branches,
        share,
        seeds,
        above.workspace,
    )


@InPlaceKernel
def _deal(
    start: int,
    stop: int,
    free: Ints,
    entries: Entries,
    routes: Routes,
    skipped: int,
    dealt: Entries,
) -> None:
    """Write the entries of a batch of children, which comes after `skipped` others (4.4.2)."""
    entries, routes, dealt = Entries(*entries), Routes(*routes), Entries(*dealt)
    if start == stop:
        return
    for child in range(start, stop):
        free[child] = dealt.bounds[child]
    for node in range(routes.parent[skipped + start], routes.parent[skipped + stop - 1] + 1):
        first = routes.first[node] - skipped
        low, high = max(first, start), min(routes.first[node + 1] - skipped, stop)
        span = slice(entries.bounds[node], entries.bounds[node + 1] if low < high else 0)
        rows, fractions, branches = entries.rows[span], entries.fractions[span], routes.branch[span]
        for i in range(len(rows)):
            if branches[i] == GAP:
                for child in range(low, high):
                    if routes.share[skipped + child] > 0:
                        fraction = fractions[i] * routes.share[skipped + child]
                        _append(dealt, free, child, rows[i], fraction)
            elif 0 <= first + branches[i] - low < high - low:
                _append(dealt, free, first + branches[i], rows[i], fractions[i])


@helper
def _append(dealt: Entries, free: Ints, child: int, row: int, fraction: float) -> None:
    at = np.uint64(free[np.uint64(child)])
    dealt.rows[at], dealt.fractions[at] = row, fraction
    free[np.uint64(child)] += 1
