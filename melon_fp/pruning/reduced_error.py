"""Post-pruning on a validation table (section 4.3.2)."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias, TypeVar

import numpy as np

from melon_fp.arrays import Flags, Floats, Ints
from melon_fp.data.table import Table
from melon_fp.errors import OptionError
from melon_fp.pruning.cutting import cut_all
from melon_fp.tiers import Kernel, helper
from melon_fp.tree.judge import Judge, judge_of, score, try_change, validation_rows
from melon_fp.tree.nodes import Tree
from melon_fp.tree.packed import Packed
from melon_fp.tree.packing import pack
from melon_fp.tree.prediction import blends_and_verdicts
from melon_fp.tree.routing import GAP, NO_BRANCH, Tests, branch_for
from melon_fp.tree.trace import Decision, Trace

Y = TypeVar("Y")
Ties: TypeAlias = Literal["keep", "cut"]

_END = -1
# Entries per validation row. Memory that the walk does not reach is never touched.
_FIRST_ROOM = 32


def post_prune(tree: Tree[Y], validation: Table[object], *, ties: Ties = "keep") -> Tree[Y]:
    """Cut each subtree whose root, as a leaf, does better on the validation rows.

    Validation accuracy never falls (for regression, squared error never rises). Nodes are judged
    depth first in branch order. `ties="cut"` also cuts where the score stays the same, as it does
    for a subtree that no validation row reaches.

    >>> from melon_fp import ID3, accuracy, datasets, grow
    >>> train, validation = datasets.watermelon_split()
    >>> accuracy(post_prune(grow(train, ID3()), validation), validation) == 5 / 7
    True
    """
    _, _, cuts, _ = _judge_all(pack(tree), validation, ties)
    return cut_all(tree, cuts)


def post_pruning_trace(
    tree: Tree[object], validation: Table[object], *, ties: Ties = "keep"
) -> Sequence[Decision]:
    """Return what `post_prune` decides at each split, deepest first as in the book.

    If validation rows are shared among branches, one cut bears on another, so the decisions keep
    the order in which they were made.

    >>> from melon_fp import ID3, datasets, grow
    >>> train, validation = datasets.watermelon_split()
    >>> first = post_pruning_trace(grow(train, ID3()), validation)[0]
    >>> first.feature, round(first.before, 3), round(first.after, 3), first.made
    ('纹理', 0.429, 0.571, True)
    """
    packed = pack(tree)
    judge, loss, cuts, changes = _judge_all(packed, validation, ties)
    places = _splits_upwards(packed)
    sharing = packed.tests.column[(packed.tests.width > 0) & (packed.gap_child < 0)]
    if not np.isnan(packed.encode(validation)[:, np.unique(sharing)]).any():
        places.sort(key=lambda place: -len(place[1]))
    names, decisions = list(map(str, packed.features)), []
    for node, path in places:
        before, after, made = loss, loss + changes.item(node), cuts.item(node)
        scores = score(judge, before), score(judge, after)
        decisions.append(Decision(path, names[packed.tests.column.item(node)], *scores, made))
        loss = after if made else before
    return Trace(tuple(decisions), tree, "cut")


def _splits_upwards(packed: Packed[object]) -> list[tuple[int, tuple[int, ...]]]:
    """Return the splits with their paths, depth first in branch order, each after those below."""
    first, widths = packed.first.tolist(), packed.tests.width.tolist()
    places: list[tuple[int, tuple[int, ...]]] = []
    pending: list[tuple[int, tuple[int, ...]]] = [(0, ())]
    while pending:
        node, path = pending.pop()
        if widths[node]:
            places.append((node, path))
            pending += [(first[node] + branch, (*path, branch)) for branch in range(widths[node])]
    return places[::-1]


class _Nodes(NamedTuple):
    """The parts of a packed tree that the walk reads."""

    tests: Tests
    first: Ints
    parent: Ints
    share: Floats
    outputs: Floats
    targets: Floats


class _Stack(NamedTuple):
    """The validation entries at each node from the root down to the one in hand."""

    rows: Ints
    above: Ints  # the entry at the parent that this one came from
    following: Ints  # the next entry of this node that takes the same branch
    fractions: Floats
    given: Floats  # entries × outputs: what the node's subtree adds to the row's blend


def _judge_all(
    packed: Packed[object], validation: Table[object], ties: Ties
) -> tuple[Judge, float, Flags, Floats]:
    """Return the judge, its first loss, and by node: whether it is cut, and the change in loss."""
    if ties not in ("keep", "cut"):
        raise OptionError(f"ties must be 'keep' or 'cut'; got {ties!r}.")
    validation_rows(packed.schema, validation)
    cells = packed.encode(validation)
    blends, verdicts = blends_and_verdicts(packed, cells)
    targets, room = packed.statistics.target, _FIRST_ROOM * len(cells)
    nodes = _Nodes(packed.tests, packed.first, packed.parent, packed.share, packed.outputs, targets)
    while True:
        judge = judge_of(packed.schema, validation, blends.copy(), verdicts)
        loss, ints = float(judge.losses.sum()), np.empty((3, room), np.int64)
        stack = _Stack(ints[0], ints[1], ints[2], np.empty(room), np.empty((room, blends.shape[1])))
        cuts, changes = _walk[8 * len(cells) + len(targets)](
            nodes, cells, judge, ties == "cut", stack
        )
        if len(cuts):
            return judge, loss, cuts, changes
        room *= 4


@Kernel
def _walk(
    nodes: _Nodes, cells: Floats, judge: Judge, on_tie: bool, stack: _Stack
) -> tuple[Flags, Floats]:
    """Send the rows down the tree, and judge each split on the way back up.

    Return nothing if the stack turns out too small.
    """
    count, size, width = len(nodes.first), len(cells), nodes.outputs.shape[1]
    cuts, changes = np.zeros(count, np.bool_), np.zeros(count)
    # By node: where its entries start, its next child, and the lists of entries that wait for it.
    starts, turns = np.zeros(count, np.int64), nodes.first.copy()
    own, gaps = np.full(count, _END), np.full(count, _END)
    spare, trial = np.empty((2, size)), np.empty((size, width))
    for row in range(size):
        stack.rows[row], stack.fractions[row] = row, 1.0
    node, top = 0, size
    _sort_entries(nodes, cells, stack, node, 0, top, own, gaps)
    while node >= 0:
        if turns[node] < nodes.first[node] + nodes.tests.width[node]:
            child = turns[node]
            turns[node] += 1
            if top + size > len(stack.rows):
                return cuts[:0], changes[:0]
            starts[child] = top
            top = _push(stack, own[child], 1.0, top)
            if nodes.share[child] > 0:
                top = _push(stack, gaps[node], nodes.share[child], top)
            _sort_entries(nodes, cells, stack, child, starts[child], top, own, gaps)
            node = child
            continue
        start = starts[node]
        if nodes.tests.width[node]:
            _as_leaf(nodes, stack, node, start, top, trial, spare[0])
            rows = stack.rows[start:top]
            cuts[node], changes[node] = try_change(judge, rows, trial, spare[0], spare[1], on_tie)
        for entry in range(start, top if node else start):
            for k in range(width):
                given = stack.given[entry, k] + (trial[entry - start, k] if cuts[node] else 0.0)
                stack.given[stack.above[entry], k] += given
        node, top = nodes.parent[node], start
    return cuts, changes


@helper
def _push(stack: _Stack, entry: int, share: float, top: int) -> int:
    """Copy a list of a parent's entries to the top of the stack, and return the new top."""
    while entry != _END:
        stack.rows[top], stack.fractions[top] = stack.rows[entry], stack.fractions[entry] * share
        stack.above[top], entry = entry, stack.following[entry]
        top += 1
    return top


