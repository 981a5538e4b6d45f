"""Jobs for a tally: a few weighted rows that have its sums, for the search to run on.

A tally does not say which values of two columns came together, so each column gets its own job.
"""

import math
from collections.abc import Iterator
from fractions import Fraction

import numpy as np
from attrs import evolve

from melon_fp.data.codebook import Codebook
from melon_fp.data.schema import Schema
from melon_fp.data.table import Arrays, Table
from melon_fp.data.tally import WHOLE, Sums, Tally, lines_of, refuse_doubtful_task
from melon_fp.errors import DataError, OptionError
from melon_fp.frozen_map import positions_of
from melon_fp.growth.job import Job, case_weight, least_rows, prepare, with_class_weights
from melon_fp.growth.recipe import Recipe

_ROOT_BITS = 64


def whole_job(tally: Tally, recipe: Recipe) -> Job[object]:
    """Check the arguments, and return a job with all the columns but none of their values."""
    if not tally.weight:
        raise DataError("The tally has no rows. Add at least one with a weight above 0.")
    refuse_doubtful_task(tally)
    if getattr(recipe, "criterion", None) == "poisson":
        raise OptionError("A tally's moments do not give criterion='poisson'. Pass a table.")
    job = _job(tally, WHOLE, tally.schema, recipe)
    if job.features_per_node < len(tally.columns):
        raise OptionError("A tally cannot honour max_features. Leave it out, or pass a table.")
    return job


def column_jobs(tally: Tally, whole: Job[object]) -> Iterator[Job[object]]:
    """Yield a job for each column alone."""
    unnamed = evolve(whole.recipe, monotone=None)  # It may name the other columns.
    for place, column in enumerate(whole.schema.columns):
        job = _job(tally, place, evolve(whole.schema, columns=(column,)), unnamed)
        settings = job.settings._replace(directions=whole.settings.directions[[place]])
        yield evolve(job, recipe=whole.recipe, settings=settings)


def _job(tally: Tally, place: int, schema: Schema[object], recipe: Recipe) -> Job[object]:
    values, labels, sums = zip(*lines_of(tally, place), strict=True)
    cells = np.full((len(schema.columns), len(values)), np.nan)
    if place != WHOLE:
        cells[0] = Codebook(schema.columns[0], "refuse").encode(values)
    sizes = np.array([(each.rows, each.weight, each.heaviest) for each in sums], np.float64).T
    if schema.task == "regression":
        cells, sizes = cells.repeat(2, axis=1), sizes.repeat(2, axis=1) / [[2], [2], [1]]
        [(_, _, whole)] = lines_of(tally, WHOLE)
        targets = np.array([_spread(each, whole) for each in sums]).ravel()
    else:
        targets = np.array([*map(positions_of(schema.classes).get, labels)], np.float64)
    rows, weights, heaviest = sizes
    job = prepare(Table(schema, Arrays(cells, targets, weights.copy())), recipe, 1)
    # The search counts an entry by its fraction, so a fraction above 1 stands for many rows.
    fractions = rows[job.rows]
    settings = job.settings._replace(
        min_leaf=least_rows(recipe.min_samples_leaf, fractions.sum()),
        case=case_weight(with_class_weights(heaviest, targets, job.class_weights)),
    )
    return evolve(job, settings=settings, weights=weights / rows, fractions=fractions)


def _spread(sums: Sums, whole: Sums) -> tuple[float, float]:
    """Return two amounts with the rows' mean and variance.

    They count from the mean of the whole, which changes no gain and spares their digits.
    """
    mean = Fraction(sums.total, sums.weight)
    above, below = (Fraction(sums.squares, sums.weight) - mean * mean).as_integer_ratio()
    # The variance may be too large or too small for a float, though its root is not.
    deviation = math.isqrt(above * below << 2 * _ROOT_BITS) / (below << _ROOT_BITS)
    centre = float(mean - Fraction(whole.total, whole.weight))
    return centre - deviation, centre + deviation
