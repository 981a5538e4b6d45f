"""Wrong code breaks a law, and right code breaks none, however it settles ties."""

import random
from functools import partial

import pytest
from attrs import evolve

import melon_fp as mf
from examples import homework
from examples.common_mistakes import GALLERY
from examples.false_beliefs import BELIEFS
from melon_fp import laws

CRASHES = {
    "no_empty_branches": "KeyError",
    "strictly_above_the_mean": "ValueError",
    "dividing_by_zero": "ZeroDivisionError",
    "growing_until_pure": "RecursionError",
}


@pytest.mark.parametrize("mistake", GALLERY, ids=lambda mistake: mistake.wrong.__name__)
def test_a_named_law_catches_the_mistake(mistake):
    result, error = mistake.caught(shrink=False), CRASHES.get(mistake.wrong.__name__, "")
    assert result.status == ("crashed" if error else "broken")
    assert error in result.reason


@pytest.mark.parametrize("belief", BELIEFS, ids=lambda belief: belief.name)
def test_the_belief_is_false(belief):
    (result,) = laws.check(laws=[belief], examples=1000, shrink=False)
    with pytest.raises(laws.BrokenLawError):
        belief(result.case)


def shifted(table, recipe):
    tree = mf.grow(table, recipe)
    return evolve(tree, threshold=tree.threshold + 9) if tree.children else tree


@pytest.mark.parametrize(
    ("law", "wrong"),
    [
        (laws.a_j48_split_saves_errors, lambda t, r: mf.grow(t, evolve(r, collapse=False))),
        (laws.an_oblique_tree_routes_rows_as_it_grew, shifted),
        (laws.a_cut_can_be_undone, lambda tree, path: tree),
    ],
)
def test_the_laws_of_j48_oblique_trees_and_editing_bite(law, wrong):
    assert laws.check(laws=[law], shrink=False, **{law.parts[0]: wrong})[0].status == "broken"


def test_other_tie_breaks_pass():
    assert [str(result) for result in homework.marks(examples=20) if not result.holds] == []


def by_lot(columns, labels):
    return homework.by_c45(dict(random.sample(list(columns.items()), len(columns))), labels)


def by_least_gain(columns, labels):
    return min(columns, key=lambda c: homework.gain(columns[c], labels))


@pytest.mark.parametrize(("choose", "status"), [(by_lot, "holds"), (by_least_gain, "broken")])
def test_splits_may_be_drawn_by_lot_but_only_among_the_best(choose, status):
    results = laws.check(
        laws=[laws.splits_are_greedy, laws.splits_follow_the_criterion],
        grow=partial(homework.grow, choose=choose),
        predict=homework.predict,
        criterion="c45",
        examples=60,
        shrink=False,
    )
    assert [result.status for result in results] == [status] * 2


@pytest.mark.parametrize(
    ("prune", "law"),
    [
        (lambda tree, *_: tree, laws.a_pruned_tree_is_no_worse_than_a_leaf),
        (lambda tree, *_: homework.leaf(tree.label), laws.pruning_loses_no_validation_row),
    ],
)
def test_cutting_nothing_or_everything_is_caught(prune, law):
    parts = {"prune": prune, "grow": homework.grow, "predict": homework.predict}
    assert laws.check(laws=[law], shrink=False, **parts)[0].status == "broken"
