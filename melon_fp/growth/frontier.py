"""The nodes that are waiting to be split, and how their rows pass to their children."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from melon_fp.arrays import Floats, Indices, Ints
from melon_fp.growth.job import Job
from melon_fp.growth.sampling import Seeds, child_seeds, root_seed
from melon_fp.tiers import Kernel
from melon_fp.tree.routing import GAP

# Shared rows multiply, so a level with more entries than this is finished in batches.
_BATCH_ENTRIES = 1 << 18
# The search keeps a few numbers for each node and column.
_BATCH_FINDINGS = 1 << 20


class Entries(NamedTuple):
    """The rows at each node. A row with a gap may be at several, with a fraction at each."""

    rows: Indices
    fractions: Floats
    bounds: Ints  # node i holds the entries from bounds[i] up to bounds[i + 1]


class Frontier(NamedTuple):
    """A batch of nodes at one depth."""

    entries: Entries
    depth: int
    parents: Ints  # each node's parent, among all the nodes in the order they were made
    share: Floats  # each node's part of a row with a gap at its parent
    seeds: Seeds | None  # None unless nodes draw their features


class Routes(NamedTuple):
    """Where the tests of a frontier send its entries."""

    branch: Ints  # by entry; GAP if it is shared among the branches
    first: Ints  # node i has the children from first[i] up to first[i + 1]
    parent: Ints  # by child
    share: Floats  # by child
    size: Ints  # by child: its number of entries


def root(job: Job[object]) -> Frontier:
    """Return the frontier that holds every row in one node."""
    entries = Entries(job.rows, np.ones(len(job.rows)), np.array([0, len(job.rows)]))
    seeds = root_seed(job.recipe.seed) if job.features_per_node < len(job.cells) else None
    return Frontier(entries, 0, np.array([-1]), np.ones(1), seeds)


def children(
    job: Job[object], frontier: Frontier, routes: Routes, offset: int, nodes: range
) -> list[Callable[[], Frontier]]:
    """Return the children of `nodes` in batches, each of which takes up memory only once called.

    `offset` nodes were made before this frontier.
    """
    start, stop = routes.first.item(nodes.start), routes.first.item(nodes.stop)
    ends = routes.size[start:stop].cumsum()
    most_entries = max(len(job.rows), _BATCH_ENTRIES)
    most_nodes = 1 + _BATCH_FINDINGS // (1 + len(job.cells))
    batches: list[Callable[[], Frontier]] = []
    done = dealt = 0
    while done < len(ends):
        until = min(int(ends.searchsorted(dealt + most_entries, "right")), done + most_nodes)
        size = ends.item(until - 1) - dealt
        batch = slice(start + done, start + until)
        batches.append(partial(_frontier_of, frontier, routes, offset, batch, size))
        done, dealt = until, dealt + size
    return batches


def _frontier_of(above: Frontier, routes: Routes, offset: int, batch: slice, size: int) -> Frontier:
    parents, seeds = routes.parent[batch], above.seeds
    entries = Entries(np.empty(size, np.uint32), np.empty(size), np.empty(len(parents) + 1, int))
    _deal[size](above.entries, routes, batch.start, entries)
    if seeds is not None:
        seeds = child_seeds(
            seeds[parents], np.arange(batch.start, batch.stop) - routes.first[parents]
        )
    return Frontier(entries, above.depth + 1, parents + offset, routes.share[batch], seeds)


@Kernel
def _deal(entries: Entries, routes: Routes, start: int, dealt: Entries) -> None:
    """Fill `dealt` with the entries of the children from `start` on (section 4.4.2)."""
    count = len(dealt.bounds) - 1
    dealt.bounds[0] = 0
    for child in range(count):
        dealt.bounds[child + 1] = dealt.bounds[child] + routes.size[start + child]
    free = dealt.bounds.copy()
    for node in range(routes.parent[start], routes.parent[start + count - 1] + 1):
        first = routes.first[node] - start
        low, high = max(first, 0), min(routes.first[node + 1] - start, count)
        for entry in range(entries.bounds[node], entries.bounds[node + 1] if low < high else 0):
            row, fraction = entries.rows[entry], entries.fractions[entry]
            if routes.branch[entry] == GAP:
                for child in range(low, high):
                    share = routes.share[start + child]
                    if share > 0:
                        at = free[child]
                        dealt.rows[at], dealt.fractions[at] = row, fraction * share
                        free[child] = at + 1
                continue
            child = first + routes.branch[entry]
            if low <= child and child < high:
                at = free[child]
                dealt.rows[at], dealt.fractions[at] = row, fraction
                free[child] = at + 1
