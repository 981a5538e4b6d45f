"""Laws of any grower or pruner over plain lists. They see a tree only through its predictions."""

import random
from collections.abc import Hashable
from copy import deepcopy
from math import inf
from statistics import multimode

from melon_fp.laws import ours
from melon_fp.laws.book import answers, grown, validation_of
from melon_fp.laws.cases import Case, plain
from melon_fp.laws.drawing import CATEGORIES, NUMBERS, Draw, tables
from melon_fp.laws.ours import Grow, Predict, Prune
from melon_fp.laws.stating import given, law, require, require_within
from melon_fp.strategies import Sample

_NEW_CLASS = "unseen"


def _consistent(draw: Draw) -> Draw:
    def drawn(lot: random.Random) -> Case:
        rows, labels, _, _ = draw(lot).training
        label_of = dict(zip(rows, labels, strict=True))
        return Case(Sample(rows, [label_of[row] for row in rows]))

    return drawn


def _with_hopeless_validation(lot: random.Random) -> Case:
    case = _VALIDATED(lot)
    return Case(case.training, Sample(case.held_out.rows, [_NEW_CLASS] * len(case.held_out.rows)))


_CATEGORICAL = tables(CATEGORIES, most_rows=10)
_VALIDATED = tables(CATEGORIES[:3], most_rows=10, validated=True)


def _hits(sample: Sample, tree: object, predict: Predict) -> int:
    return sum(bool(predict(tree, row) == y) for row, y in zip(*plain(sample), strict=True))


def _require_majorities(case: Case, tree: object, predict: Predict) -> None:
    pairs = list(zip(case.rows, case.labels, strict=True))
    for row, _ in pairs:
        allowed = multimode([label for other, label in pairs if other == row])
        answer = predict(tree, list(row))
        reason = f"{row} gets {answer!r}, not one of {allowed}."
        require(answer in allowed, reason, f"{row} 的预测是 {answer!r}，不在 {allowed} 之中。")


def _require_known_classes(case: Case, tree: object, predict: Predict) -> None:
    given(bool(grid := case.grid))
    said = zip(grid, answers(case, tree, predict), strict=True)
    row, answer = next((pair for pair in said if pair[1] not in case.training.labels), (None, None))
    reason = f"{row} gets {answer!r}, which is no training class."
    require(row is None, reason, f"{row} 的预测是 {answer!r}，训练集中没有这个类别。")


@law(
    _consistent(_CATEGORICAL),
    effort=0.3,
    zh="若无缺失的离散样本相同则标记也相同，完全生长的树能判对每个样本。",
)
def a_full_tree_fits_consistent_rows(
    case: Case, grow: Grow = ours.grow, predict: Predict = ours.predict
) -> None:
    """If equal rows of complete categories have equal labels, a full tree gets every row right."""
    _require_majorities(case, grown(case, grow), predict)


@law(
    _consistent(tables(NUMBERS, most_rows=10)),
    numbers=True,
    effort=0.3,
    zh="若无缺失的连续样本相同则标记也相同，完全生长的树能判对每个样本。",
)
def a_full_tree_fits_consistent_numbers(
    case: Case, grow: Grow = ours.grow, predict: Predict = ours.predict
) -> None:
    """If equal rows of complete numbers have equal labels, a full tree gets every row right."""
    _require_majorities(case, grown(case, grow), predict)


@law(
    _CATEGORICAL,
    effort=0.3,
    zh="在无缺失的离散属性上，完全生长的树把样本判为与它相同的样本中最多的类别。",
)
def equal_rows_get_their_majority(
    case: Case, grow: Grow = ours.grow, predict: Predict = ours.predict
) -> None:
    """On complete categories, a full tree gives a row a commonest label of the rows equal to it."""
    _require_majorities(case, grown(case, grow), predict)


