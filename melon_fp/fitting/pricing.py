"""The price of a leaf, from what the teacher gains and what it misses on held-out rows."""

import math

import numpy as np

from melon_fp.data.schema import Y
from melon_fp.data.table import arrays
from melon_fp.fitting.sample import Sample
from melon_fp.fitting.teacher import FEW_ROWS, Teacher, misses
from melon_fp.growth.grower import grow
from melon_fp.growth.job import Job
from melon_fp.growth.recipe import CART
from melon_fp.tree.packing import pack

# These set the trade between size and loss, for classes and for numbers.
_CLASS_PRICE, _NUMBER_PRICE = 0.17, 0.25
# Even where the teacher makes no mistake, a leaf must mend something.
_LEAST_BRIER, _LEAST_NOISE = 0.003, 1e-8


def price_of(sample: Sample[Y], teacher: Teacher, job: Job[object]) -> float:
    """Return the loss that a leaf must save in a job: more with more noise, and more to be gained.

    It is infinite if the teacher beats a constant by no more than chance explains.
    """
    cells, targets, weights = arrays(sample.table)
    stump = pack(grow(sample.table, CART(criterion=job.recipe.criterion, max_depth=0)))
    variance, noise = (
        float((misses(sample, outputs, teacher.asked) ** 2).sum())
        for outputs in (stump.outputs(cells.T), teacher.held_out)
    )
    size = weights.sum() ** 2 / (weights**2 / sample.witnesses).sum()
    # Until rows say otherwise, a quarter of the variance is there to be gained.
    gain = (size * max(variance - noise, 0) + FEW_ROWS * variance / 4) / (size + FEW_ROWS)
    # As in Schwarz's criterion, the bar rises with the logarithm of the rows.
    if gain * size * teacher.asked.mean() <= 2.5 * math.log(max(size / FEW_ROWS, 1)) * noise:
        return math.inf
    if job.schema.classes:
        squares = weights @ job.class_weights[targets.astype(np.int64)] ** 2
        row = math.sqrt(squares * weights.sum()) / size
        return float(_CLASS_PRICE * row * (size * gain * max(noise, _LEAST_BRIER)) ** (1 / 3))
    row = stump.statistics.impurity[0] * weights.sum() / size
    balance = math.sqrt(gain / variance * max(noise / variance, _LEAST_NOISE))
    return float(_NUMBER_PRICE * row * size**0.25 * balance)
