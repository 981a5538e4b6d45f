"""Laws of growers and pruners over plain lists. They see a tree only through its predictions."""

import random
from collections.abc import Hashable
from copy import deepcopy
from math import inf

from melon_fp.growth.recipe import Selection
from melon_fp.laws import ours, textbook
from melon_fp.laws.cases import Case, plain, with_validation
from melon_fp.laws.ours import Grow, Predict, Prune
from melon_fp.laws.stating import law, require, require_within
from melon_fp.strategies import CATEGORIES, CLASSES, CRITERIA, NUMBERS, Sample, samples

from hypothesis.strategies import SearchStrategy  # isort: skip


def _tables(*kinds: tuple[Hashable, ...], gaps: bool = False) -> SearchStrategy[Sample]:
    return samples(kinds=kinds, classes=CLASSES[:3], gaps=gaps, weighted=False)


def _made_consistent(sample: Sample) -> Sample:
    label_of = dict(zip(sample.rows, sample.labels, strict=True))
    return sample._replace(labels=tuple(label_of[row] for row in sample.rows))


_CATEGORICAL, _TWO_VALUED = _tables(CATEGORIES[:4]), _tables(CATEGORIES[:2])
_VALIDATED = _tables(CATEGORIES[:3]).flatmap(with_validation)


def _answers(case: Case, tree: object, predict: Predict) -> textbook.Examples:
    return [(row, predict(tree, list(row))) for row in case.grid]


def _hits(sample: Sample, tree: object, predict: Predict) -> int:
    return sum(bool(predict(tree, row) == y) for row, y in zip(*plain(sample), strict=True))


def _require_majorities(case: Case, tree: object, predict: Predict) -> None:
    pairs = list(zip(case.rows, case.labels, strict=True))
    for row, _ in pairs:
        allowed = textbook.majorities([label for other, label in pairs if other == row])
        answer = predict(tree, list(row))
        require(answer in allowed, f"{row} gets {answer!r}, not one of {allowed}.")


def _require_known_classes(case: Case, tree: object, predict: Predict) -> None:
    for row, answer in _answers(case, tree, predict):
        require(answer in case.labels, f"{row} gets {answer!r}, which is no training class.")


def _require_grown(case: Case, answers: textbook.Examples, *criteria: Selection) -> None:
    if not any(textbook.could_grow(case, answers, criterion) for criterion in criteria):
        said = "; ".join(f"{' '.join(map(str, row))} → {answer}" for row, answer in answers)
        require(False, f"No way to break the ties gives these predictions: {said}.")


@law(_CATEGORICAL.map(_made_consistent))
def a_full_tree_fits_consistent_rows(
    case: Case, grow: Grow = ours.grow, predict: Predict = ours.predict
) -> None:
    """If equal rows of complete categories have equal labels, a full tree gets every row right."""
    _require_majorities(case, grow(case.rows, case.labels), predict)


@law(_tables(NUMBERS).map(_made_consistent), numbers=True)
def a_full_tree_fits_consistent_numbers(
    case: Case, grow: Grow = ours.grow, predict: Predict = ours.predict
) -> None:
    """If equal rows of complete numbers have equal labels, a full tree gets every row right."""
    _require_majorities(case, grow(case.rows, case.labels), predict)


@law(_CATEGORICAL)
def equal_rows_get_their_majority(
    case: Case, grow: Grow = ours.grow, predict: Predict = ours.predict
) -> None:
    """On complete categories, a full tree gives a row a commonest label of the rows equal to it."""
    _require_majorities(case, grow(case.rows, case.labels), predict)


@law(_CATEGORICAL)
def every_mix_of_known_values_gets_a_class(
    case: Case, grow: Grow = ours.grow, predict: Predict = ours.predict
) -> None:
    """Any row whose categories each occur in their training column gets a training class."""
    _require_known_classes(case, grow(case.rows, case.labels), predict)


@law(_tables(CATEGORIES[:3], gaps=True), gaps=True)
def gaps_in_training_leave_no_row_unanswered(
    case: Case, grow: Grow = ours.grow, predict: Predict = ours.predict
) -> None:
    """Grown on categories with gaps, a tree gives each complete row of them a training class."""
    _require_known_classes(case, grow(case.rows, case.labels), predict)


