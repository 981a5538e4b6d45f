"""The public strategies in the forms that tests want: lists, both tasks, and fixed fields."""

from typing import get_args

import attrs
from hypothesis import strategies as st

import melon_fp as mf
from melon_fp import strategies as public
from melon_fp.data.schema import Task
from melon_fp.strategies import CATEGORIES, CLASSES, CRITERIA, LIMITS, NAMES, NUMBERS

__all__ = ["CATEGORIES", "CLASSES", "CRITERIA", "LIMITS", "NAMES", "NUMBERS"]

TASKS = get_args(Task)


class Sample(public.Sample):
    def table(self, **options):
        options = {"columns": self.columns, "weights": self.weights, "task": self.task} | options
        return mf.table(self.rows, self.labels, **options)


def samples(*, task=None, **options):
    return public.samples(task=task, **options).map(
        lambda s: Sample(list(s.rows), list(s.labels), s.weights and list(s.weights), s.task)
    )


def class_weights(sample):
    return public.class_weights(sample.labels)


def recipes(sample, *, limited=True, **fixed):
    """Draw a recipe that suits `sample`. Fields in `fixed` are values or strategies."""
    fields = {k: v if isinstance(v, st.SearchStrategy) else st.just(v) for k, v in fixed.items()}
    return st.builds(attrs.evolve, public.recipes(sample, limited=limited), **fields)


@st.composite
def jobs(draw, of=None, **fields):
    """Draw a sample and a recipe for it."""
    sample = draw(samples() if of is None else of)
    return sample, draw(recipes(sample, **fields))


def queries(sample):
    return st.lists(public.rows(sample), min_size=1, max_size=8)
