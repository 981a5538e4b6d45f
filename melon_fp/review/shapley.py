"""Exact path-dependent Shapley values of one tree, in time linear in its size.

When only some columns are known, a leaf gets a factor for each column on its path: the row's own
share `own` if the column is known, and else the training rows' share `usual`. A Shapley value
averages over those choices, which is to integrate over t from 0 to 1 with each other factor at
`usual + t × (own - usual)` (Owen, 1972). That is a polynomial, so a few Gauss points give it
exactly, and all the leaves below a branch share the work (Yu et al., 2022).
"""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from melon_fp.arrays import Floats, Ints
from melon_fp.parallel import in_threads, threads_for
from melon_fp.tiers import InPlaceKernel, helper
from melon_fp.tree.packed import Packed
from melon_fp.tree.routing import GAP, NO_BRANCH, Wiring, branch_for

# Rows go down together in blocks, so that every step is a loop that the processor does in lanes.
BLOCK = 128
_TINY = 1e-300


class Game(NamedTuple):
    """A tree whose nodes each have one value."""

    tree: Wiring
    values: Floats
    cover: Floats  # each node's share of its parent's training weight
    base: float  # the mean value when no column is known
    depth: int
    points: Floats  # Gauss's points, above their weights


class _Path(NamedTuple):
    """By depth, the way from the root to the node in hand. At 0 no column has been tested."""

    node: Ints
    visited: Ints  # how many of its branches are done
    earlier: Ints  # the depth at which the column that leads to it was last tested
    usual: Floats
    own: Floats  # depth × rows, as is the next
    branch: Floats
    inverse: Floats  # depth × points × rows: 1 over the column's factor
    product: Floats  # of all the factors
    below: Floats  # the sum of product × value over the leaves that are done
    last: Ints  # by column


