"""C4.5's pessimistic pruning (Quinlan, 1993), which needs only the training rows."""

import numpy as np
from attrs import evolve

from melon_fp.arrays import Flags, Floats, Ints
from melon_fp.checks import FLAG, Allowed, is_finite
from melon_fp.data.schema import Y
from melon_fp.data.table import Table
from melon_fp.errors import TreeError
from melon_fp.growth.job import ROW_TOLERANCE, Job, case_weight, with_class_weights
from melon_fp.pruning.cutting import replaced
from melon_fp.pruning.raising import Nodes, Training, prune
from melon_fp.pruning.recounting import counting_job, pack_for, recounted
from melon_fp.tree.nodes import Tree
from melon_fp.tree.packed import Packed, with_nodes
from melon_fp.tree.packing import nodes_of, pack, unpack
from melon_fp.tree.purpose import stakes_of
from melon_fp.tree.routing import Entries, Sorter, Tests

# Entries per row. Memory that the walk does not reach is never touched.
_FIRST_ROOM = 16
_CONFIDENCE = Allowed(
    "above 0 and at most 0.5", lambda value: is_finite(value) and 0 < value <= 0.5
)


def prune_pessimistic(
    tree: Tree[Y], table: Table[Y], *, confidence: float = 0.25, raising: bool = True
) -> Tree[Y]:
    """Replace each subtree by a leaf, or by its largest branch, if that promises as few errors.

    `table` holds the training rows, and the result has their counts. A leaf is expected to err at
    the upper confidence limit of its error rate on them, so a lower `confidence` prunes more.
    `raising=False` only cuts. Mistakes count by the tree's class weights, cut-off or costs.

    >>> from melon_fp import ID3, datasets, grow, leaves
    >>> melons = datasets.watermelon("2.0")
    >>> prune_pessimistic(grow(melons, ID3()), melons).children
    (Leaf('是'), Split('触感', (('硬滑',), ('软粘',)), (Leaf('否'), Leaf('是'))), Leaf('否'))
    """
    _CONFIDENCE.check(confidence=confidence)
    FLAG.check(raising=raising)
    if pack(tree).schema.task == "regression":
        raise TreeError(
            "prune_pessimistic counts wrong labels, but this is a regression tree. "
            "Use prune_cost_complexity or post_prune."
        )
    packed = pack_for(tree, table)
    if tree.schema:
        packed = evolve(packed, tests=_open_groups(packed))
    job, cells = counting_job(packed, table), packed.features_of(table)
    nodes, kept = _walk(packed, job, cells, float(confidence), raising), [0]
    for node in kept:
        if width := nodes.width.item(node):
            kept += range(first := packed.first.item(nodes.source[node]), first + width)
    origin, widths = nodes.source[kept], nodes.width[kept]
    pruned = with_nodes(packed, origin, widths > 0, 1 + widths.cumsum() - widths)
    pruned = recounted(evolve(pruned, share=packed.share[kept]), job, cells)
    return _with_old_subtrees(tree, evolve(pruned, between=nodes.between[origin]), origin)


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


def _walk(packed: Packed[Y], job: Job[Y], cells: Floats, confidence: float, raising: bool) -> Nodes:
    from statistics import NormalDist

    weights = with_class_weights(job.weights, job.targets, job.class_weights)
    # Weighted by their stakes, the majority is the class that the decision rule picks.
    staked = with_class_weights(weights, job.targets, stakes_of(job.purpose, job.schema.classes))
    cases = staked * (weights.sum() / (staked.sum() or 1) / case_weight(weights))
    deviate, labels = -NormalDist().inv_cdf(confidence), job.targets.astype(np.uint32)
    training = Training(packed.wiring, cells, labels, cases, confidence, deviate, raising)
    size, count, room = len(job.rows), len(packed.first), _FIRST_ROOM * len(job.rows)
    # Every row visits every level of the tree, and trials a few times as many.
    run = prune[2 * count + int(3 * size * np.log2(count + 1))]
    while True:
        nodes = Nodes.of(packed, len(job.class_weights))
        stack = Entries(np.empty(room, np.uint32), np.empty(room), np.empty(0, np.int64))
        stack.rows[:size], stack.fractions[:size] = job.rows, 1.0
        if run(training, nodes, stack, Sorter.blank(packed.tests, size), size):
            return nodes
        room *= 4


def _with_old_subtrees(tree: Tree[Y], pruned: Packed[Y], origin: Ints) -> Tree[Y]:
    """Unpack `pruned`, with the old tree's own subtrees wherever they came out the same."""
    packed, parent = pack(tree), pruned.parent[1:]
    if (pruned.schema.classes, pruned.purpose) != (packed.schema.classes, packed.purpose):
        return unpack(pruned)
    old, new = packed.statistics.take(origin), pruned.statistics
    same = (pruned.tests.width == packed.tests.width[origin]) & (new.target == old.target)
    same &= _close(new.counts.dense(), old.counts.dense()).all(axis=1)
    same &= _close(new.distribution.dense(), old.distribution.dense()).all(axis=1)
    child = (packed.first[origin] - pruned.first)[parent] + np.arange(1, len(origin))
    same[parent[(origin[1:] != child) | ~_close(pruned.share[1:], packed.share[child])]] = False
    same, nodes = pruned.within(~same) == 0, nodes_of(tree)
    tops = same & (pruned.above(same) == 0)
    return replaced(unpack(pruned), tops, lambda index, _: nodes[origin.item(index)])


def _close(one: Floats, other: Floats) -> Flags:
    return np.abs(one - other) <= ROW_TOLERANCE * other
