"""Making a failing case small, without Hypothesis."""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations
from typing import Any, TypeVar, cast

from attrs import evolve

from melon_fp.laws.cases import Case
from melon_fp.strategies import Sample

T = TypeVar("T")

_MOST_TRIES = 1000


def shrunk(case: Case, still_fails: Callable[[Case], bool]) -> Case:
    """Take the first simpler case that still fails, until there is none or the tries run out."""
    tried: set[str] = set()
    while True:
        for simpler in _simpler(case):
            if len(tried) == _MOST_TRIES:
                return case
            if (key := repr(simpler)) not in tried:
                tried.add(key)
                if still_fails(simpler):
                    case = simpler
                    break
        else:
            return case


def _simpler(case: Case) -> Iterator[Case]:
    training, held_out = case.training, case.validation
    if (width := len(training.rows[0])) > 1:
        for column in range(width):
            narrow = held_out and _without_column(held_out, column)
            yield evolve(case, training=_without_column(training, column), validation=narrow)
    for ways in _shorter, _lighter:
        yield from (evolve(case, training=sample) for sample in ways(training))
        if held_out:
            yield from (evolve(case, validation=sample) for sample in ways(held_out))
    # Often a vote is so close that rows can only go in pairs, one from each side.
    for later, earlier in combinations(reversed(range(len(training.rows))), 2):
        if len(training.rows) > 2 and not training.weights:
            rows, labels = (_without(_without(each, later, 1), earlier, 1) for each in training[:2])
            yield evolve(case, training=Sample(cast(Any, rows), labels, None, training.task))


def _without_column(sample: Sample, column: int) -> Sample:
    return sample._replace(rows=tuple(_without(row, column, 1) for row in sample.rows))


def _shorter(sample: Sample) -> Iterator[Sample]:
    """Leave out half of the rows, then a quarter, and so on down to each row."""
    size = len(sample.rows)
    while size := size // 2:
        for start in range(0, len(sample.rows), size):
            weights = sample.weights and _without(sample.weights, start, size)
            if weights is None or any(weights):
                rows = _without(sample.rows, start, size)
                yield Sample(rows, _without(sample.labels, start, size), weights, sample.task)


def _lighter(sample: Sample) -> Iterator[Sample]:
    if weights := sample.weights:
        yield sample._replace(weights=None)
        for row, weight in enumerate(weights):
            if weight != 1:
                yield sample._replace(weights=(*weights[:row], 1.0, *weights[row + 1 :]))


def _without(values: Sequence[T], start: int, size: int) -> tuple[T, ...]:
    return (*values[:start], *values[start + size :])
