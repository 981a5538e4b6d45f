"""Building a tree from a seed, and reducing a tree to a value, at any depth."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import TypeAlias, TypeVar

from melon_fp.tree.nodes import Leaf, Tree, preorder, whole_origin
from melon_fp.tree.packing import checked

Y = TypeVar("Y")
S = TypeVar("S")
R = TypeVar("R")

# A result that still waits for its parts: how to build it, and the seeds of the parts.
Pending: TypeAlias = tuple[Callable[[tuple[R, ...]], R], Iterable[S]]


def refold(seed: S, expand: Callable[[S], Pending[R, S]]) -> R:
    """Expand seeds from the top down and build results from the bottom up, depth first."""
    build, seeds = expand(seed)
    parts: list[R] = []
    stack = [(build, iter(seeds), parts)]
    while True:
        build, seeds, parts = stack[-1]
        for seed in seeds:
            build, seeds = expand(seed)
            stack.append((build, iter(seeds), []))
            break
        else:
            result = build(tuple(parts))
            stack.pop()
            if not stack:
                return result
            stack[-1][2].append(result)


def fold_tree(tree: Tree[Y], combine: Callable[[Tree[Y], tuple[R, ...]], R]) -> R:
    """Reduce a tree to one value: `combine` gets each node and the results of its children.

    >>> from melon_fp import ID3, datasets, grow
    >>> tree = grow(datasets.watermelon("2.0"), ID3())
    >>> fold_tree(tree, lambda node, sizes: 1 + sum(sizes))
    14
    """

    def expand(node: Tree[Y]) -> Pending[R, Tree[Y]]:
        return partial(combine, node), node.children

    return refold(checked(tree), expand)


def unfold_tree(seed: S, expand: Callable[[S], Tree[Y] | Pending[Tree[Y], S]]) -> Tree[Y]:
    """Build a tree from a seed.

    `expand` returns a finished tree, or a pair: a function that makes the node from its children,
    and a seed for each child.

    >>> from functools import partial
    >>> from melon_fp import ThresholdSplit
    >>> def bisect(span):
    ...     low, high = span
    ...     middle = (low + high) // 2
    ...     if low == high:
    ...         return Leaf(low)
    ...     return partial(ThresholdSplit, "x", middle), [(low, middle), (middle + 1, high)]
    >>> unfold_tree((1, 3), bisect)
    ThresholdSplit('x', 2.0, (ThresholdSplit('x', 1.0, (Leaf(1), Leaf(2))), Leaf(3)))
    """

    def pending(seed: S) -> Pending[Tree[Y], S]:
        step = expand(seed)
        return step if isinstance(step, tuple) else (lambda _: step, ())

    return refold(seed, pending)


def leaves(tree: Tree[Y]) -> tuple[Leaf[Y], ...]:
    """Return the leaves in branch order, those that no training row reached included.

    >>> leaves(Leaf("yes"))
    (Leaf('yes'),)
    """
    return tuple([node for node in preorder(checked(tree)) if isinstance(node, Leaf)])


def depth(tree: Tree[object]) -> int:
    """Return the number of tests on the longest path.

    >>> depth(Leaf("yes"))
    0
    """
    if origin := whole_origin(checked(tree)):
        return origin.packed.depth

    def deepest(_: Tree[object], below: tuple[int, ...]) -> int:
        return 1 + max(below, default=-1)

    return fold_tree(tree, deepest)
