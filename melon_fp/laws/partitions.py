"""Laws of dealing rows to the branches of a split, over plain lists (section 4.4.2)."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import TypeAlias

from melon_fp.laws import ours
from melon_fp.laws.cases import Case
from melon_fp.laws.drawing import CATEGORIES, tables
from melon_fp.laws.ours import Matrix, Values
from melon_fp.laws.stating import given, law, require, require_close

Branch: TypeAlias = tuple[Sequence[Sequence[Hashable]], Sequence[Hashable], Sequence[float]]
Partition: TypeAlias = Callable[[Matrix, Values, list[float], int], Mapping[Hashable, Branch]]

_GAPPY = tables(CATEGORIES, widths=(1, 2), most_rows=8, gaps=True, weights=(1.0, 0.5, 2.0, 0.2))


def _dealt(case: Case, partition: Partition) -> tuple[list[float], Mapping[Hashable, Branch]]:
    """Return the rows' weights, and their branches by the last column."""
    given(any(row[-1] is not None for row in case.rows))
    weights = [*(case.training.weights or [1.0] * len(case.rows))]
    branches = partition(case.rows, case.labels, [*weights], len(case.rows[0]) - 1)
    require(
        isinstance(branches, Mapping) and all(len(branch) == 3 for branch in branches.values()),
        f"It returned {branches!r}, not a dict from each value to (rows, labels, weights).",
        f"返回了 {branches!r}，而不是从各取值到 (rows, labels, weights) 的字典。",
    )
    return weights, branches


def _by_class(labels: Sequence[Hashable], weights: Sequence[float]) -> defaultdict[Hashable, float]:
    totals = defaultdict[Hashable, float](float)
    for label, weight in zip(labels, weights, strict=True):
        totals[label] += weight
    return totals


@law(_GAPPY, gaps=True, effort=0.5, zh="划分前后，每个类别的总权重不变，缺失样本的权重也不例外。")
def missing_value_weight_is_conserved(
    case: Case, partition_rows: Partition = ours.partition_rows
) -> None:
    """The branches of a split together weigh what the rows do, class by class, gaps included."""
    weights, branches = _dealt(case, partition_rows)
    for label, weight in _by_class(case.labels, weights).items():
        found = sum(_by_class(labels, shares)[label] for _, labels, shares in branches.values())
        require_close(f"The weight of {label!r}", found, weight, zh=f"{label!r} 的权重")


@law(
    _GAPPY,
    gaps=True,
    effort=0.5,
    zh="每个分支得到取该值的样本，以及按该值的权重比例分得的缺失样本。",
)
def a_branch_gets_its_share_of_the_gaps(
    case: Case, partition_rows: Partition = ours.partition_rows
) -> None:
    """A branch has the rows of its value, and of each gap its share of the known weight."""
    weights, branches = _dealt(case, partition_rows)
    values = [row[-1] for row in case.rows]
    known = _by_class(values, weights)
    known.pop(None, None)
    for value, weight in known.items():
        part_of = {value: 1.0, None: weight / sum(known.values())}
        shares = [w * part_of.get(v, 0.0) for v, w in zip(values, weights, strict=True)]
        found = _by_class(*branches.get(value, ((), (), ()))[1:])
        for label, expected in _by_class(case.labels, shares).items():
            what = f"The weight of {label!r} under {value!r}"
            zh = f"{value!r} 分支中 {label!r} 的权重"
            require_close(what, found[label], expected, zh=zh)
