"""Join the batches of nodes that the grower made into packed trees."""

from collections.abc import Iterable, Mapping
from itertools import accumulate, pairwise, starmap
from typing import NamedTuple, TypeVar

import numpy as np

from melon_fp.arrays import Floats, Ints
from melon_fp.growth.job import Job
from melon_fp.growth.summary import Summary
from melon_fp.tree.linear import Linear
from melon_fp.tree.packed import Packed, Statistics, without_spare_combinations
from melon_fp.tree.routing import Tests
from melon_fp.tree.voting import verdicts_of

Y = TypeVar("Y")


class Batch(NamedTuple):
    """What is kept of a frontier once its entries are gone."""

    trees: Ints
    parents: Ints
    share: Floats
    summary: Summary
    tests: Tests
    between: Floats
    combinations: Mapping[int, Linear]


def assemble(job: Job[Y], grown: Iterable[Batch]) -> list[Packed[Y]]:
    """Return the trees. A node whose children were never made is a leaf, whatever its test."""
    tree, parent, share, summary, tests, between, combinations = _joined(grown)
    sizes = np.bincount(tree)
    widths = np.bincount(parent[len(sizes) :], minlength=len(parent))
    # Sorted by tree and then by parent, the children of each node lie in a row.
    made: Ints | slice = slice(None) if len(sizes) == 1 else tree.argsort(kind="stable")
    order = made if (parent[1:] >= parent[:-1]).all() else np.lexsort((parent, tree))
    earlier_children = np.empty_like(widths)
    earlier_children[made] = widths[made].cumsum() - widths[made]

    tests = tests._replace(column=np.where(widths, tests.column, -1), width=widths)
    first, share, between = earlier_children[order], share[order], _rows(between, order)
    statistics = statistics_of(job, summary, parent, order)

    def packed(nodes: slice) -> Packed[Y]:
        return Packed(
            schema=job.schema,
            tests=_tests_of(tests, nodes if isinstance(order, slice) else order[nodes]),
            first=first[nodes] + (1 - first.item(nodes.start)),
            share=share[nodes],
            between=between[nodes],
            statistics=Statistics._make([part[nodes] for part in statistics]),
            combinations=tuple(combinations.values()),
        )

    spans = starmap(slice, pairwise(accumulate(sizes.tolist(), initial=0)))
    return [without_spare_combinations(packed(nodes)) for nodes in spans]


def _joined(batches: Iterable[Batch]) -> Batch:
    """Return one batch of all the nodes, in the order in which they were made."""
    trees, parents, shares, summaries, parts, between, sums = zip(*batches, strict=True)
    tests = Tests._make(map(np.concatenate, zip(*parts, strict=True)))
    listed = tests.stop - tests.start
    tests.stop[:] = listed.cumsum()
    tests.start[:] = tests.stop - listed
    starts = accumulate(map(len, parents), initial=0)
    combinations = {
        start + node: by_node[node]
        for by_node, start in zip(sums, starts, strict=False)
        for node in sorted(by_node)
    }
    if combinations:  # So far, each is the column after the schema's.
        tests.column[list(combinations)] += np.arange(len(combinations))
    return Batch(
        trees=np.concatenate(trees),
        parents=np.concatenate(parents),
        share=np.concatenate(shares),
        summary=Summary._make(map(np.concatenate, zip(*summaries, strict=True))),
        tests=tests,
        between=np.concatenate(between),
        combinations=combinations,
    )


def _tests_of(tests: Tests, nodes: Ints | slice) -> Tests:
    """Return the tests of some nodes, with only their own lists of categories."""
    own = Tests._make([*(part[nodes] for part in tests[:-2]), tests.codes, tests.branches])
    if not len(tests.codes):
        return own
    sizes = own.stop - own.start
    stop = sizes.cumsum()
    items = np.arange(stop[-1]) + (own.stop - stop).repeat(sizes)
    return own._replace(
        start=stop - sizes, stop=stop, codes=own.codes[items], branches=own.branches[items]
    )


def outputs_of(job: Job[object], summary: Summary) -> Floats:
    """Return the class shares of each node that has rows, or its mean as one column."""
    if not job.schema.classes:
        return summary.mean[:, None]
    return summary.counts * job.class_weights / np.maximum(summary.weight, 5e-324)[:, None]


def statistics_of(
    job: Job[object], summary: Summary, parent: Ints, order: Ints | slice
) -> Statistics:
    """Return the nodes' figures in `order`. One that no row reached predicts as its parent."""
    source = np.where(summary.weight > 0, np.arange(len(parent)), parent)
    while not summary.weight[source].all():
        source = source[source]
    outputs = outputs_of(job, summary).take(source[order], axis=0)
    return Statistics(
        target=verdicts_of(job.schema, outputs),
        weight=summary.weight[order],
        impurity=summary.impurity[order],
        distribution=outputs[:, : len(job.schema.classes)],
        counts=_rows(summary.counts, order),
    )


def _rows(matrix: Floats, order: Ints | slice) -> Floats:
    # On narrow rows, `take` is several times as quick as indexing.
    return matrix[order] if isinstance(order, slice) else matrix.take(order, axis=0)
