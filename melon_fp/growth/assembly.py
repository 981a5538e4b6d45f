"""Join the batches of nodes that the grower made into one packed tree."""

from collections.abc import Iterable, Mapping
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

    parents: Ints
    share: Floats
    summary: Summary
    tests: Tests
    between: Floats
    combinations: Mapping[int, Linear]


def assemble(job: Job[Y], grown: Iterable[Batch]) -> Packed[Y]:
    """Return the tree. A node whose children were never made is a leaf, whatever its test."""
    parents, shares, summaries, tests, between, sums = zip(*grown, strict=True)
    parent = np.concatenate(parents)
    # Sorted by parent, the children of each node lie in a row.
    order: Ints | slice = (
        slice(None) if (parent[1:] >= parent[:-1]).all() else parent.argsort(kind="stable")
    )
    widths = np.bincount(parent[1:], minlength=len(parent))
    first = 1 + widths.cumsum() - widths

    joined = Tests._make(map(np.concatenate, zip(*tests, strict=True)))
    combinations = tuple(by_node[node] for by_node in sums for node in sorted(by_node))
    if combinations:  # So far, each is the column after the schema's.
        starts = np.cumsum([0, *map(len, parents)])
        nodes = [starts[i] + node for i, by_node in enumerate(sums) for node in sorted(by_node)]
        joined.column[nodes] += np.arange(len(nodes))
    listed = joined.stop - joined.start
    stop = listed.cumsum()
    summary = Summary._make(np.concatenate(part) for part in zip(*summaries, strict=True))
    packed = Packed(
        schema=job.schema,
        tests=joined._replace(
            column=np.where(widths, joined.column, -1)[order],
            threshold=joined.threshold[order],
            coded=joined.coded[order],
            width=widths[order],
            start=(stop - listed)[order],
            stop=stop[order],
            otherwise=joined.otherwise[order],
        ),
        first=first[order],
        share=np.concatenate(shares)[order],
        between=np.concatenate(between)[order],
        statistics=statistics_of(job, summary, parent, order),
        combinations=combinations,
    )
    return without_spare_combinations(packed)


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
        counts=summary.counts[order],
    )
