"""Laws of the search for a threshold, over plain lists."""

from collections.abc import Callable
from typing import TypeAlias, cast

from melon_fp.laws import ours, textbook
from melon_fp.laws.cases import Case
from melon_fp.laws.drawing import tables
from melon_fp.laws.ours import Values
from melon_fp.laws.stating import given, law, require, require_close
from melon_fp.strategies import NUMBERS, Sample

Search: TypeAlias = Callable[[list[float], Values], float | None]
LimitedSearch: TypeAlias = Callable[[list[float], Values, int], float | None]

# Half of the midpoints between these round up.
_NEIGHBOURS = tuple(1 + step * 2.0**-52 for step in range(1, 5))
_ANY, _TIGHT = (tables(pool, widths=[1]) for pool in (NUMBERS, _NEIGHBOURS))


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
        require_close("With no threshold, the gain", 0, best, zh="没有划分点，信息增益")
    else:
        require(
            _leaves_enough(sample, found, least),
            f"{found!r} leaves a side too few rows.",
            f"{found!r} 的一侧样本太少。",
        )
        require_close(f"The gain at {found!r}", gain(found), best, zh=f"{found!r} 处的信息增益")


@law(_ANY, zh="没有哪个划分点的信息增益高于所找到的划分点。")
def no_threshold_gains_more(case: Case, threshold: Search = ours.threshold) -> None:
    """For complete numbers that vary and mixed labels, no cut gains more than the one found."""
    given(_cuts(case.training))
    _require_best(case.training, threshold(_numbers(case.training), case.labels))


@law(
    _TIGHT, rounding=True, zh="即使两个取值之间没有别的浮点数，value <= threshold 也给出最优划分。"
)
def a_threshold_parts_neighbouring_floats(case: Case, threshold: Search = ours.threshold) -> None:
    """`value <= threshold` makes the best cut even where no float lies between the values."""
    given(_cuts(case.training))
    _require_best(case.training, threshold(_numbers(case.training), case.labels))


@law(_ANY, zh="在两侧至少各有两个样本的划分中，所找到的是最优的。")
def no_allowed_threshold_gains_more(
    case: Case, limited_threshold: LimitedSearch = ours.limited_threshold
) -> None:
    """If some cut of mixed labels leaves two rows a side, the one found is the best that does."""
    given(_cuts(case.training, 2))
    _require_best(case.training, limited_threshold(_numbers(case.training), case.labels, 2), 2)
