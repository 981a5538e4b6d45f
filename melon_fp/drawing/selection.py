"""Which nodes of a tree a picture shows, and which of them it marks. Nodes go by packed index."""

from collections.abc import Container, Iterator, Mapping
from typing import NamedTuple

from melon_fp.checks import NONE, whole
from melon_fp.errors import TreeError
from melon_fp.tree.nodes import Leaf, Tree
from melon_fp.tree.packed import Packed
from melon_fp.tree.packing import pack

# Of a split that is too wide to show whole.
_MOST_BRANCHES = 20


def shown_branches(
    packed: Packed[object], max_depth: int | None, max_nodes: int | None, path: Container[int]
) -> tuple[dict[int, list[int]], int]:
    """Return the branches to draw for each split that is opened, and the depth reached.

    Whole levels are taken while they fit. Past them only `path` goes on, for as many nodes again.
    """
    (whole(0) | NONE).check(max_depth=max_depth)
    (whole(1) | NONE).check(max_nodes=max_nodes)
    first, width = packed.first.item, packed.tests.width.item
    weight = packed.statistics.weight.item

    def heaviest(split: int, most: int) -> list[int]:
        children = range(first(split), first(split) + width(split))
        if len(children) > most + 1:
            ranked = sorted(children, key=lambda child: (child not in path, -weight(child)))
            return sorted(child - first(split) for child in ranked[:most])
        return list(range(len(children)))

    opened: dict[int, list[int]] = {}
    room = float("inf") if max_nodes is None else max_nodes - 1
    level, depth, path_only = [0], 0, False
    while depth != max_depth:
        splits = [node for node in level if width(node) and (not path_only or node in path)]
        if not splits:
            break
        most = max(map(width, splits))
        if sum(map(width, splits)) > room:
            most = int(max(2, min(_MOST_BRANCHES, room - 1)))
        # One more box stands for the branches that are left out.
        needed = sum(min(width(split), most + 1) for split in splits)
        if needed > room:
            if path_only or max_nodes is None:
                break
            path_only, room = True, room + max_nodes
            continue
        opened |= {split: heaviest(split, most) for split in splits}
        level = [first(split) + branch for split in splits for branch in opened[split]]
        room, depth = room - needed, depth + 1
    return opened, depth


class _Place(NamedTuple):
    at: int
    node: Tree[object]


def survivors(tree: Tree[object], pruned: Tree[object]) -> Mapping[int, Tree[object]]:
    """Return what pruning made of each node that it kept."""
    first, schema, other = pack(tree).first.item, pack(tree).schema, pack(pruned).schema
    if schema.task != other.task or not set(other.classes) <= set(schema.classes):
        raise TreeError("pruned= has labels that the tree lacks. Pass a pruned form of this tree.")

    def children(place: _Place) -> list[_Place]:
        return [_Place(*child) for child in enumerate(place.node.children, first(place.at))]

    def heaviest_first(place: _Place) -> Iterator[_Place]:
        # C4.5 may raise a node's largest branch into its place.
        pending = [place]
        while pending:
            yield (place := pending.pop())
            pending += sorted(children(place), key=lambda child: (child.node.weight, -child.at))

    kept: dict[int, Tree[object]] = {}
    pending = [(_Place(0, tree), pruned)]
    while pending:
        place, after = pending.pop()
        if not isinstance(after, Leaf):
            same = (p for p in heaviest_first(place) if _question(p.node) == _question(after))
            if (found := next(same, None)) is None:
                raise TreeError(
                    f"pruned= has a split on {after.feature!r} that the tree lacks there. "
                    "Pass the whole tree first, and what pruning made of it as pruned=."
                )
            place = found
            pending += zip(children(place), after.children, strict=True)
        kept[place.at] = after
    return kept


def _question(node: Tree[object]) -> tuple[object, ...]:
    return getattr(node, "feature", None), getattr(node, "threshold", None), len(node.children)
