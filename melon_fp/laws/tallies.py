"""Laws of tallies, which let rows be folded in any order and in any number of parts."""

from collections.abc import Callable, Hashable, Iterable
from functools import reduce
from math import fsum
from operator import add
from typing import TypeAlias

from attrs import astuple

import melon_fp as mf
from melon_fp.data.examples import Example
from melon_fp.laws.cases import Case
from melon_fp.laws.jobs import Table, jobs, recipe_of
from melon_fp.laws.stating import close, general_law, require, require_close
from melon_fp.strategies import Sample, samples

AddRow: TypeAlias = Callable[[mf.Tally, Example[Hashable]], mf.Tally]


def _in_tenths(sample: Sample) -> Sample:
    """Give the rows weights whose sums round as floats."""
    weights = sample.weights or (1.0,) * len(sample.rows)
    return sample._replace(weights=tuple(w * (1 + i % 3) / 10 for i, w in enumerate(weights)))


_ANY = samples(task=None)
_ROUNDING = _ANY.map(_in_tenths)


def _folded(examples: Iterable[Example[Hashable]], add_row: AddRow = mf.add_row) -> mf.Tally:
    return reduce(add_row, examples, mf.Tally())


@general_law(_ROUNDING, zh="计数的合并严格满足结合律和交换律，且 `Tally()` 是单位元。")
def tallies_are_a_commutative_monoid(
    case: Case, merge: Callable[[mf.Tally, mf.Tally], mf.Tally] = add
) -> None:
    """Merging tallies is exactly associative and commutative, and `Tally()` changes nothing."""
    table = case.training.table()
    a, b, c = (_folded(table[start::3]) for start in range(3))
    require(
        merge(a, mf.Tally()) == a == merge(mf.Tally(), a),
        "The empty tally changes another.",
        zh="空计数改变了另一个计数。",
    )
    require(
        merge(a, b) == merge(b, a),
        "The order of two tallies shows.",
        zh="结果与两个计数的次序有关。",
    )
    require(
        merge(merge(a, b), c) == merge(a, merge(b, c)),
        "The grouping of three tallies shows.",
        zh="结果与三个计数的结合方式有关。",
    )


@general_law(_ROUNDING, zh="先拼接再折叠，等于分别折叠再相加。")
def folds_concatenate(case: Case, add_row: AddRow = mf.add_row) -> None:
    """The fold of a concatenation is the sum of the folds."""
    table = case.training.table()
    whole = _folded(table, add_row)
    for cut in 1, len(table) // 2:
        parts = _folded(table[:cut], add_row) + _folded(table[cut:], add_row)
        require(
            parts == whole,
            f"Cut before row {cut}, the rows add up to another tally.",
            zh=f"在第 {cut} 行前分开后，相加得到另一个计数。",
        )


@general_law(_ANY, zh="计数的每个属性都含有全部权重；划分并分摊缺失值后，各类别的权重之和也不变。")
def splitting_a_tally_conserves_weight(case: Case, add_row: AddRow = mf.add_row) -> None:
    """Each column of a tally holds all the rows' weight, and so do the parts of a split together,
    class by class, with the gaps shared among them."""
    table = case.training.table()
    whole = _folded(table, add_row)
    require_close("The tally's weight", whole.weight, fsum(table.weights), zh="计数的权重")
    for column in table.schema.columns:
        splits = {"values": list(whole[column.name].values())}
        if set(whole[column.name]) != {None}:
            parts = mf.partition(table, column.name, None if column.categories else 0.5)
            splits["parts"] = [_folded(part, add_row).total for part in parts.values() if len(part)]
        for what, totals in splits.items():
            for key, expected in whole.total.items():
                found = fsum(total[key] for total in totals)
                require_close(
                    f"Over the {what} of {column.name}, {key!r}",
                    found,
                    expected,
                    zh=f"{column.name} 的各部分中 {key!r} 的合计",
                )


@general_law(jobs(_ANY), zh="由计数得到的候选划分、得分和最优属性，与由原表得到的相同。")
def a_tally_has_the_candidates_of_its_table(
    case: Case,
    candidates: Callable[[Table | mf.Tally, mf.Recipe], Iterable[mf.Candidate]] = mf.candidates,
) -> None:
    """The tally of a table's rows gives the table's splits, scores and winner."""
    table, recipe = case.training.table(), recipe_of(case)
    pairs = zip(candidates(_folded(table), recipe), candidates(table, recipe), strict=True)
    for found, expected in pairs:
        require(
            all(map(close, astuple(found), astuple(expected))),
            f"{found} is not {expected}.",
            zh=f"{found} 应为 {expected}。",
        )
