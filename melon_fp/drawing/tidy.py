"""Where the nodes of a tidy tree stand across their levels: subtrees packed by their outlines."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple


class _Side(NamedTuple):
    """One outline of a subtree: at each level, deepest first, `offset` plus that level's edge."""

    edges: list[float]
    offset: float


def centres(
    parents: Sequence[int], breadths: Sequence[float], gap: float, *, centred: bool = True
) -> list[float]:
    """Return where each node stands across its level, from 0 at the outermost edge.

    Parents come before their children, and the root's parent is -1. Each parent is midway between
    its outer children if `centred`, or else beside the first. Neighbours are at least `gap` apart.

    >>> centres([-1, 0, 0], [10, 20, 20], 4)
    [22.0, 10.0, 34.0]
    """
    children: list[list[int]] = [[] for _ in parents]
    for node in range(1, len(parents)):
        children[parents[node]].append(node)
    places = [0.0] * len(parents)
    outlines: dict[int, tuple[_Side, _Side]] = {}
    for node in reversed(range(len(parents))):
        family = children[node]
        left, right = outlines.pop(family[0]) if family else (_Side([], 0.0), _Side([], 0.0))
        for child in family[1:]:
            near, far = outlines.pop(child)
            levels = zip(reversed(right.edges), reversed(near.edges), strict=False)
            places[child] = max(a - b for a, b in levels) + right.offset - near.offset + gap
            left = _covered(_moved(near, places[child]), left)
            right = _covered(right, _moved(far, places[child]))
        if len(family) > 2:
            _spread_leaves(family, children, places, breadths, gap)
        middle = places[family[-1]] / 2 if family and centred else 0.0
        for child in family:
            places[child] -= middle
        left, right = _moved(left, -middle), _moved(right, -middle)
        left.edges.append(-breadths[node] / 2 - left.offset)
        right.edges.append(breadths[node] / 2 - right.offset)
        outlines[node] = left, right
    left, _ = outlines[0]
    places[0] = -min(left.edges) - left.offset
    for node in range(1, len(parents)):
        places[node] += places[parents[node]]
    return places


def _moved(side: _Side, distance: float) -> _Side:
    return _Side(side.edges, side.offset + distance)


def _covered(inner: _Side, outer: _Side) -> _Side:
    """Return the outline of two subtrees. It reuses the longer list, so it costs the shorter."""
    if len(outer.edges) >= len(inner.edges):
        return outer
    inner.edges[-len(outer.edges) :] = [edge + outer.offset - inner.offset for edge in outer.edges]
    return inner


def _spread_leaves(
    family: list[int],
    children: list[list[int]],
    places: list[float],
    breadths: Sequence[float],
    gap: float,
) -> None:
    """Space evenly the leaves between two subtrees, which packing leaves against the first."""
    fixed = [i for i, child in enumerate(family) if children[child] or i in (0, len(family) - 1)]
    for start, stop in pairwise(fixed):
        before, after = family[stop - 1], family[stop]
        slack = places[after] - places[before] - (breadths[before] + breadths[after]) / 2 - gap
        for i in range(start + 1, stop):
            places[family[i]] += slack * (i - start) / (stop - start)
