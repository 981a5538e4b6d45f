"""A table as evidence: its distinct rows, and how many observations each stands for."""

from typing import Generic, NamedTuple

import numpy as np

from melon_fp.arrays import Flags, Floats, Indices, Ints
from melon_fp.data.schema import Y
from melon_fp.data.table import Table, reweighted
from melon_fp.growth.job import prepare
from melon_fp.growth.recipe import CART

# Among so many rows, what this share of them shows is no accident.
_ROWS_TO_JUDGE, _TELLING_SHARE = 100, 0.1


class Sample(NamedTuple, Generic[Y]):
    """Distinct rows in a fixed order, so that what follows sees neither their order nor copies."""

    table: Table[Y]
    cases: Floats  # by row


def sample_of(table: Table[Y], threads: int) -> Sample[Y]:
    """Merge equal rows, adding up their weights and their cases."""
    job = prepare(table, CART(), threads)
    rows, new_cells = _in_order(job.ranks, job.targets, job.rows.astype(np.int64))
    firsts = (new_cells | np.append(True, np.diff(job.targets[rows]) != 0)).nonzero()[0]
    weights = job.weights[rows]
    cases = weights if _are_counts(weights, new_cells) else np.ones(len(rows))
    merged = reweighted(table.take(rows[firsts]), np.add.reduceat(weights, firsts))
    return Sample(merged, np.add.reduceat(cases, firsts))


def tells_rows_apart(table: Table[object], threads: int) -> bool:
    """Say whether few rows have the same cells as another."""
    job = prepare(table, CART(), threads)
    _, new_cells = _in_order(job.ranks, job.targets, job.rows.astype(np.int64))
    return bool(np.mean(~new_cells) < _TELLING_SHARE)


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


def _are_counts(weights: Floats, new_cells: Flags) -> bool:
    """Say whether weights count observations, or only how much each row matters.

    Where rows were counted, some were seen just once, or the same cells were seen with another
    label. A survey's rounded weights show neither.
    """
    if (weights % 1).any():
        return False
    telling = float(np.mean((weights == 1) | ~new_cells))
    return len(weights) < _ROWS_TO_JUDGE or telling >= _TELLING_SHARE
