"""A table as evidence: its distinct rows in a fixed order, and how much each one is worth."""

from collections.abc import Sequence
from typing import Generic, NamedTuple, cast

import numpy as np
from attrs import evolve

from melon_fp.arrays import Flags, Floats, Indices, Ints
from melon_fp.data.schema import Schema, Y
from melon_fp.data.table import Arrays, Table, arrays, label_column, reweighted
from melon_fp.growth.job import prepare
from melon_fp.growth.ranks import ranks_of
from melon_fp.growth.recipe import CART


class Sample(NamedTuple, Generic[Y]):
    """What `fit` learns from. The order of rows and the scale of weights do not show in it."""

    table: Table[Y]  # its weights add up to the number of witnesses
    rows: Floats  # how many real rows each stands for
    witnesses: Ints  # and how many independent observations those are

    @property
    def is_tiny(self) -> bool:
        """Whether it has so little to teach that a lesson which needs no compiling will do."""
        return bool(self.witnesses.sum() < 25)


def sample_of(table: Table[Y], weights_are_counts: bool, threads: int) -> Sample[Y]:
    """Merge equal rows, adding up their weights."""
    job = prepare(table := _sorted_levels(table), CART(), threads)
    order, new_cells = _in_order(job.ranks, job.targets, job.rows.astype(np.int64))
    firsts = (new_cells | np.append(True, np.diff(job.targets[order]) != 0)).nonzero()[0]
    weights = np.add.reduceat(job.weights[order], firsts)
    rows = weights if weights_are_counts else np.diff(firsts, append=len(order)).astype(float)
    merged = table.take(order[firsts])
    witnesses = np.ones(len(rows), np.int64)
    if _may_coincide(ranks_of(merged, threads), rows):
        witnesses = np.ceil(np.minimum(rows, 1e12)).astype(np.int64)
    # Single precision forgets the rounding that a change of scale or of order brings.
    shares = np.maximum((weights / weights.sum()).astype(np.float32), 1e-30)
    return Sample(reweighted(merged, shares.astype(float) * witnesses.sum()), rows, witnesses)


def _may_coincide(ranks: Indices, rows: Floats) -> bool:
    """Say whether chance explains equal rows. If not, they are copies, and vouch for nothing."""
    shares, equals = rows / rows.sum(), np.log(rows.sum())
    for column in ranks:
        equals += np.log((np.bincount(column, shares) ** 2).sum())
    return bool(equals > np.log(0.01))


def by_name(values: Sequence[object]) -> Ints:
    """Return the order in which a sample has some categories or classes."""
    return np.array(sorted(range(len(values)), key=list(map(repr, values)).__getitem__), np.int64)


def _sorted_levels(table: Table[Y]) -> Table[Y]:
    """Return the table with its categories and classes in an order that no row decided."""
    cells, targets, weights = arrays(table)
    cells, targets, columns = cells.copy(), targets.copy(), []
    for column, codes in zip(
        (*table.schema.columns, label_column(table.schema)), (*cells, targets), strict=True
    ):
        if column.kind == "categorical":
            order = by_name(column.categories)
            codes[codes == codes] = np.argsort(order)[codes[codes == codes].astype(np.int64)]
            column = evolve(column, categories=tuple(column.categories[code] for code in order))
        columns.append(column)
    classes = cast("tuple[Y, ...]", columns.pop().categories)
    return Table(
        Schema(tuple(columns), classes, table.schema.task), Arrays(cells, targets, weights)
    )


def _in_order(ranks: Indices, targets: Floats, rows: Ints) -> tuple[Ints, Flags]:
    """Sort rows by the last column first and the label last, and mark where their cells change."""
    starts, tied = np.arange(len(rows)) == 0, np.arange(len(rows))
    for column in ranks[::-1]:  # Most rows stand apart after a column or two, and need no more.
        keys = starts[tied].cumsum() << 32 | column[rows[tied]]
        order = keys.argsort()
        rows[tied] = rows[tied[order]]
        starts[tied[1:]] |= np.diff(keys[order]) != 0
        tied = tied[~(starts[tied] & np.append(starts[tied[1:]], True))]
        if not len(tied):
            break
    rows[tied] = rows[tied[np.lexsort((targets[rows[tied]], starts[tied].cumsum()))]]
    return rows, starts
