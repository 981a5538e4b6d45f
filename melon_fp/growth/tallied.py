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


def whole_job(tally: Tally, recipe: Recipe) -> Job[object]:
    """Check the arguments, and return a job with all the columns but none of their values."""
    if not 0 < tally.weight < math.inf:
        raise DataError(
            f"The tally weighs {tally.weight}. Add rows whose total weight is above 0 and finite."
        )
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


def unit_exponent(tally: Tally) -> int:
    """Return the power of two that the jobs count amounts in, so that their variance is near 1."""
    if tally.task != "regression":
        return 0
    [(_, _, whole)] = lines_of(tally, WHOLE)
    above, below = _variance(whole).as_integer_ratio()
    return (above.bit_length() - below.bit_length()) // 2


def _job(tally: Tally, place: int, schema: Schema[object], recipe: Recipe) -> Job[object]:
    values, labels, sums = zip(*lines_of(tally, place), strict=True)
    cells = np.full((len(schema.columns), len(values)), np.nan)
    if place != WHOLE:
        cells[0] = Codebook(schema.columns[0], "refuse").encode(values)
    sizes = np.array([(each.rows, each.weight, each.heaviest) for each in sums], np.float64).T
    if schema.task == "regression":
        cells, sizes = cells.repeat(2, axis=1), sizes.repeat(2, axis=1) / [[2], [2], [1]]
        [(_, _, whole)] = lines_of(tally, WHOLE)
        # Counting from the mean changes no gain, and spares the digits that differ.
        origin, unit = Fraction(whole.total, whole.weight), Fraction(2) ** unit_exponent(tally)
        targets = np.array([_spread(each, origin, unit) for each in sums]).ravel()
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


def _spread(sums: Sums, origin: Fraction, unit: Fraction) -> tuple[float, float]:
    """Return two amounts with the rows' mean and variance, counted in units from an origin."""
    centre = float((Fraction(sums.total, sums.weight) - origin) / unit)
    deviation = math.sqrt(_variance(sums) / (unit * unit))
    return centre - deviation, centre + deviation


def _variance(sums: Sums) -> Fraction:
    return Fraction(sums.squares, sums.weight) - Fraction(sums.total, sums.weight) ** 2
