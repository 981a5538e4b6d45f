"""Shapley values of many rows in a shallow tree, looked up.

What a leaf gives a whole row depends only on which tests on its path the row passes. With far more
rows than such patterns, working out each pattern once is several times as quick.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from melon_fp.arrays import Flags, Floats, Indices, Ints
from melon_fp.tiers import InPlaceKernel
from melon_fp.tree.routing import GAP, Wiring, branch_for

_ROWS_PER_PATTERN, _MOST_VALUES = 32, 1 << 23


class Patterns(NamedTuple):
    """A table for each leaf. Bit k of a pattern is the test k steps above it."""

    place: Ints  # by node: its table, or -1
    columns: Ints  # tables × steps; -1 for a step that has no column of its own
    values: Floats  # tables × steps × patterns


def pays(tree: Wiring, depth: int, rows: int) -> bool:
    """Say whether looking up is worth the tables."""
    return (
        depth > 0
        and _ROWS_PER_PATTERN << depth <= rows
        and len(tree.first) * depth << depth <= _MOST_VALUES
    )


def patterns_of(
    tree: Wiring, parent: Ints, cover: Floats, values: Floats, depth: int, points: Floats
) -> Patterns:
    """Return the tables of a tree, by the integral that `shapley.py` describes."""
    width, steps = tree.tests.width, [leaves := (tree.tests.width == 0).nonzero()[0]]
    while len(steps) < depth:
        steps.append(np.maximum(parent[steps[-1]], 0))
    path, patterns = np.column_stack(steps), np.arange(1 << depth)
    columns = np.where(path > 0, tree.tests.column[parent[path]], -1)
    same = columns[:, :, None] == columns[:, None, :]
    columns[same.argmax(axis=2) < np.arange(depth)] = -1
    same &= columns[:, :, None] >= 0
    bits = (same << np.arange(depth)).sum(axis=2)[:, :, None]
    usual = np.where(same, cover[path][:, None, :], 1.0).prod(axis=2)[:, :, None]
    slope = (patterns & bits == bits) - usual
    found = np.zeros(slope.shape)
    for t, weight in points.T:
        factors = t * slope + (usual + 1e-300)
        found += weight * factors.prod(axis=1, keepdims=True) / factors
    found *= slope * values[leaves, None, None]
    # Of two leaves under one test, a row passes exactly one, so the first table can hold both.
    seconds = (
        (parent[leaves[1:]] == parent[leaves[:-1]]) & (width[parent[leaves[1:]]] == 2)
    ).nonzero()[0] + 1
    found[seconds - 1] += found[seconds][:, :, patterns ^ 1]
    place = np.full(len(width), -1)
    place[leaves], place[leaves[seconds]] = np.arange(len(leaves)), -1
    return Patterns(place, columns, found)


def look_up(tree: Wiring, tables: Patterns, cells: Floats) -> tuple[Floats, Flags]:
    """Return columns × rows of values, and which rows they are wrong for: those not whole."""
    sums = np.zeros(cells.shape)
    is_odd = np.zeros(cells.shape[1], bool)
    depth = tables.columns.shape[1]
    patterns = np.zeros((depth + 1, len(is_odd)), np.uint32)
    taken = np.empty((depth, len(is_odd)), np.int32)
    nodes, visited = np.zeros((2, depth + 1), np.int64)
    _look_up[len(tree.first) * len(is_odd)](
        tree, tables, cells, nodes, visited, taken, patterns, sums, is_odd
    )
    return sums, is_odd


@InPlaceKernel
def _look_up(
    tree: Wiring,
    tables: Patterns,
    cells: Floats,
    nodes: Ints,
    visited: Ints,
    branches: NDArray[np.int32],
    patterns: Indices,
    sums: Floats,
    is_odd: Flags,
) -> None:
    at = 0
    while at >= 0:
        node = nodes[at]
        branch = visited[at]
        taken = branches[at]
        pattern = patterns[at + 1]
        above = patterns[at]
        values, gap_branch = cells[tree.tests.column[node]], tree.gap_branch[node]
        for i in range(len(taken) if branch == 0 else 0):
            taken[i] = branch_for(tree.tests, node, values[i])
        for i in range(len(taken) if branch == 0 else 0):
            taken[i] = gap_branch if taken[i] == GAP else taken[i]
            is_odd[i] |= taken[i] < 0
        if branch == tree.tests.width[node]:
            at -= 1
            continue
        visited[at], child = branch + 1, tree.first[node] + branch
        table, is_split = tables.place[child], tree.tests.width[child] > 0
        for i in range(len(taken) if is_split or table >= 0 else 0):
            pattern[i] = 2 * above[i] + (taken[i] == branch)
        if is_split:
            at += 1
            nodes[at], visited[at] = child, 0
        for step in range(tables.columns.shape[1] if table >= 0 else 0):
            if tables.columns[table, step] >= 0:
                own, by_pattern = sums[tables.columns[table, step]], tables.values[table, step]
                for i in range(len(own)):
                    own[i] += by_pattern[pattern[i]]
