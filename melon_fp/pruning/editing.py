"""Reading and changing a tree at a path, for people who know their domain."""

from collections.abc import Hashable, Iterable, Sequence
from numbers import Integral
from typing import TypeAlias, TypeVar, cast

from attrs import evolve

from melon_fp.checks import between
from melon_fp.data.schema import Y
from melon_fp.errors import TreeError
from melon_fp.tree.ensemble import Ensemble
from melon_fp.tree.monotone import made_monotone
from melon_fp.tree.nodes import (
    Leaf,
    Split,
    ThresholdSplit,
    Tree,
    checked,
    flatten,
    inflate,
    recast,
)
from melon_fp.tree.packed import Packed, with_figures
from melon_fp.tree.packing import from_flat, merged_schema, pack, remember
from melon_fp.tree.prediction import Model, predictor_of
from melon_fp.tree.purpose import Costs, Purpose, decide_sparse, has_rule, with_rule

M = TypeVar("M", bound=Model[object])

# Each step is a branch's position (any whole number), a category, or "≤" or ">".
Path: TypeAlias = Sequence[Hashable]

_SIDES = {"≤": 0, "<=": 0, ">": 1}


def subtree_at(tree: Tree[Y], path: Path) -> Tree[Y]:
    """Return the node at the end of a path. A step is a position, a category, or "≤" or ">".

    >>> from melon_fp import ID3, datasets, grow
    >>> tree = grow(datasets.watermelon("3.0"), ID3())
    >>> subtree_at(tree, ["清晰", ">"]) is subtree_at(tree, [0, 1]) is tree.children[0].children[1]
    True
    """
    return follow(tree, path)[1]


def replace_at(tree: Tree[Y], path: Path, subtree: Tree[Y]) -> Tree[Y]:
    """Return the tree with another subtree at a path. The nodes above keep their figures.

    A subtree that was learnt is labelled by the tree's cut-off or costs, if it has any.

    >>> from melon_fp import ID3, datasets, grow
    >>> tree = grow(datasets.watermelon("3.0"), ID3())
    >>> replace_at(tree, ["稍糊"], Leaf("否")).children[1:]
    (Leaf('否'), Leaf('否'))
    """
    edited = grafted(tree, path, subtree)
    if edited.purpose.monotone and made_monotone(pack(edited)) is not pack(edited):
        raise TreeError(
            f"That subtree would break the tree's {edited.purpose.monotone}. Use force_split, "
            "which keeps to it."
        )
    return edited


def grafted(tree: Tree[Y], path: Path, subtree: Tree[Y]) -> Tree[Y]:
    """Do as `replace_at` does, but leave the monotone columns to the caller."""
    steps, _ = follow(tree, path)
    if steps and tree.schema:
        merged_schema(flatten(subtree), tree.schema)  # It refuses a misfit.
    own = checked(subtree).purpose
    # An own criterion has no name.
    is_learnt = own.criterion or (subtree.schema and subtree.counts)
    if is_learnt and has_rule(tree.purpose) and with_rule(own, tree.purpose) != own:
        subtree = _under_rule(subtree, tree.purpose)
    for node, branch in reversed(steps):
        subtree = recast(node, (*node.children[:branch], subtree, *node.children[branch + 1 :]))
    return subtree


def cut_at(tree: Tree[Y], path: Path) -> Tree[Y]:
    """Return the tree with a leaf in place of the subtree at a path, labelled as its root was.

    >>> from melon_fp import ID3, datasets, grow
    >>> cut_at(grow(datasets.watermelon("3.0"), ID3()), ["清晰"]).children[0].counts
    {'是': 7.0, '否': 2.0}
    """
    node = subtree_at(tree, path)
    return tree if isinstance(node, Leaf) else grafted(tree, path, recast(node, ()))


def relabel(
    tree: M, *, positive: Hashable = None, cutoff: float | None = None, costs: Costs | None = None
) -> M:
    """Return a tree or an ensemble with another decision rule. No probability changes.

    It predicts `positive` where that has a probability of at least `cutoff`, and elsewhere the
    likeliest other class. With `costs` it predicts the cheapest class; with neither, the likeliest.

    >>> from melon_fp import ID3, datasets, grow, leaves
    >>> stump = grow(datasets.watermelon("2.0"), ID3(max_depth=1))
    >>> [leaf.label for leaf in leaves(relabel(stump, positive="是", cutoff=0.2))]
    ['是', '是', '否']
    """
    if not predictor_of(model := cast("Model[object]", tree)).schema.classes:
        raise TreeError("relabel needs classes, but this is a regression model.")
    if positive is not None:
        between(0, 1).check(cutoff=cutoff)
    rule = Purpose(positive=positive, cutoff=cutoff, costs=costs)
    if isinstance(model, Ensemble):
        return cast(M, evolve(model, purpose=with_rule(model.purpose, rule)))
    return cast(M, _under_rule(model, rule))


def _under_rule(tree: Tree[Y], rule: Purpose) -> Tree[Y]:
    flat, purpose = flatten(tree), with_rule(tree.purpose, rule)
    flat.fields["purpose"] = [purpose] * len(flat.kinds)
    packed: Packed[Y] = from_flat(flat)
    targets = decide_sparse(purpose, packed.schema.classes, packed.statistics.distribution)
    flat.fields["label"] = packed.labels_of(targets).tolist()
    return remember(inflate(flat), with_figures(packed, target=targets))


def follow(tree: Tree[Y], path: Path) -> tuple[list[tuple[Tree[Y], int]], Tree[Y]]:
    """Return each node that a path passes, with the branch taken there, and the node it ends at."""
    if isinstance(path, str) or not isinstance(path, Iterable):
        raise TreeError(f"A path is a list of steps, such as [{path!r}]; got {path!r}.")
    steps: list[tuple[Tree[Y], int]] = []
    node = checked(tree)
    for step in path:
        if isinstance(node, Leaf):
            raise TreeError(f"The path {list(path)} reaches a leaf after {len(steps)} steps.")
        steps.append((node, _branch(node, step)))
        node = node.children[steps[-1][1]]
    return steps, node


def _branch(split: Split[Y] | ThresholdSplit[Y], step: Hashable) -> int:
    names: dict[Hashable, int] = dict(_SIDES.items())
    if isinstance(split, Split):
        names = {category: i for i, group in enumerate(split.groups) for category in group}
    if isinstance(step, Integral) and not isinstance(step, bool):
        if 0 <= int(step) < len(split.children):
            return int(step)
    elif isinstance(step, Hashable) and step in names:
        return names[step]
    raise TreeError(
        f"The split on {split.feature!r} has no branch {step!r}. Give a position from 0 to "
        f"{len(split.children) - 1}, or one of {list(names)[:20]}."
    )
