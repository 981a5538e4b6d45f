"""Made-up rows that look like a table's own, and fill the space between them."""

from __future__ import annotations  # Naming `np.random` would import it.

import numpy as np

from melon_fp.arrays import Floats, Ints
from melon_fp.growth.job import Job

# The chance that a cell is taken from another row with a like label.
_BORROWED = 0.35
# How far an ordered value moves, as a standard deviation in shares of its column.
_NUDGE = 0.05
# For regression, like labels are those in the same of this many parts of their order.
_BANDS = 5


def neighbours(job: Job[object], bases: Ints, random: np.random.Generator) -> Floats:
    """Return columns × rows of cells, one row near each of `bases`. All values are real ones."""
    by_label = job.targets.argsort(kind="stable")
    in_order = job.targets[by_label]
    groups = in_order if job.schema.classes else np.arange(len(by_label)) * _BANDS // len(by_label)
    start, size = np.zeros((2, len(job.targets)), np.int64)
    start[by_label], size[by_label] = _runs(groups)
    start, size = start[bases], size[bases]

    made = np.empty((len(job.cells), len(bases)))
    for column, cells in enumerate(job.cells):
        own = bases if job.levels[column] else _nudged(cells, bases, random)
        borrows = (random.random(len(bases)) < _BORROWED).nonzero()[0]
        made[column] = cells[own]
        lenders = start[borrows] + (random.random(len(borrows)) * size[borrows]).astype(np.int64)
        made[column, borrows] = cells[by_label[lenders]]
    return made


def _nudged(cells: Floats, bases: Ints, random: np.random.Generator) -> Ints:
    """Return for each base a row near it in a column's order. A gap stays a gap."""
    known = np.flatnonzero(~np.isnan(cells))
    if not len(known):
        return bases
    known = known[cells[known].argsort(kind="stable")]
    start, size = np.zeros((2, len(cells)), np.int64)
    start[known], size[known] = _runs(cells[known])
    place = start[bases] + random.random(len(bases)) * size[bases]  # Anywhere among its equals.
    place += random.normal(0, _NUDGE * len(known), len(bases))
    return np.where(size[bases], known[place.clip(0, len(known) - 1).astype(np.int64)], bases)


def _runs(values: Floats | Ints) -> tuple[Ints, Ints]:
    """Return for each of some sorted values where its equals start, and how many they are."""
    starts = np.append(True, values[1:] != values[:-1]).nonzero()[0]
    sizes = np.diff(starts, append=len(values))
    return starts.repeat(sizes), sizes.repeat(sizes)
