"""Building a tree from a seed, and reducing a tree to a value, at any depth."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import partial
from itertools import repeat
from numbers import Real
from operator import is_
from typing import TypeAlias, TypeVar, cast

from attrs import evolve

from melon_fp.data.schema import Schema, Y
from melon_fp.errors import TreeError
from melon_fp.frozen_map import by_class
from melon_fp.tree.nodes import (
    Leaf,
    Tree,
    check_branches,
    checked,
    flatten,
    inflate,
    preorder,
    recast,
)
from melon_fp.tree.packing import pack
from melon_fp.tree.purpose import with_class_names

Z = TypeVar("Z")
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
    level, tests = checked(tree).children, 0
    while level:
        level, tests = tuple([child for node in level for child in node.children]), tests + 1
    return tests


def with_children(node: Tree[Y], children: Iterable[Tree[Y]]) -> Tree[Y]:
    """Return a node with other children and all else the same, or itself if none is new.

    >>> from melon_fp import ID3, cut_at, datasets, grow
    >>> def without_small_splits(node, children):
    ...     return cut_at(node, []) if node.weight < 6 else with_children(node, children)
    >>> len(leaves(fold_tree(grow(datasets.watermelon("2.0"), ID3()), without_small_splits)))
    5
    """
    given, own = tuple(children), checked(node).children
    if len(given) == len(own) and all(map(is_, given, own)):
        return node
    if isinstance(node, Leaf):
        raise TreeError("A leaf has no branches for children. Make a Split or a ThresholdSplit.")
    check_branches(node, given)
    return recast(node, given)


def map_labels(tree: Tree[Y], f: Callable[[Y], Z]) -> Tree[Z]:
    """Return the tree with `f(label)` for each label, in its classes, counts and purpose too.

    Classes that get the same name are added up. A regression tree's values must stay numbers, and
    its impurities and monotone columns are dropped.

    >>> from melon_fp import ID3, datasets, grow
    >>> map_labels(grow(datasets.watermelon("2.0"), ID3()), lambda label: label == "是").counts
    {True: 8.0, False: 9.0}
    """
    classes, flat = pack(tree).schema.classes, flatten(tree)
    fields, rename = flat.fields, {label: f(label) for label in classes}.__getitem__

    def renamed(numbers: Mapping[Y, float]) -> Mapping[Z, float]:
        sums = dict.fromkeys(map(rename, numbers), 0.0)
        for label, number in numbers.items():
            sums[rename(label)] += number
        return by_class(sums)

    def schema(old: Schema[Y] | None) -> Schema[Z] | None:
        return Schema(old.columns, tuple(dict.fromkeys(map(rename, old.classes)))) if old else None

    if classes:
        purpose = with_class_names(tree.purpose, classes, cast("Callable[..., Hashable]", rename))
        fields["label"], fields["purpose"] = map(rename, fields["label"]), repeat(purpose)
        changes: dict[str, Callable[..., object]]
        changes = {"distribution": renamed, "counts": renamed, "schema": schema}
        for name, change in changes.items():
            changed = {key: change(old) for key, old in {id(x): x for x in fields[name]}.items()}
            fields[name] = [changed[id(old)] for old in fields[name]]
    else:
        fields["label"], fields["impurity"] = list(map(f, fields["label"])), repeat(0.0)
        fields["purpose"] = repeat(evolve(tree.purpose, monotone=None))
        if odd := [label for label in fields["label"] if not isinstance(label, Real)]:
            raise TreeError(f"The labels of a regression tree are numbers, but f gives {odd[0]!r}.")
    return inflate(flat)
