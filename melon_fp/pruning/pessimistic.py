"""C4.5's pessimistic pruning (Quinlan, 1993), which needs only the training rows."""

from collections.abc import Callable
from functools import partial
from numbers import Real
from typing import TypeVar

import numpy as np
from attrs import evolve

from melon_fp.arrays import Flags, Floats, Ints, read_only
from melon_fp.data.table import Table
from melon_fp.errors import OptionError, TreeError
from melon_fp.growth.assembly import statistics_of
from melon_fp.growth.collapsing import tests_at
from melon_fp.growth.job import ROW_TOLERANCE, Job, case_weight
from melon_fp.growth.summary import Summary
from melon_fp.pruning.raising import Nodes, Stack, Task, prune
from melon_fp.pruning.recounting import counting_job, pack_for
from melon_fp.tree.nodes import Tree, with_children
from melon_fp.tree.packed import Packed, without_spare_combinations
from melon_fp.tree.packing import pack
from melon_fp.tree.routing import GAP, Tests
from melon_fp.tree.traversal import Pending, unfold_tree
from melon_fp.tree.unpacking import unpack

Y = TypeVar("Y")

# Entries per row. Memory that the walk does not reach is never touched.
_FIRST_ROOM = 16


def prune_pessimistic(
    tree: Tree[Y], table: Table[Y], *, confidence: float = 0.25, raising: bool = True
) -> Tree[Y]:
    """Replace each subtree by a leaf, or by its largest branch, if that promises as few errors.

    `table` holds the training rows, and the result has their counts. A leaf is expected to err at
    the upper confidence limit of its error rate on them, so a lower `confidence` prunes more.
    `raising=False` only cuts.

    >>> from melon_fp import ID3, datasets, grow, leaves
    >>> melons = datasets.watermelon("2.0")
    >>> prune_pessimistic(grow(melons, ID3()), melons).children
    (Leaf('是'), Split('触感', (('硬滑',), ('软粘',)), (Leaf('否'), Leaf('是'))), Leaf('否'))
    """
    if not isinstance(confidence, Real) or not 0 < float(confidence) <= 0.5:
        raise OptionError(f"confidence must be above 0 and at most 0.5; got {confidence!r}.")
    if not isinstance(raising, bool):
        raise OptionError(f"raising must be True or False; got {raising!r}.")
    if pack(tree).schema.task == "regression":
        raise TreeError(
            "prune_pessimistic counts wrong labels, but this is a regression tree. "
            "Use prune_cost_complexity or post_prune."
        )
    packed = pack_for(tree, table)
    if tree.schema:
        packed = evolve(packed, tests=_open_groups(packed))
    job = counting_job(packed, table)
    weights = job.weights * job.class_weights[job.targets.astype(np.int64)]
    task = _task(packed, job, table, float(confidence), raising)
    nodes, kept = _walk(task, packed, weights / case_weight(weights), len(job.class_weights))
    pruned = _repack(packed, job, nodes._replace(counts=nodes.counts * case_weight(weights)), kept)
    return _share_subtrees(tree, packed, pruned, nodes.source[kept])


def _open_groups(packed: Packed[Y]) -> Tests:
    """Give the heavier of two groups the categories that only a raise can bring, as growth does."""
    tests, weight = packed.tests, packed.statistics.weight
    nodes = ((tests.width == 2) & np.isnan(tests.threshold) & (tests.otherwise < 0)).nonzero()[0]
    start, stop, left = tests.start[nodes], tests.stop[nodes], packed.first[nodes]
    on_right = np.append(0, tests.branches.cumsum())
    is_heavier = weight[left + 1] > weight[left] * (1 + ROW_TOLERANCE)
    otherwise = tests.otherwise.copy()
    otherwise[nodes] = is_heavier & (on_right[stop] > on_right[start])  # Never the gaps' own.
    return tests._replace(otherwise=otherwise)


def _task(
    packed: Packed[Y], job: Job[Y], table: Table[Y], confidence: float, raising: bool
) -> Task:
    from statistics import NormalDist

    cells = read_only(np.ascontiguousarray(packed.encode(table).T))
    return Task(
        tests=packed.tests,
        first=packed.first,
        share=packed.share,
        gap_branch=np.where(packed.gap_child < 0, GAP, packed.gap_child - packed.first),
        cells=cells,
        labels=job.targets.astype(np.uint32),
        confidence=confidence,
        deviate=-NormalDist().inv_cdf(confidence),
        raising=raising,
        entropy=job.rules.entropy,
    )