@helper
def _sort_entries(
    nodes: _Nodes,
    cells: Floats,
    stack: _Stack,
    node: int,
    start: int,
    top: int,
    own: Ints,
    gaps: Ints,
) -> None:
    """List a node's entries under the children that they go to. The others get its output."""
    tests = nodes.tests
    for entry in range(top - 1, start - 1, -1):
        branch = NO_BRANCH
        if tests.width[node]:
            branch = branch_for(tests, node, cells[stack.rows[entry], tests.column[node]])
        if branch == GAP:
            stack.following[entry], gaps[node] = gaps[node], entry
        elif branch != NO_BRANCH:
            child = nodes.first[node] + branch
            stack.following[entry], own[child] = own[child], entry
        stops_here = stack.fractions[entry] * (branch == NO_BRANCH)
        for k in range(nodes.outputs.shape[1]):
            stack.given[entry, k] = stops_here * nodes.outputs[node, k]


@helper
def _as_leaf(
    nodes: _Nodes, stack: _Stack, node: int, start: int, top: int, changes: Floats, verdicts: Floats
) -> None:
    """Write what cutting a node would do to each of its entries."""
    for entry in range(start, top):
        fraction = stack.fractions[entry]
        verdicts[entry - start] = nodes.targets[node] if fraction == 1 else np.nan
        for k in range(changes.shape[1]):
            changes[entry - start, k] = fraction * nodes.outputs[node, k] - stack.given[entry, k]
