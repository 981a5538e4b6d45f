"""A larger and less noisy table to learn from: the real rows, and made-up ones a forest labels.

A tree runs out of rows a few tests down, and from there on chooses among splits by chance. A
forest's opinion is there at any depth (Breiman and Shang, "Born again trees", 1996).
"""

from __future__ import annotations  # Naming `np.random` would import it.

import math
from typing import Generic, NamedTuple

import numpy as np
from attrs import evolve

from melon_fp.arrays import Floats, Ints
from melon_fp.data.schema import Y
from melon_fp.data.table import Arrays, Table
from melon_fp.ensemble.members import OutOfBag, resampled
from melon_fp.fitting.neighbours import neighbours
from melon_fp.fitting.sample import Sample
from melon_fp.growth.grower import grow_together
from melon_fp.growth.job import Job, prepare
from melon_fp.growth.recipe import CART

# The forest has about this many rows in all its trees, within the bounds on their number.
_FOREST_ROWS, _FEWEST_TREES, _MOST_TREES = 400_000, 12, 60
_FEATURE_SHARE = 0.3
# One made-up row for each real one, and so many more, up to limits per real row and in cells.
_EXTRA_ROWS, _MOST_PER_ROW, _EXTRA_CELLS = 30_000, 200, 2_000_000
# A table with more rows than this has less need of help. The forest and its rows stop growing.
_AMPLE_ROWS = 100_000
# The real rows' part of the lesson's weight.
_REAL_SHARE = 0.55
_MOST_CASES = 1e12


class Lesson(NamedTuple, Generic[Y]):
    """The table to grow on, and what is known of the real one."""

    table: Table[Y]
    cases: float  # how many real rows it stands for
    noise: float  # the forest's error rate or squared error, on rows that it had not seen


def lesson_for(sample: Sample[Y], seed: int, threads: int) -> Lesson[Y]:
    """Return the sample's rows, with neighbours of theirs that a random forest has labelled."""
    job = prepare(sample.table, CART(criterion="entropy"), threads)
    random, size = np.random.default_rng(seed), len(job.rows)
    shares = job.weights / job.total_weight
    cases = min(float(sample.cases.sum()), _MOST_CASES)

    part = min(1.0, _AMPLE_ROWS / size)
    extra = min(_EXTRA_ROWS, _MOST_PER_ROW * size, _EXTRA_CELLS // max(len(job.cells), 1))
    count = round(part * size) + extra
    bases = shares.cumsum().searchsorted((np.arange(count) + 0.5) / count).clip(0, size - 1)
    made = neighbours(job, bases, random)
    opinions, noise = _ask_forest(job, round(part * cases), np.ascontiguousarray(made.T), random)
    if job.schema.classes:
        places, targets, parts = _as_two_classes(opinions, random)
    else:
        places, targets, parts = np.arange(count), opinions[:, 0], np.ones(count)
    real = _REAL_SHARE / (_REAL_SHARE + part * (1 - _REAL_SHARE))
    content = Arrays(
        np.hstack([job.cells, made.take(places, axis=1)]),
        np.concatenate([job.targets, targets]),
        np.concatenate([real * shares, (1 - real) * parts / count]),
    )
    return Lesson(Table(job.schema, content), cases, noise)


def _ask_forest(
    job: Job[Y], cases: int, cells: Floats, random: np.random.Generator
) -> tuple[Floats, float]:
    """Return the forest's mean output for each row of `cells`, and its noise."""
    trees = min(max(_FOREST_ROWS // len(job.rows), _FEWEST_TREES), _MOST_TREES)
    opinions, left_out = np.zeros((len(cells), len(job.schema.classes) or 1)), OutOfBag(job)
    sampling = evolve(job, features_per_node=math.ceil(_FEATURE_SHARE * len(job.cells)))
    samples = [
        resampled(
            sampling,
            random.multinomial(cases, job.weights / job.total_weight).astype(np.float64),
            int(random.integers(2**62)),
        )
        for _ in range(trees)
    ]
    # Every tree draws a row that has many copies. A new copy would fare as those do.
    in_every_bag = np.all([sample.weights > 0 for sample in samples], axis=0)
    for sample, tree in zip(samples, grow_together(samples), strict=True):
        opinions += tree.outputs(cells)
        left_out.ask(tree, (sample.weights == 0) | in_every_bag)
    misses, weights = left_out.misses()
    errors = misses != 0 if job.schema.classes else misses**2
    return opinions / trees, float(np.average(errors, weights=weights))


def _as_two_classes(chances: Floats, random: np.random.Generator) -> tuple[Ints, Floats, Floats]:
    """Return weighted copies of rows that stand for their chances: which row, its class, its part.

    The likeliest class gets its own chance, and one of the others, drawn fairly, gets the rest.
    """
    every, likeliest = np.arange(len(chances)), chances.argmax(axis=1)
    chance = chances[every, likeliest]
    chances[every, likeliest] = 0
    doubted = np.flatnonzero(chances.any(axis=1))
    others = chances[doubted].cumsum(axis=1)
    rival = (others > random.random((len(doubted), 1)) * others[:, -1:]).argmax(axis=1)
    classes = np.concatenate([likeliest, rival]).astype(np.float64)
    return np.concatenate([every, doubted]), classes, np.concatenate([chance, others[:, -1]])
