"""Join the batches of nodes that the grower made into packed trees."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from melon_fp.arrays import Floats, Ints, Sparse
from melon_fp.data.schema import Y
from melon_fp.growth.job import Job
from melon_fp.growth.summary import Summary
from melon_fp.tree.linear import Linear
from melon_fp.tree.packed import Packed, Statistics, with_nodes
from melon_fp.tree.purpose import decide_sparse
from melon_fp.tree.routing import Tests


class Figures(NamedTuple):
    """What is kept of a summary."""

    weight: Floats
    impurity: Floats
    mean: Floats
    counts: Sparse

    @staticmethod
    def of(summary: "Summary | Figures") -> "Figures":
        """Return a summary's figures."""
        if isinstance(summary, Figures):
            return summary
        return Figures(summary.weight, summary.impurity, summary.mean, Sparse.of(summary.counts))

    @staticmethod
    def stack(parts: Sequence["Summary | Figures"]) -> "Figures":
        """Return the figures of several batches of nodes, end to end."""
        if all(isinstance(each, Summary) for each in parts):
            return Figures.of(Summary._make(map(np.concatenate, zip(*parts, strict=True))))
        weight, impurity, mean, counts = zip(*map(Figures.of, parts), strict=True)
        joined = np.concatenate(weight), np.concatenate(impurity), np.concatenate(mean)
        return Figures(*joined, Sparse.stack(counts))


class Batch(NamedTuple):
    """What is kept of a frontier once its entries are gone."""

    trees: Ints
    parents: Ints
    share: Floats
    figures: Figures | Summary  # which is as small, if there are few classes
    tests: Tests
    between: Floats
    combinations: Mapping[int, Linear]


def assemble(job: Job[Y], grown: Iterable[Batch]) -> list[Packed[Y]]:
    """Return the trees. A node whose children were never made is a leaf, whatever its test."""
    tree, parent, share, figures, tests, between, combinations = joined_batches(grown)
    sizes = np.bincount(tree)
    widths = np.bincount(parent[len(sizes) :], minlength=len(parent))
    # Sorted by tree and then by parent, the children of each node lie in a row.
    made, order = tree.argsort(kind="stable"), np.lexsort((parent, tree))
    earlier_children = np.empty_like(widths)
    earlier_children[made] = widths[made].cumsum() - widths[made]
    statistics = statistics_of(job, Figures.of(figures), parent)
    every = Packed(
        schema=job.schema,
        purpose=job.purpose,
        tests=tests,
        first=earlier_children + 1,
        share=share,
        between=between,
        statistics=statistics,
        combinations=tuple(combinations.values()),
    )
    if len(sizes) == 1 and not combinations and ((widths == tests.width) & (order == made)).all():
        return [every]  # The usual case, with nothing to drop or to put in order.
    return [
        with_nodes(
            every,
            nodes,
            widths[nodes] > 0,
            earlier_children[nodes] + (1 - earlier_children[nodes[0]]),
        )
        for nodes in np.split(order, sizes.cumsum()[:-1])
    ]


def joined_batches(batches: Iterable[Batch]) -> Batch:
    """Return one batch of all the nodes, in the order in which they were made."""
    trees, parents, shares, figures, parts, between, sums = zip(*batches, strict=True)
    tests = Tests.stack(parts)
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
        figures=Figures.stack(figures),
        tests=tests,
        between=np.concatenate(between),
        combinations=combinations,
    )


def statistics_of(job: Job[object], figures: Figures, parent: Ints) -> Statistics:
    """Return what nodes predict. One that no row reached predicts as its parent."""
    weight, impurity, target, counts = figures
    distribution = counts
    if classes := job.schema.classes:
        shares = counts.values * job.class_weights[counts.columns] / weight[counts.rows]
        distribution = counts._replace(values=shares)
    if not weight.all():
        source = np.where(weight > 0, np.arange(len(parent)), parent)
        while not weight[source].all():
            source = source[source]
        target, distribution = target[source], distribution.take(source)
    if classes:
        target = decide_sparse(job.purpose, classes, distribution)
    return Statistics(target, weight, impurity, distribution, counts)
