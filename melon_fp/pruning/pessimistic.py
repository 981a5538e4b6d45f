"""C4.5's pessimistic pruning (Quinlan, 1993), which needs only the training rows."""

from numbers import Real
from typing import TypeVar

import numpy as np
from attrs import evolve

from melon_fp.arrays import Floats, Ints, read_only
from melon_fp.data.table import Table
from melon_fp.errors import OptionError, TreeError
from melon_fp.growth.assembly import statistics_of
from melon_fp.growth.job import ROW_TOLERANCE, Job, case_weight, with_class_weights
from melon_fp.growth.summary import Summary
from melon_fp.pruning.raising import Nodes, Stack, Task, prune
from melon_fp.pruning.recounting import counting_job, pack_for
from melon_fp.pruning.sharing import share_subtrees
from melon_fp.tree.nodes import Tree
from melon_fp.tree.packed import Packed, without_spare_combinations
from melon_fp.tree.packing import pack
from melon_fp.tree.routing import GAP, Tests
from melon_fp.tree.trimming import tests_at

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
    weights = with_class_weights(job.weights, job.targets, job.class_weights)
    task = _task(packed, job, table, float(confidence), raising)
    nodes, kept = _walk(task, packed, weights / case_weight(weights), len(job.class_weights))
    pruned = _repack(packed, job, nodes._replace(counts=nodes.counts * case_weight(weights)), kept)
    source = nodes.source[kept]
    return share_subtrees(tree, packed, pruned, source, source != kept)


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