def _walk(task: Task, packed: Packed[Y], cases: Floats, classes: int) -> tuple[Nodes, Ints]:
    """Return the pruned nodes, and the numbers of those that are left."""
    rows, count, room = cases.nonzero()[0], len(task.first), _FIRST_ROOM * len(cases)
    # Every row visits every level of the tree, and trials a few times as many.
    work = 2 * count + int(3 * len(rows) * np.log2(count + 1))
    while True:
        nodes = Nodes(
            *(np.arange(count), task.tests.width.copy(), task.share.copy(), packed.between.copy()),
            *(np.zeros((count, classes)), np.zeros(count)),
        )
        stack = Stack(np.empty(room, np.uint32), np.empty(room))
        stack.rows[: len(rows)], stack.weights[: len(rows)] = rows, cases[rows]
        if len(kept := prune[work](task, nodes, stack, len(rows))):
            return nodes, kept
        room *= 4


def _repack(packed: Packed[Y], job: Job[Y], nodes: Nodes, kept: Ints) -> Packed[Y]:
    """Return the nodes that are left as a packed tree."""
    source, width, weighed = nodes.source[kept], nodes.width[kept], nodes.counts[kept]
    weight, tests = weighed.sum(axis=1), tests_at(packed.tests, source, width > 0)
    counts = weighed / np.where(job.class_weights, job.class_weights, 1.0)
    summary = Summary(weight, weight, nodes.impurity[kept], weight, counts)
    parent = np.append(-1, np.arange(len(kept)).repeat(width))
    smaller = evolve(
        packed,
        schema=evolve(packed.schema, classes=job.schema.classes),
        tests=tests,
        first=1 + width.cumsum() - width,
        share=nodes.share[kept],
        between=nodes.between[source],
        statistics=statistics_of(job, summary, parent, slice(None)),
    )
    return without_spare_combinations(smaller)


def _share_subtrees(tree: Tree[Y], packed: Packed[Y], pruned: Packed[Y], source: Ints) -> Tree[Y]:
    """Unpack the pruned tree, with the old tree's own subtrees wherever they came out the same."""
    if pruned.schema.classes != packed.schema.classes:
        return unpack(pruned)
    parents, whole = pruned.parent.tolist(), _same_nodes(packed, pruned, source).tolist()
    partly = [False] * len(parents)  # Whether a subtree holds one that is wholly the same.
    for node in range(len(parents) - 1, 0, -1):
        whole[parents[node]] &= whole[node]
        partly[parents[node]] |= partly[node] or whole[node]
    old_node = _finder(tree, packed)

    def expand(place: tuple[int, Tree[Y]]) -> Tree[Y] | Pending[Tree[Y], tuple[int, Tree[Y]]]:
        index, node = place
        if whole[index]:
            return old_node(source.item(index))
        if not partly[index]:
            return node
        return partial(with_children, node), enumerate(node.children, pruned.first.item(index))

    return unfold_tree((0, unpack(pruned)), expand)


def _same_nodes(packed: Packed[Y], pruned: Packed[Y], source: Ints) -> Flags:
    """Mark the nodes that have the branches, shares and figures of their source."""
    old, new, parent = packed.statistics, pruned.statistics, pruned.parent[1:]
    same = (pruned.tests.width == packed.tests.width[source]) & (new.target == old.target[source])
    same &= _close(new.counts, old.counts[source]).all(axis=1)
    same &= _close(new.distribution, old.distribution[source]).all(axis=1)
    old_children = (packed.first[source] - pruned.first)[parent] + np.arange(1, len(source))
    moved = (source[1:] != old_children) | ~_close(pruned.share[1:], packed.share[old_children])
    same[parent[moved]] = False
    return np.asarray(same)


def _finder(tree: Tree[Y], packed: Packed[Y]) -> Callable[[int], Tree[Y]]:
    """Return a function from a number in `packed` to that node, which unpacks only its path."""
    found = {0: tree}

    def find(index: int) -> Tree[Y]:
        path = [index]
        while path[-1] not in found:
            path.append(packed.parent.item(path[-1]))
        for above in path[:0:-1]:
            found.update(enumerate(found[above].children, packed.first.item(above)))
        return found[index]

    return find


def _close(one: Floats, other: Floats) -> Flags:
    return np.abs(one - other) <= ROW_TOLERANCE * other
