"""The lesson: the teacher's opinion of the real rows, and of made-up ones that lie between them.

A tree runs out of rows a few tests down, and from there on chooses among splits by chance. A
teacher's opinion is there at any depth (Breiman and Shang, "Born again trees", 1996).
"""

from __future__ import annotations  # Naming `np.random` would import it.

from itertools import chain
from typing import Generic, NamedTuple

import numpy as np

from melon_fp.arrays import Floats, Ints
from melon_fp.data.schema import Y
from melon_fp.data.table import Arrays, Table
from melon_fp.fitting.sample import Sample
from melon_fp.fitting.teacher import Teacher
from melon_fp.growth.job import Job, prepare
from melon_fp.growth.recipe import CART

# The chance that a cell is taken from another row with a like label.
_BORROWED = 0.35
# How far an ordered value moves, as a standard deviation in shares of its column.
_NUDGE = 0.05
# For regression, like labels are those in the same of this many parts of their order.
_BANDS = 5
# One made-up row for each real one, up to a number that is ample.
_AMPLE_ROWS = 100_000
# And so many more, within limits for each real row and in cells.
_EXTRA_ROWS, _MOST_PER_ROW, _PER_ROW_IF_TINY, _EXTRA_CELLS = 15_000, 200, 16, 2_000_000
# A teacher has partly learnt its own rows by heart, so this part of its opinion is held out.
_HELD_OUT = 0.3
# Limits on size count fractions of rows. With so small a fraction, made-up rows count for nothing.
_MADE_UP = 1e-18
_BLOCK_OUTPUTS = 1 << 22


class Lesson(NamedTuple, Generic[Y]):
    """Rows to grow on. An opinion among classes is two weighted rows."""

    table: Table[Y]
    fractions: Floats  # of real rows
    origins: Ints  # the real or made-up row that each is a part of
    opinions: Floats  # the sample's rows × outputs: the teacher's, when each row was held out


def lesson_of(sample: Sample[Y], teacher: Teacher, seed: int) -> Lesson[Y]:
    """Return the real rows and the made-up ones, with half of the weight each."""
    job, random = prepare(sample.table, CART(), 1), np.random.default_rng(seed)
    size, shares = len(job.rows), job.weights / job.total_weight
    count = rows_to_make_up(sample)
    bases = shares.cumsum().searchsorted((np.arange(count) + 0.5) / count).clip(0, size - 1)
    cells = np.hstack([job.cells, _neighbours(job, bases, random)])
    known = teacher.ask(job.cells.T)
    opinions = np.where(teacher.asked[:, None], teacher.held_out, known)
    step = 1 + _BLOCK_OUTPUTS // opinions.shape[1]
    blocks = (
        teacher.ask(cells[:, at : at + step].T.copy()) for at in range(size, size + count, step)
    )
    parts, start = [], 0
    for block in chain([known + _HELD_OUT * (opinions - known)], blocks):
        if job.schema.classes:
            rows, targets, share = _as_two_classes(block, random)
        else:
            rows, targets, share = np.arange(len(block)), block[:, 0], np.ones(len(block))
        parts.append((start + rows, targets, share))
        start += len(block)
    origins, targets, share = map(np.concatenate, zip(*parts, strict=True))
    fractions = np.append(sample.rows, np.full(count, _MADE_UP))
    weights = np.append(job.weights, np.full(count, job.total_weight / count)) / 2 / fractions
    table = Table(job.schema, Arrays(cells.take(origins, axis=1), targets, weights[origins]))
    return Lesson(table, fractions[origins] * share, origins, opinions)


def rows_to_make_up(sample: Sample[Y]) -> int:
    """Return how many rows a lesson adds."""
    size, width = len(sample.table), len(sample.table.columns)
    per_row = _PER_ROW_IF_TINY if sample.is_tiny else _MOST_PER_ROW
    return min(size, _AMPLE_ROWS) + min(_EXTRA_ROWS, per_row * size, _EXTRA_CELLS // width)


def _as_two_classes(chances: Floats, random: np.random.Generator) -> tuple[Ints, Floats, Floats]:
    """Return weighted copies of rows that stand for their chances: which row, its class, its part.

    The likeliest class gets its own chance, and one of the others, drawn fairly, gets the rest.
    """
    every, likeliest = np.arange(len(chances)), chances.argmax(axis=1)
    chances[every, likeliest] = 0
    rest = chances.sum(axis=1)
    rest[rest < 1e-4] = 0
    others = chances[doubted := rest.nonzero()[0]].cumsum(axis=1)
    rival = (others > random.random((len(doubted), 1)) * others[:, -1:]).argmax(axis=1)
    classes = np.append(likeliest, rival).astype(np.float64)
    return np.append(every, doubted), classes, np.append(1 - rest, rest[doubted])


def _neighbours(job: Job[object], bases: Ints, random: np.random.Generator) -> Floats:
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
