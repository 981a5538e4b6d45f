"""The first fold: what all the parts together are like, and the job that a recipe makes of them."""

from collections.abc import Hashable, Mapping
from fractions import Fraction
from functools import partial, reduce
from operator import add
from typing import NamedTuple

import numpy as np
from attrs import evolve, fields
from toolz import merge_with

from melon_fp.data.table import Arrays, Table, arrays
from melon_fp.errors import DataError, OptionError
from melon_fp.growth.by_key import exact_sums
from melon_fp.growth.job import Job, checked_recipe, least_rows, least_split, prepare
from melon_fp.growth.recipe import Recipe

# The sample only places the buckets, so its size changes the time and never the tree.
_SAMPLE_ROWS, _SAMPLE_CELLS = 1 << 14, 1 << 21
# These look at the rows one by one, or at the nodes in another order than by level.
_NOT_SUMS = ("thresholds", "collapse", "min_cases", "max_leaf_nodes", "monotone", "max_features")


class Survey(NamedTuple):
    """Some parts, summed up."""

    sample: Table[object]  # under the schema of them all
    stride: int  # about how many rows each of the sample's stands for
    rows: Mapping[Hashable, int]  # by label, of the rows that weigh anything
    weight: Mapping[Hashable, Fraction]
    extremes: tuple[float, ...]  # the least and the greatest target


def survey_of(table: Table[object]) -> Survey:
    """Return the survey of one part."""
    (_, targets, weights), labels = arrays(table), table.schema.classes or (None,)
    keys = targets.astype(np.int64) if table.schema.classes else np.zeros(len(table), np.int64)
    rows = np.bincount(keys[weights > 0], minlength=len(labels)).tolist()
    sums, errors = exact_sums(keys, weights, len(labels)).tolist()
    if not np.isfinite(sums).all():
        raise DataError("The rows weigh inf in all. Give weights whose total is finite.")
    weight = {y: Fraction(a) + Fraction(b) for y, a, b in zip(labels, sums, errors, strict=True)}
    extremes = (float(targets.min()), float(targets.max())) if len(table) else ()
    return _thinned(Survey(table, 1, dict(zip(labels, rows, strict=True)), weight, extremes))


def joined(upper: Survey, lower: Survey) -> Survey:
    """Return the survey of both. Its schema is that of their tables, added."""
    stride, ends = max(upper.stride, lower.stride), sorted(upper.extremes + lower.extremes)
    sample = upper.sample[:: stride // upper.stride] + lower.sample[:: stride // lower.stride]
    rows = merge_with(sum, upper.rows, lower.rows)
    weight = merge_with(partial(reduce, add), upper.weight, lower.weight)
    return _thinned(Survey(sample, stride, rows, weight, (*ends[:1], *ends[-1:])))


def _thinned(survey: Survey) -> Survey:
    most = min(_SAMPLE_ROWS, 1 + _SAMPLE_CELLS // (1 + len(survey.sample.columns)))
    step = 1 << (len(survey.sample) // (most + 1)).bit_length()
    return survey._replace(sample=survey.sample[::step], stride=survey.stride * step)


def check_options(recipe: Recipe) -> None:
    """Refuse the options whose tree could differ from that of `grow`."""
    checked_recipe(recipe)
    defaults = fields(Recipe)
    refused = [
        name for name in _NOT_SUMS if getattr(recipe, name) != getattr(defaults, name).default
    ]
    refused += ["max_terms"] * (recipe.max_terms > 1)
    refused += ["criterion"] * (recipe.criterion == "j48" or callable(recipe.criterion))
    if refused:
        named = ", ".join(f"{name}={getattr(recipe, name)!r}" for name in refused)
        raise OptionError(f"grow_parts cannot honour {named}. Leave that out, or use grow.")


def job_of(survey: Survey, recipe: Recipe, threads: int | None) -> Job[object]:
    """Return the job of all the rows, with a stand-in for each class in their place."""
    schema = survey.sample.schema
    if not survey.extremes:
        raise DataError("The parts have no rows to grow on. Give them at least one.")
    if schema.classes:
        targets = np.arange(float(len(schema.classes)))
        weights = np.array([float(survey.weight.get(y, 0)) for y in schema.classes])
    else:
        targets, weights = np.array(survey.extremes), np.full(2, float(survey.weight[None]) / 2)
    cells = np.full((len(schema.columns), len(targets)), np.nan)
    job = prepare(Table(schema, Arrays(cells, targets, weights)), recipe, threads)
    counted = zip(schema.classes, job.class_weights, strict=True)
    rows = sum(survey.rows.get(y, 0) for y, factor in counted if factor) + survey.rows.get(None, 0)
    settings = job.settings._replace(min_leaf=least_rows(recipe.min_samples_leaf, rows))
    return evolve(job, settings=settings, min_split=least_split(recipe, rows))