@law(_CATEGORICAL, effort=0.3, zh="只要各取值都在训练集中出现过，样本就会得到一个训练集中的类别。")
def every_mix_of_known_values_gets_a_class(
    case: Case, grow: Grow = ours.grow, predict: Predict = ours.predict
) -> None:
    """Any row whose categories each occur in their training column gets a training class."""
    _require_known_classes(case, grown(case, grow), predict)


@law(
    tables(CATEGORIES[:3], most_rows=8, gaps=True),
    gaps=True,
    effort=0.3,
    zh="训练集有缺失值时，每个无缺失的样本仍会得到一个训练集中的类别。",
)
def gaps_in_training_leave_no_row_unanswered(
    case: Case, grow: Grow = ours.grow, predict: Predict = ours.predict
) -> None:
    """Grown on categories with gaps, a tree gives each complete row of them a training class."""
    _require_known_classes(case, grown(case, grow), predict)


@law(_VALIDATED, effort=0.3, zh="在无缺失的离散属性上，后剪枝不会减少验证集上的正确数。")
def pruning_loses_no_validation_row(
    case: Case, prune: Prune = ours.prune, grow: Grow = ours.grow, predict: Predict = ours.predict
) -> None:
    """On complete categories, a post-pruned tree gets at least as many validation rows right."""
    validation, tree = validation_of(case), grown(case, grow)
    before = _hits(case.held_out, tree, predict)
    after = _hits(case.held_out, prune(tree, *validation), predict)
    reason = f"It got {before} right before pruning, and {after} after."
    require(after >= before, reason, f"剪枝前判对 {before} 个，剪枝后判对 {after} 个。")


@law(
    _VALIDATED,
    effort=0.3,
    zh="在无缺失的离散属性上，后剪枝的树在验证集上不差于只预测训练集多数类。",
)
def a_pruned_tree_is_no_worse_than_a_leaf(
    case: Case, prune: Prune = ours.prune, grow: Grow = ours.grow, predict: Predict = ours.predict
) -> None:
    """On complete categories, a post-pruned tree gets at least as many validation rows right as a
    commonest training class does."""
    hits = _hits(case.held_out, prune(grown(case, grow), *validation_of(case)), predict)
    by_leaf = min(map(case.held_out.labels.count, multimode(case.labels)))
    require_within("The count of right rows", hits, by_leaf, inf, zh="判对的样本数")


@law(_with_hopeless_validation, effort=0.2, zh="只在验证集中出现的类别，后剪枝之后也不会被预测。")
def pruned_leaves_take_training_labels(
    case: Case, prune: Prune = ours.prune, grow: Grow = ours.grow, predict: Predict = ours.predict
) -> None:
    """A class that only the validation rows have is never predicted after post-pruning."""
    _require_known_classes(case, prune(grown(case, grow), *validation_of(case)), predict)


@law(
    _VALIDATED,
    effort=0.3,
    zh="把训练样本标上一个新类别加入验证集，剪不剪都判错，因此后剪枝的结果不变。",
)
def unreached_subtrees_are_ties(
    case: Case, prune: Prune = ours.prune, grow: Grow = ours.grow, predict: Predict = ours.predict
) -> None:
    """Post-pruning predicts the same if the training rows join the validation rows under a new
    class, which is wrong with and without any cut."""
    (rows, labels), tree = validation_of(case), grown(case, grow)
    padded: tuple[object, list[Hashable]] = rows + case.rows, labels + [_NEW_CLASS] * len(case.rows)
    luck, results = random.getstate(), []
    for validation in plain(case.held_out), padded:
        random.setstate(luck)  # Ties may be broken by lot.
        results.append(answers(case, prune(deepcopy(tree), *validation), predict))
    lines = zip(case.grid, *results, strict=True)
    row, one, other = next((line for line in lines if line[1] != line[2]), (None, None, None))
    reason = f"{row} gets {one!r}, but {other!r} with those rows added."
    require(row is None, reason, f"{row} 的预测是 {one!r}，加入那些样本后却是 {other!r}。")
