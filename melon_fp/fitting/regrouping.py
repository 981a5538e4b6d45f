"""Turning tests of bands back into tests of the table's own categories."""

from collections.abc import Hashable, Mapping
from functools import partial
from itertools import compress
from typing import TypeAlias

from attrs import evolve

from melon_fp.data.schema import Schema, Y
from melon_fp.fitting.pooling import Source
from melon_fp.tree.nodes import Leaf, Split, Tree
from melon_fp.tree.traversal import Pending, refold

# A node, and by column the categories that can reach it, where some cannot.
_Visit: TypeAlias = tuple[Tree[Y], Mapping[int, tuple[Hashable, ...]]]
_FIGURES = ("label", "weight", "distribution", "counts", "impurity", "purpose")


def regrouped(tree: Tree[Y], sources: tuple[Source, ...], schema: Schema[Y]) -> Tree[Y]:
    """Return a tree that was grown on pooled columns as one over those of `schema`."""

    def expand(visit: _Visit[Y]) -> Pending[Tree[Y], _Visit[Y]]:
        node, reachable = visit
        if isinstance(node, Leaf):
            return lambda _: evolve(node, schema=schema), ()
        place, bands = sources[int(str(node.feature))]
        column = schema.columns[place]
        if isinstance(node, Split):
            left = set(node.groups[0])
        elif bands is not None:
            left = set(compress(column.categories, bands <= node.threshold))
        else:
            renamed = partial(evolve, node, feature=column.name, schema=schema)
            return lambda below: renamed(children=below), [(c, reachable) for c in node.children]

        here = reachable.get(place, column.categories)
        groups = [tuple(c for c in here if (c in left) == side) for side in (True, False)]
        visits = [(node.children[i], {**reachable, place: groups[i]}) for i in (0, 1)]
        # Made-up rows can reach a branch that no category does. Only gaps can make it count.
        full, other = sorted((0, 1), key=lambda i: not groups[i])
        if not groups[other] and not (here and node.shares[other] == 1):
            return lambda below: below[0], [visits[full if here else int(node.shares[1] > 0.5)]]
        split = partial(
            Split,
            column.name,
            (groups[full], groups[other]),
            shares=(node.shares[full], node.shares[other]),
            schema=schema,
            **{name: getattr(node, name) for name in _FIGURES},
        )
        return split, [visits[full], visits[other]]

    root: _Visit[Y] = (tree, {})
    return refold(root, expand)
