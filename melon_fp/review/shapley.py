"""Exact path-dependent Shapley values of one tree, in time linear in its size.

When only some columns are known, a leaf gets a factor for each column on its path: the row's own
share `own` if the column is known, and else the training rows' share `usual`. A Shapley value
averages over those choices, which is to integrate over t from 0 to 1 with each other factor at
`usual + t × (own - usual)` (Owen, 1972). That is a polynomial, so a few Gauss points give it
exactly, and all the leaves below a branch share the work (Yu et al., 2022).
"""

from collections.abc import Iterator
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from melon_fp.arrays import Floats, Ints
from melon_fp.parallel import in_threads, threads_for
from melon_fp.review.patterns import Patterns, look_up, patterns_of, pays
from melon_fp.tiers import InPlaceKernel, helper
from melon_fp.tree.packed import Packed
from melon_fp.tree.routing import GAP, NO_BRANCH, Wiring, branch_for

# Rows go down together in blocks, so that every step is a loop that the processor does in lanes.
BLOCK, _ROWS_AT_ONCE = 128, 2048
_TINY = 1e-300
_GAP, _NO_BRANCH = float(GAP), float(NO_BRANCH)


class Game(NamedTuple):
    """A tree whose nodes each have one value."""

    tree: Wiring
    values: Floats
    cover: Floats  # each node's share of its parent's training weight
    base: float  # the mean value when no column is known
    depth: int
    points: Floats  # Gauss's points, above their weights
    parent: Ints


