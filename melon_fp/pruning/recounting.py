"""Sending a table through a tree's tests, to give its nodes new figures."""

import math
from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np
from attrs import evolve

from melon_fp.arrays import Floats, Ints
from melon_fp.data.encoding import encode_targets
from melon_fp.data.schema import Schema
from melon_fp.data.table import Arrays, Table, arrays
from melon_fp.errors import DataError
from melon_fp.growth.assembly import statistics_of
from melon_fp.growth.frontier import Entries, Frontier, Routes, children, root
from melon_fp.growth.gain import impurity_of
from melon_fp.growth.job import Job, prepare, with_class_weights
from melon_fp.growth.recipe import Recipe
from melon_fp.growth.summary import Summary, summarize
from melon_fp.tree.nodes import Tree
from melon_fp.tree.packed import Packed
from melon_fp.tree.packing import pack
from melon_fp.tree.routing import GAP, branches_at
from melon_fp.tree.unpacking import unpack

Y = TypeVar("Y")


def recount(tree: Tree[Y], table: Table[Y]) -> Tree[Y]:
    """Return a tree with the same tests, whose labels, counts and shares come from `table`.

    It keeps the tree's class weights, its kind of impurity (Gini if it had none), and the branches
    that have learnt to take gaps. A node that no row reaches predicts as its parent.

    >>> from melon_fp import Leaf, ThresholdSplit, datasets
    >>> guess = ThresholdSplit("含糖率", 0.2, (Leaf("是"), Leaf("是")))
    >>> [leaf.counts for leaf in recount(guess, datasets.watermelon("3.0-alpha")).children]
    [{'是': 1.0, '否': 7.0}, {'是': 7.0, '否': 2.0}]
    """
    packed = pack_for(tree, table)
    return unpack(recounted(packed, table, counting_job(packed, table)))


def recounted(packed: Packed[Y], table: Table[Y], job: Job[Y]) -> Packed[Y]:
    """Return the tree with the table's figures, added up as `job` says. Its features go unused."""
    indices, summaries, shares = zip(*_count(job, packed, packed.encode(table)), strict=True)
    order = np.concatenate(indices).argsort()
    summary = Summary._make(np.concatenate(part)[order] for part in zip(*summaries, strict=True))
    return evolve(
        packed,
        schema=evolve(packed.schema, classes=job.schema.classes),
        share=np.concatenate(shares)[order],
        between=np.full_like(packed.between, np.nan),  # Those were the old table's values.
        statistics=statistics_of(job, summary, packed.parent, slice(None)),
    )


def pack_for(tree: Tree[Y], table: Table[Y]) -> Packed[Y]:
    """Pack a tree. One that was written by hand takes the table's schema."""
    if not isinstance(table, Table) or not len(table):
        raise DataError("Expected a Table with at least one row. Make one with table().")
    return pack(tree) if pack(tree).by_position else pack(evolve(tree, schema=table.schema))


def counting_job(packed: Packed[Y], table: Table[Y]) -> Job[Y]:
    """Return a job without features, which adds up the table's labels as the tree's were."""
    encode_targets(packed.schema, table)  # It refuses labels that are not the tree's kind.
    known, statistics = packed.schema.classes, packed.statistics
    classes = tuple(dict.fromkeys(known + table.schema.classes))
    schema = Schema((), classes, packed.schema.task)
    targets = np.array(encode_targets(schema, table))
    labels = Table(schema, Arrays(np.empty((0, len(table))), targets, arrays(table).weights))

    # The root's figures tell how it was counted.
    shares, counts = statistics.distribution[0], statistics.counts[0]
    boosts = {
        label: float(f"{share * statistics.weight[0] / count:.13g}")
        for label, share, count in zip(known, shares, counts, strict=True)
        if count
    }
    # If the root counted these very rows but for some classes, then those had a weight of 0.
    if counts.any():
        totals = np.bincount(targets.astype(np.int64), arrays(table).weights, len(known))
        if np.allclose(totals[: len(known)][counts > 0], counts[counts > 0], rtol=1e-9, atol=0):
            boosts = dict.fromkeys(known, 0.0) | boosts
    entropy = impurity_of(shares, True)
    by_entropy = entropy > 0 and math.isclose(statistics.impurity[0], entropy)
    recipe = Recipe(criterion="entropy" if by_entropy else "gini", class_weight=boosts or None)
    return prepare(labels, recipe, 1)


def _count(
    job: Job[object], packed: Packed[object], cells: Floats
) -> Iterator[tuple[Ints, Summary, Floats]]:
    """Yield batches of the tree's nodes, with the summary and the new share of each."""
    pending: list[tuple[Callable[[], Frontier], Ints]] = [(lambda: root(job), np.zeros(1, int))]
    while pending:
        make, above = pending.pop()
        frontier = make()
        nodes = (
            packed.first[above[frontier.parents]] + frontier.branches if frontier.depth else above
        )
        yield nodes, summarize(job, frontier)[0], frontier.share
        routes = _routes(job, packed, cells, frontier.entries, nodes)
        pending += [
            (batch, nodes) for batch in children(job, frontier, routes, 0, range(len(nodes)))
        ]


def _routes(
    job: Job[object], packed: Packed[object], cells: Floats, entries: Entries, nodes: Ints
) -> Routes:
    """Return where the tests of `nodes` send their entries, with shares by the known weight."""
    widths, rows = packed.tests.width[nodes], entries.rows.astype(np.int64)
    first, local = np.append(0, widths.cumsum()), np.arange(len(nodes))
    at, parent = local.repeat(np.diff(entries.bounds)), local.repeat(widths)
    branch = branches_at[len(rows)](packed.tests, nodes[at], cells, rows)
    known, weights = branch >= 0, job.weights[rows] * entries.fractions
    weights = with_class_weights(weights, job.targets[rows], job.class_weights)

    child = (first[at] + branch)[known]
    weight = np.bincount(child, weights[known], len(parent))
    total = np.bincount(parent, weight, len(nodes))[parent]
    share = packed.share[(packed.first[nodes] - first[:-1])[parent] + np.arange(len(parent))]
    # Shares stay if they were learnt, or if the rows take only one branch and so say nothing.
    varied = (np.bincount(parent, weight > 0, len(nodes)) > 1) & (packed.gap_child[nodes] < 0)
    np.divide(weight, total, out=share, where=varied[parent])
    gaps = np.bincount(at[branch == GAP], minlength=len(nodes))
    size = np.bincount(child, minlength=len(parent)) + gaps[parent] * (share > 0)
    return Routes(branch.astype(np.int32), first, parent, share, size)
