"""Sending a table through a tree's tests, to give its nodes new figures."""

import numpy as np
from attrs import evolve

from melon_fp.arrays import Floats
from melon_fp.data.encoding import encode_targets
from melon_fp.data.schema import Schema, Y
from melon_fp.data.table import Arrays, Table, arrays, checked_table
from melon_fp.errors import DataError
from melon_fp.growth.assembly import Figures, statistics_of
from melon_fp.growth.frontier import most_nodes
from melon_fp.growth.job import Job, prepare, with_class_weights
from melon_fp.growth.recipe import Recipe
from melon_fp.growth.summary import summary_of
from melon_fp.tree.monotone import made_monotone
from melon_fp.tree.nodes import Tree, flatten
from melon_fp.tree.packed import Packed
from melon_fp.tree.packing import from_flat, pack, unpack
from melon_fp.tree.routing import Entries, route

_TYPED_DIGITS = 9


def recount(tree: Tree[Y], table: Table[Y]) -> Tree[Y]:
    """Return a tree with the same tests, whose labels, counts and shares come from `table`.

    It keeps the tree's purpose (with Gini or squared error if it had no criterion), and the
    branches that have learnt to take gaps. A node that no row reaches predicts as its parent.

    >>> from melon_fp import Leaf, ThresholdSplit, datasets
    >>> guess = ThresholdSplit("含糖率", 0.2, (Leaf("是"), Leaf("是")))
    >>> [leaf.counts for leaf in recount(guess, datasets.watermelon("3.0-alpha")).children]
    [{'是': 1.0, '否': 7.0}, {'是': 7.0, '否': 2.0}]
    """
    packed = pack_for(tree, table)
    job, cells = counting_job(packed, table), packed.features_of(table)
    counted = recounted(packed, job, cells)
    return unpack(evolve(counted, between=_values_beside(counted, cells)))


def _values_beside(packed: Packed[Y], cells: Floats) -> Floats:
    """Return the values nearest to each threshold, of these rows and of those it was learnt on.

    A threshold that was typed has none, so that it goes on printing as it was typed.
    """
    tests, (low, high) = packed.tests, packed.between.T.copy()
    is_unknown = np.isnan(high)
    low[is_unknown], high[is_unknown] = -np.inf, np.inf
    for nodes, (rows, _, bounds) in route(packed.wiring, cells, passing=True):
        at = nodes.repeat(np.diff(bounds))
        is_cut = ~np.isnan(tests.threshold[at])
        values = cells[rows[is_cut], tests.column[at := at[is_cut]]]
        left, right = values <= tests.threshold[at], values > tests.threshold[at]
        np.maximum.at(low, at[left], values[left])
        np.minimum.at(high, at[right], values[right])
    is_long = [float(f"{cut:.{_TYPED_DIGITS}g}") != cut for cut in tests.threshold.tolist()]
    is_known = (tests.threshold < high) & (~is_unknown | is_long)
    return np.where(is_known[:, None], np.column_stack([low, high]), np.nan)


def recounted(packed: Packed[Y], job: Job[Y], cells: Floats) -> Packed[Y]:
    """Return the tree with the figures of a job's rows, under its purpose. `between` stays."""
    tree = packed.wiring._replace(share=packed.share.copy())
    weights = np.array(with_class_weights(job.weights, job.targets, job.class_weights))
    blocks = route(
        tree,
        cells,
        job.rows,
        job.fractions,
        passing=True,
        weights=weights,
        most_nodes=most_nodes(job),
    )
    nothing = Entries(job.rows[:0], job.fractions[:0], np.zeros(2, np.int64))
    parts, place = [Figures.of(summary_of(job, nothing))], np.zeros(len(tree.first), np.int64)
    for nodes, entries in blocks:
        place[nodes] = place.max() + 1 + np.arange(len(nodes))
        parts.append(Figures.of(summary_of(job, entries)))
    figures = Figures._make([part.take(place) for part in Figures.stack(parts)])
    counted = evolve(
        packed,
        schema=evolve(packed.schema, classes=job.schema.classes),
        purpose=job.purpose,
        share=tree.share,
        statistics=statistics_of(job, figures, packed.parent),
        by_hand=(),
    )
    return made_monotone(counted)


def pack_for(tree: Tree[Y], table: Table[Y]) -> Packed[Y]:
    """Pack a tree. One that was written by hand takes the table's schema."""
    if not len(checked_table(table)):
        raise DataError("The table has no rows to count. Give it at least one.")
    if pack(tree).by_position:
        return pack(tree)
    flat = flatten(tree)
    flat.fields["schema"][0] = table.schema
    return from_flat(flat)


def counting_job(packed: Packed[Y], table: Table[Y]) -> Job[Y]:
    """Return a job without features, which adds up the table's labels for the tree's purpose."""
    encode_targets(packed.schema, table)  # It refuses labels that are not the tree's kind.
    purpose, classes = packed.purpose, dict.fromkeys(packed.schema.classes + table.schema.classes)
    schema = Schema((), tuple(classes), packed.schema.task)
    targets = np.array(encode_targets(schema, table))
    labels = Table(schema, Arrays(np.empty((0, len(table))), targets, arrays(table).weights))
    weights = {y: weight for y, weight in purpose.class_weights.items() if y in classes}
    job = prepare(
        labels, Recipe(criterion=purpose.criterion or "gini", class_weight=weights or None), 1
    )
    return evolve(job, purpose=evolve(purpose, criterion=job.purpose.criterion))
