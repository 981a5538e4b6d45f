"""Laws of the search for a threshold, over plain lists."""

from collections.abc import Callable
from typing import TypeAlias, cast

from melon_fp.laws import ours, textbook
from melon_fp.laws.cases import Case
from melon_fp.laws.ours import Values
from melon_fp.laws.stating import law, require, require_close
from melon_fp.strategies import NUMBERS, Sample, samples

Search: TypeAlias = Callable[[list[float], Values], float | None]
LimitedSearch: TypeAlias = Callable[[list[float], Values, int], float | None]

# Half of the midpoints between these round up.
_NEIGHBOURS = tuple(1 + step * 2.0**-52 for step in range(1, 5))
_ANY, _TIGHT = (
    samples(kinds=[pool], max_columns=1, gaps=False, weighted=False)
    for pool in (NUMBERS, _NEIGHBOURS)
)


def _numbers(sample: Sample) -> list[float]:
    return [cast(float, row[0]) for row in sample.rows]


def _leaves_enough(sample: Sample, cut: float, least: int) -> bool:
    return least <= sum(value <= cut for value in _numbers(sample)) <= len(sample.rows) - least


def _cuts(sample: Sample, least: int = 1) -> list[float]:
    """Return the cuts worth comparing: none, if there is one class."""
    mixed = len(set(sample.labels)) > 1
    return [cut for cut in set(_numbers(sample)) if mixed and _leaves_enough(sample, cut, least)]


def _require_best(sample: Sample, found: float | None, least: int = 1) -> None:
    def gain(cut: float) -> float:
        return textbook.gain([value <= cut for value in _numbers(sample)], sample.labels)

    best = max(map(gain, _cuts(sample, least)))
    if found is None:
        require_close("With no threshold, the gain", 0, best)
    else:
        require(_leaves_enough(sample, found, least), f"{found!r} leaves a side too few rows.")
        require_close(f"The gain at {found!r}", gain(found), best)


@law(_ANY.filter(_cuts))
def no_threshold_gains_more(case: Case, threshold: Search = ours.threshold) -> None:
    """For complete numbers that vary and mixed labels, no cut gains more than the one found."""
    _require_best(case.training, threshold(_numbers(case.training), case.labels))


@law(_TIGHT.filter(_cuts))
def a_threshold_parts_neighbouring_floats(case: Case, threshold: Search = ours.threshold) -> None:
    """`value <= threshold` makes the best cut even where no float lies between the values."""
    _require_best(case.training, threshold(_numbers(case.training), case.labels))


@law(_ANY.filter(lambda sample: _cuts(sample, 2)))
def no_allowed_threshold_gains_more(
    case: Case, limited_threshold: LimitedSearch = ours.limited_threshold
) -> None:
    """If some cut of mixed labels leaves two rows a side, the one found is the best that does."""
    _require_best(case.training, limited_threshold(_numbers(case.training), case.labels, 2), 2)
