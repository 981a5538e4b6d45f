"""Join the batches of nodes that the grower made into one packed tree."""

from collections.abc import Iterable
from typing import NamedTuple, TypeVar

import numpy as np

from melon_fp.arrays import Floats, Ints
from melon_fp.growth.job import Job
from melon_fp.growth.summary import Summary
from melon_fp.tree.packed import Packed, Statistics
from melon_fp.tree.routing import Tests
from melon_fp.tree.voting import likeliest_of_each

Y = TypeVar("Y")


class Batch(NamedTuple):
    """What is kept of a frontier once its entries are gone."""

    parents: Ints
    share: Floats
    summary: Summary
    tests: Tests
    between: Floats


def assemble(job: Job[Y], grown: Iterable[Batch]) -> Packed[Y]:
    """Return the tree. A node whose children were never made is a leaf, whatever its test."""
    parents, shares, summaries, tests, between = zip(*grown, strict=True)
    parent = np.concatenate(parents)
    # Sorted by parent, the children of each node lie in a row.
    order = parent.argsort(kind="stable")
    widths = np.bincount(parent[1:], minlength=len(parent))
    first = 1 + widths.cumsum() - widths

    joined = Tests._make(map(np.concatenate, zip(*tests, strict=True)))
    listed = joined.stop - joined.start
    stop = listed.cumsum()
    summary = Summary._make(np.concatenate(part) for part in zip(*summaries, strict=True))
    return Packed(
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
        between=np.concatenate(between).take(order, axis=0),
        statistics=_statistics(job, summary, parent, order),
    )


def _statistics(job: Job[object], summary: Summary, parent: Ints, order: Ints) -> Statistics:
    # A node that no row reached predicts as its parent.
    source = np.where(summary.weight > 0, np.arange(len(parent)), parent)[order]
    weighted = summary.counts.take(source, axis=0) * job.class_weights
    distribution = weighted / summary.weight[source, None]
    target = likeliest_of_each(distribution) if job.schema.classes else summary.mean[source]
    return Statistics(
        target=target.astype(np.float64),
        weight=summary.weight[order],
        impurity=summary.impurity[order],
        distribution=distribution,
        counts=summary.counts.take(order, axis=0),
    )