class _Path(NamedTuple):
    """By depth, the splits from the root to the one in hand. At 0 no column has been tested."""

    node: Ints
    visited: Ints  # how many of its branches are done
    earlier: Ints  # the depth just below the last test of its own column, or 0
    usual: Floats  # of the column that leads to it, as is the next
    own: Floats  # depth × rows, as are the next two
    branch: Floats
    slope: Floats  # its leaves' factors times their values add up to `level + t × slope`
    level: Floats
    others: Floats  # depth × points × rows: the product of the factors above, but its column's
    below: Floats  # the sum, over the leaves below, of the value times the remaining factors
    last: Ints  # by column: the depth just below its last test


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
    return Game(
        tree.wiring, values, cover, base, depth, _gauss(min(depth, len(tree.features))), tree.parent
    )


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
    blocks = [cells[at : at + _ROWS_AT_ONCE].T.copy() for at in range(0, len(cells), _ROWS_AT_ONCE)]
    sums = [np.zeros_like(block) for block in blocks]
    for game in games:
        tree, values, cover, _, depth, points, parent = game
        tables = (
            patterns_of(tree, parent, cover, values, depth, points)
            if pays(tree, depth, len(cells))
            else None
        )
        busy = min(len(blocks) or 1, threads_for(len(cells) * len(cover) // 50, threads))
        in_threads(partial(_add_blocks, game, tables), [*zip(blocks, sums, strict=True)], busy)
    return np.hstack([np.empty((cells.shape[1], 0)), *sums]).T


def _add_blocks(
    game: Game, tables: Patterns | None, blocks: Iterator[tuple[Floats, Floats]]
) -> None:
    for cells, sums in blocks:
        if tables is None:
            _integrate(game, cells, sums)
            continue
        found, is_odd = look_up(game.tree, tables, cells)
        if is_odd.any():
            odd = cells.compress(is_odd, axis=1)
            found[:, is_odd] = _integrate(game, odd, np.zeros_like(odd))
        sums += found


def _integrate(game: Game, cells: Floats, sums: Floats) -> Floats:
    """Add to `sums` the values of any rows, and return it."""
    (width, size), depth = cells.shape, game.depth + 1
    lanes, last = min(size, BLOCK), np.zeros(width, np.int64)
    node, visited, earlier = np.zeros((3, depth), np.int64)
    (own, branch, slope), (usual, level) = np.ones((3, depth, lanes)), np.ones((2, depth))
    others, below = np.ones((2, depth, game.points.shape[1], lanes))
    path = _Path(node, visited, earlier, usual, own, branch, slope, level, others, below, last)
    _add_values[size * len(game.cover)](game, cells, path, sums)
    return sums


@InPlaceKernel
def _add_values(game: Game, cells: Floats, path: _Path, sums: Floats) -> None:
    """Go through the splits depth first, for each block of rows."""
    tests, first, share, _ = game.tree
    for start in range(0, cells.shape[1] if game.depth else 0, BLOCK):
        stop, at = min(start + BLOCK, cells.shape[1]), 0
        path.visited[0] = 0
        while at >= 0:
            node = path.node[at]
            branch = path.visited[at]
            taken = path.branch[at]
            slope = path.slope[at]
            column = tests.column[node]
            if branch == 0:
                path.earlier[at], path.last[column] = path.last[column], at + 1
                _enter(game, path, at, cells[column, start:stop])
            if branch == tests.width[node]:
                path.last[column], above = path.earlier[at], tests.column[path.node[max(at - 1, 0)]]
                _leave(game, path, at, sums[column, start:stop], sums[above, start:stop])
                at -= 1
                continue
            child = first[node] + branch
            own = path.own[at + 1]
            own_before = path.own[path.earlier[at]]
            usual, gap_share = path.usual[path.earlier[at]] * game.cover[child], share[child]
            path.visited[at], wanted, value = branch + 1, float(branch), game.values[child]
            for i in range(stop - start):
                own[i] = own_before[i] * (
                    1.0 if taken[i] == wanted else gap_share * (taken[i] == _GAP)
                )
            if tests.width[child]:
                at += 1
                path.node[at], path.visited[at], path.usual[at] = child, 0, usual
            else:
                path.level[at] += value * usual
                for i in range(stop - start):
                    slope[i] += value * (own[i] - usual)


@helper
def _enter(game: Game, path: _Path, at: int, values: Floats) -> None:
    """Find the rows' branches, and the factors above. A row that stops here has its own leaf."""
    node, taken, slope, size = path.node[at], path.branch[at], path.slope[at], len(values)
    tests, value, own_before = game.tree.tests, game.values[node], path.own[path.earlier[at]]
    for i in range(size):
        taken[i] = branch_for(tests, node, values[i])
    for i in range(size):
        slope[i] = value * own_before[i] * (taken[i] == _NO_BRANCH)
    usual, own, path.level[at] = path.usual[at], path.own[at], 0.0
    for point in range(game.points.shape[1]):
        t, others, below = game.points[0, point], path.others[at, point], path.below[at, point]
        above = path.others[max(at - 1, 0), point]  # The root's stay at 1.
        for i in range(size):
            others[i], below[i] = above[i] * (usual + t * (own[i] - usual)), 0.0
        _divide_out(path, path.earlier[at], t, others[:size])


@helper
def _leave(game: Game, path: _Path, at: int, sums: Floats, sums_above: Floats) -> None:
    """Credit the split's column with its leaves, and the column above with all that lies below.

    An earlier test of the same column will claim these leaves too, so that much is taken back.
    """
    earlier, level, slope, size = path.earlier[at], path.level[at], path.slope[at], len(sums)
    usual = path.usual[at]
    own = path.own[at]
    usual_before = path.usual[earlier]
    own_before = path.own[earlier]
    for point in range(game.points.shape[1]):
        t, weight = game.points[0, point], game.points[1, point]
        others, below = path.others[at, point], path.below[at, point]
        for i in range(size):
            sums[i] += weight * slope[i] * others[i]
            below[i] += level + t * slope[i]
        _divide_out(path, earlier, t, below[:size])
        for i in range(size if earlier else 0):
            sums[i] -= weight * (own_before[i] - usual_before) * others[i] * below[i]
        above, total = path.others[max(at - 1, 0), point], path.below[max(at - 1, 0), point]
        for i in range(size if at else 0):
            sums_above[i] += weight * (own[i] - usual) * above[i] * below[i]
            total[i] += (usual + t * (own[i] - usual)) * below[i]


@helper
def _divide_out(path: _Path, earlier: int, t: float, products: Floats) -> None:
    """Remove the factor that a column had before it was tested again."""
    usual, own = path.usual[earlier], path.own[earlier]
    for i in range(len(products) if earlier else 0):
        products[i] /= usual + t * (own[i] - usual) + _TINY