def game_of(tree: Packed[object], values: Floats) -> Game:
    """Return the game of a tree with these values at its nodes."""
    parents, weight, width = tree.parent[1:], tree.statistics.weight[1:], tree.tests.width
    siblings = np.bincount(parents, weight, len(width))[parents]
    # A split that was written by hand may have children that all weigh nothing.
    cover = np.append(
        1.0, np.divide(weight, siblings, out=tree.share[1:].copy(), where=siblings > 0)
    )
    reach, depths = cover.copy(), np.zeros(len(cover), np.int64)
    _multiply_down[len(cover) // 4](tree.parent, reach, depths)
    depth, base = int(depths.max()), float((reach * values)[width == 0].sum())
    return Game(tree.wiring, values, cover, base, depth, _gauss(min(depth, len(tree.features))))


@InPlaceKernel
def _multiply_down(parent: Ints, reach: Floats, depths: Ints) -> None:
    for node in range(1, len(parent)):
        reach[node], depths[node] = reach[node] * reach[parent[node]], depths[parent[node]] + 1


@cache
def _gauss(columns: int) -> Floats:
    """Return enough points from 0 to 1 for a path that tests so many columns, and their weights."""
    points, weights = np.polynomial.legendre.leggauss(max(1, (columns + 1) // 2))
    return np.array([(points + 1) / 2, weights / 2])


def shapley_values(games: list[Game], cells: Floats, threads: int) -> Floats:
    """Return rows × columns of Shapley values, summed over the games."""
    (size, width), found = cells.shape, np.zeros(cells.shape)
    depth = 1 + max((game.depth for game in games), default=0)
    points = max((game.points.shape[1] for game in games), default=0)
    work = size * sum(len(game.cover) for game in games)
    add = _add_values[work]

    def add_blocks(starts: Iterator[int]) -> None:
        lanes = min(size, BLOCK)
        node, visited, earlier = np.zeros((3, depth), np.int64)
        (own, branch), usual = np.ones((2, depth, lanes)), np.ones(depth)
        inverse, product, below = np.ones((3, depth, points, lanes))
        last = np.zeros(width, np.int64)
        path = _Path(node, visited, earlier, usual, own, branch, inverse, product, below, last)
        for block in (slice(start, start + 32 * BLOCK) for start in starts):
            columns = cells[block].T.copy()
            sums = np.zeros_like(columns)
            for game in games:
                add(game, columns, path, sums)
            found[block] = sums.T

    starts = range(0, size, 32 * BLOCK)
    in_threads(add_blocks, starts, min(len(starts) or 1, threads_for(work, threads)))
    return found


@InPlaceKernel
def _add_values(game: Game, cells: Floats, path: _Path, sums: Floats) -> None:
    """Go through the tree depth first. Rows that stop at a split take one more branch, a leaf."""
    tests, first, share, _ = game.tree
    for start in range(0, cells.shape[1] if game.depth else 0, BLOCK):
        stop, at = min(start + BLOCK, cells.shape[1]), 0
        path.visited[0] = 0
        while at >= 0:
            node, branch = path.node[at], path.visited[at]
            column, width, stops = tests.column[node], tests.width[node], 0
            values, taken = cells[column, start:stop], path.branch[at]
            for i in range(len(values) if branch == 0 else 0):
                taken[i] = branch_for(tests, node, values[i])
            for i in range(len(values) if branch == width and tests.coded[node] else 0):
                stops += int(taken[i] == NO_BRANCH)
            if branch >= width and not stops:
                if at:
                    column = tests.column[path.node[at - 1]]
                    path.last[column] = path.earlier[at]
                    _leave_split(game, path, at, sums[column, start:stop])
                at -= 1
                continue
            path.visited[at] += 1
            child, earlier = node if stops else first[node] + branch, path.last[column]
            wanted, gap_share = (NO_BRANCH, 0.0) if stops else (branch, share[child])
            own, own_before = path.own[at + 1], path.own[earlier]
            for i in range(len(values)):
                own[i] = own_before[i] * ((taken[i] == wanted) + (taken[i] == GAP) * gap_share)
            path.usual[at + 1] = 0.0 if stops else path.usual[earlier] * game.cover[child]
            path.earlier[at + 1] = earlier
            if stops or not tests.width[child]:
                _add_leaf(game, path, at + 1, game.values[child], sums[column, start:stop])
            else:
                at += 1
                path.node[at], path.visited[at], path.last[column] = child, 0, at
                _enter_split(game, path, at, len(values))


@helper
def _enter_split(game: Game, path: _Path, at: int, size: int) -> None:
    """Put the column's new factor in the place of its earlier one."""
    usual, own = path.usual[at], path.own[at]
    for point in range(game.points.shape[1]):
        t, above, before = (
            game.points[0, point],
            path.product[at - 1, point],
            path.inverse[path.earlier[at], point],
        )
        inverse, product, below = (
            path.inverse[at, point],
            path.product[at, point],
            path.below[at, point],
        )
        for i in range(size):
            factor = usual + t * (own[i] - usual)
            inverse[i], product[i] = 1 / (factor + _TINY), above[i] * (factor * before[i])
        for i in range(size):
            below[i] = 0.0


@helper
def _leave_split(game: Game, path: _Path, at: int, sums: Floats) -> None:
    """Credit the column with the leaves below, less what its earlier test will claim of them."""
    earlier = path.earlier[at]
    usual, own, usual_before, own_before = (
        path.usual[at],
        path.own[at],
        path.usual[earlier],
        path.own[earlier],
    )
    for point in range(game.points.shape[1]):
        weight, inverse, before = (
            game.points[1, point],
            path.inverse[at, point],
            path.inverse[earlier, point],
        )
        below, total = path.below[at, point], path.below[at - 1, point]
        for i in range(len(sums)):
            slope = (own[i] - usual) * inverse[i] - (own_before[i] - usual_before) * before[i]
            sums[i] += weight * below[i] * slope
        for i in range(len(sums)):
            total[i] += below[i]


@helper
def _add_leaf(game: Game, path: _Path, at: int, value: float, sums: Floats) -> None:
    """Enter and leave in one, which needs no division."""
    earlier = path.earlier[at]
    usual, own, usual_before, own_before = (
        path.usual[at],
        path.own[at],
        path.usual[earlier],
        path.own[earlier],
    )
    for point in range(game.points.shape[1] if value else 0):
        t, weight = game.points[0, point], game.points[1, point]
        above, before, total = (
            path.product[at - 1, point],
            path.inverse[earlier, point],
            path.below[at - 1, point],
        )
        for i in range(len(sums)):
            others, factor = value * (above[i] * before[i]), usual + t * (own[i] - usual)
            slope = (own[i] - usual) - factor * ((own_before[i] - usual_before) * before[i])
            sums[i] += weight * others * slope
            total[i] += others * factor
