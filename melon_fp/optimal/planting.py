"""From a solution to an ordinary tree, by the grower's own splitting."""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from melon_fp.data.schema import Y
from melon_fp.growth.assembly import Batch, Figures, assemble
from melon_fp.growth.buckets import AFTER_ALL
from melon_fp.growth.findings import Choice, Query, blank_findings, first_member, room_for_groups
from melon_fp.growth.frontier import children, root
from melon_fp.growth.job import Job
from melon_fp.growth.ranks import MISSING
from melon_fp.growth.splitting import split
from melon_fp.growth.summary import summarize
from melon_fp.optimal.problem import Posed, Subset, side_of
from melon_fp.optimal.search import Search, Solution
from melon_fp.tree.packed import Packed
from melon_fp.tree.routing import GAP, Entries


class _Node(NamedTuple):
    subset: Subset
    solution: Solution


def planted(job: Job[Y], posed: Posed, search: Search, subset: Subset, best: Solution) -> Packed[Y]:
    """Return the tree of a solution."""
    return assemble(job, _batches(job, posed, search, _Node(subset, best)))[0]


def _batches(job: Job[object], posed: Posed, search: Search, top: _Node) -> Iterator[Batch]:
    """Yield the nodes level by level, each split as if the grower's search had chosen its cut."""
    pending, made = deque([(root(job), [top])]), 0
    while pending:
        frontier, nodes = pending.popleft()
        (summary, loads), entries, every = (
            summarize(job, frontier),
            frontier.entries,
            np.arange(len(nodes)),
        )
        query = Query(every, np.ones((len(job.cells) + 1, len(nodes)), bool), winner_only=False)
        groups = room_for_groups(entries, np.append(job.levels, 0))
        choice = Choice(every, np.full(len(nodes), -1), blank_findings(query, job.settings), groups)
        below = [
            side
            for at, node in enumerate(nodes)
            for side in _split(job, posed, search, entries, choice, at, node)
        ]
        tests, between, routes = split(job, entries, loads, choice)
        yield Batch(
            frontier.trees,
            frontier.parents,
            frontier.share,
            Figures.of(summary),
            tests,
            between,
            {},
        )
        for later in children(job, frontier, routes, made, range(len(nodes))):
            count = len((batch := later()).parents)
            pending.append((batch, below[:count]))
            del below[:count]
        made += len(nodes)


def _split(
    job: Job[object],
    posed: Posed,
    search: Search,
    entries: Entries,
    choice: Choice,
    at: int,
    node: _Node,
) -> list[_Node]:
    """Write a node's cut into the choice, and return its children."""
    (subset, solution), problem = node, posed.problem
    if (
        solution.depth == 2
        and (stump := search.solve(subset, 1)).cost <= solution.cost + problem.tolerance
    ):
        solution = stump
    if (chain := solution.chain) < 0:
        return []
    column, places = posed.chains.columns.item(chain), problem.places[chain]
    rows = entries.rows[entries.bounds[at] : entries.bounds[at + 1]]
    limit = places[subset.order[chain, subset.cuts[chain, solution.cut] - 1]]
    ranks, is_right = job.ranks[column, rows], places[posed.merged[rows]] > limit
    is_known = ranks != MISSING
    # The least known value always goes down the first branch.
    is_right ^= (is_swapped := is_right[is_known][ranks[is_known].argmin()])
    choice.columns[at], found = column, choice.found
    found.gap_branch[column, at] = GAP if is_known.all() else is_right[~is_known][0]
    if levels := job.levels[column]:
        members = np.unique((2 * (ranks - 1) + is_right)[is_known])
        start = first_member(choice.groups, entries.bounds, levels, column, at)
        choice.groups.members[start : start + len(members)] = members
        found.cut[column, at] = len(members)
    else:
        found.cut[column, at] = ranks[~is_right].max() if (is_right & is_known).any() else AFTER_ALL
    halves = [side_of(problem, subset, chain, solution.cut, side) for side in (False, True)]
    solved = solution.sides or [search.solve(half, solution.depth - 1) for half in halves]
    return [*map(_Node, halves, solved)][:: -1 if is_swapped else 1]
