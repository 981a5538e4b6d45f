"""Laws of `optimal_tree`, against a search that tries every tree."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cache
from itertools import combinations
from math import fsum, inf
from typing import TypeAlias, cast

import melon_fp as mf
from melon_fp.laws.cases import Case
from melon_fp.laws.stating import ROUNDING, general_law, require_close, require_within
from melon_fp.strategies import CRITERIA, Sample, samples

Solver: TypeAlias = Callable[..., mf.Optimum[Hashable]]
Price: TypeAlias = Callable[[Hashable, Hashable], float]

_ANY = samples(task=None, max_columns=3)


def _mistake(true: Hashable, said: Hashable) -> float:
    return float(true != said)


def _loss(sample: Sample, rows: Sequence[int], said: Sequence[Hashable], price: Price) -> float:
    weights = sample.weights or [1.0] * len(sample.rows)
    pairs = zip(rows, said, strict=True)
    if sample.task == "regression":
        return fsum(
            weights[i] * (cast(float, sample.labels[i]) - cast(float, y)) ** 2 for i, y in pairs
        )
    return fsum(weights[i] * price(sample.labels[i], y) for i, y in pairs)


def loss_of(sample: Sample, tree: mf.Tree[Hashable], price: Price = _mistake) -> float:
    """Return the weighted mistakes, or squared error, of a tree's predictions."""
    return _loss(sample, range(len(sample.rows)), mf.predict_many(tree, sample.table()), price)


def least_loss(
    sample: Sample, depth: int, leaf_cost: float = 0, least: int = 1, price: Price = _mistake
) -> float:
    """Return the least loss of all the binary trees with at least `least` rows in a leaf."""
    weights = sample.weights or [1.0] * len(sample.rows)

    @cache
    def best(rows: frozenset[int], depth: int) -> float:
        order, choices = sorted(rows), set(sample.labels)
        if sample.task == "regression":
            total = fsum(weights[i] * cast(float, sample.labels[i]) for i in rows)
            choices = {total / fsum(weights[i] for i in rows)}
        as_leaf = leaf_cost + min(_loss(sample, order, [y] * len(rows), price) for y in choices)
        lefts = (left for left in _lefts(sample, rows) if least <= len(left) <= len(rows) - least)
        splits = (best(left, depth - 1) + best(rows - left, depth - 1) for left in lefts)
        return min(as_leaf, min(splits, default=inf)) if depth else as_leaf

    return best(frozenset(i for i, weight in enumerate(weights) if weight), depth)


def _lefts(sample: Sample, rows: frozenset[int]) -> Iterator[frozenset[int]]:
    """Yield the left side of every threshold and every grouping, with and without the gaps."""
    for column in zip(*sample.rows, strict=True):
        values = sorted(cast("set[float | str]", {column[i] for i in rows} - {None}))
        for size in range(len(values) + 1):
            is_text = values and isinstance(values[0], str)
            for group in combinations(values, size) if is_text else [values[:size]]:
                for allowed in group, [*group, None]:
                    yield frozenset(i for i in rows if column[i] in allowed)


@general_law(_ANY, zh="最优树的损失等于穷举同样深度的全部二叉树所得的最小损失。")
def an_optimal_tree_equals_brute_force(case: Case, optimal_tree: Solver = mf.optimal_tree) -> None:
    """An optimal tree's predictions lose just the least that any binary tree of its depth does."""
    found, least = optimal_tree(case.training.table(), max_depth=2), least_loss(case.training, 2)
    require_close("The loss", found.loss, least, zh="损失")
    require_close("The tree's own loss", loss_of(case.training, found.tree), least, zh="树的损失")


@general_law(_ANY, zh="最优树不差于同样深度的任何贪心二叉树。")
def an_optimal_tree_is_no_worse_than_a_grown_one(
    case: Case, optimal_tree: Solver = mf.optimal_tree
) -> None:
    """An optimal tree loses no more than a binary tree of its depth grown by any criterion."""
    found = optimal_tree(table := case.training.table(), max_depth=3)
    for criterion in CRITERIA:
        grown = loss_of(case.training, mf.grow(table, mf.CART(criterion=criterion, max_depth=3)))
        require_within("The loss", found.loss, 0, grown * (1 + ROUNDING), zh="损失")


@general_law(_ANY, zh="即使没有时间搜索，下界也不高于最优损失，而最优损失不高于所得的损失。")
def the_lower_bound_is_a_bound(case: Case, optimal_tree: Solver = mf.optimal_tree) -> None:
    """Even with no time to search, the least loss lies between `lower_bound` and `loss`."""
    found = optimal_tree(case.training.table(), max_depth=2, leaf_cost=0.5, time_limit=0)
    least = least_loss(case.training, 2, 0.5)
    require_within(
        "The least loss", least, found.lower_bound, found.loss * (1 + ROUNDING), zh="最小损失"
    )