@law(_TWO_VALUED)
def splits_are_greedy(case: Case, grow: Grow = ours.grow, predict: Predict = ours.predict) -> None:
    """On complete two-valued columns, a full tree predicts as one that always takes a best split
    by gain, gain ratio, C4.5's rule or Gini."""
    answers = _answers(case, grow(case.rows, case.labels), predict)
    _require_grown(case, answers, *CRITERIA)


@law(_CATEGORICAL)
def splits_follow_the_criterion(
    case: Case,
    criterion: Selection = "entropy",
    grow: Grow = ours.grow,
    predict: Predict = ours.predict,
) -> None:
    """On complete categories, a full multiway tree predicts as one that always takes a best split
    by its criterion, and gives an empty branch its parent's majority."""
    _require_grown(case, _answers(case, grow(case.rows, case.labels), predict), criterion)


@law(_VALIDATED)
def pruning_loses_no_validation_row(
    case: Case, prune: Prune = ours.prune, grow: Grow = ours.grow, predict: Predict = ours.predict
) -> None:
    """On complete categories, a post-pruned tree gets at least as many validation rows right."""
    tree = grow(case.rows, case.labels)
    before = _hits(case.held_out, tree, predict)
    after = _hits(case.held_out, prune(tree, *plain(case.held_out)), predict)
    require(after >= before, f"It got {before} right before pruning, and {after} after.")


@law(_VALIDATED)
def a_pruned_tree_is_no_worse_than_a_leaf(
    case: Case, prune: Prune = ours.prune, grow: Grow = ours.grow, predict: Predict = ours.predict
) -> None:
    """On complete categories, a post-pruned tree gets at least as many validation rows right as a
    commonest training class does."""
    pruned = prune(grow(case.rows, case.labels), *plain(case.held_out))
    by_leaf = min(map(case.held_out.labels.count, textbook.majorities(case.labels)))
    require_within("The count of right rows", _hits(case.held_out, pruned, predict), by_leaf, inf)


@law(_VALIDATED.map(lambda c: Case(c.training, c.held_out._replace(labels=_hopeless(c.held_out)))))
def pruned_leaves_take_training_labels(
    case: Case, prune: Prune = ours.prune, grow: Grow = ours.grow, predict: Predict = ours.predict
) -> None:
    """A class that only the validation rows have is never predicted after post-pruning."""
    pruned = prune(grow(case.rows, case.labels), *plain(case.held_out))
    _require_known_classes(case, pruned, predict)


@law(_VALIDATED)
def unreached_subtrees_are_ties(
    case: Case, prune: Prune = ours.prune, grow: Grow = ours.grow, predict: Predict = ours.predict
) -> None:
    """Post-pruning predicts the same if the training rows join the validation rows under a new
    class, which is wrong with and without any cut."""
    tree, (rows, labels) = grow(case.rows, case.labels), plain(case.held_out)
    padded = rows + case.rows, [*labels, *_hopeless(case.training)]
    luck, results = random.getstate(), []
    for validation in plain(case.held_out), padded:
        random.setstate(luck)  # Ties may be broken by lot.
        results.append(_answers(case, prune(deepcopy(tree), *validation), predict))
    for (row, one), (_, other) in zip(*results, strict=True):
        require(one == other, f"{row} gets {one!r}, but {other!r} with those rows added.")


@law(_TWO_VALUED.flatmap(with_validation))
def pre_pruning_looks_one_split_ahead(
    case: Case, pre_prune: Grow = ours.pre_prune, predict: Predict = ours.predict
) -> None:
    """On complete two-valued columns, pre-pruning makes a best split if, with leaves for children,
    it gets more validation rows right, and not if it gets fewer."""
    tree = pre_prune(case.rows, case.labels, *plain(case.held_out))
    _require_grown(case, _answers(case, tree, predict), *CRITERIA)


def _hopeless(sample: Sample) -> tuple[str, ...]:
    return ("unseen",) * len(sample.labels)
