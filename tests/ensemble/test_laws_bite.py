"""Each ensemble law fails for a learner that breaks it."""

import pytest
from attrs import evolve

import melon_fp as mf
from melon_fp import laws
from melon_fp.strategies import Sample

CASE = laws.Case(Sample([(float(n),) for n in range(8)], [*"aaabbbba"]))


def always_sampling(table, recipe, **options):
    return mf.random_forest(table, recipe, **options | {"bootstrap": True})


def seeded_by_its_pool(table, recipe, **options):
    return mf.random_forest(table, recipe, **options, seed=int("executor" in options))


def losing_weight(table, recipe, **options):
    for played in mf.adaboost_rounds(table, recipe, **options):
        yield evolve(played, weights=played._weights[:-8])


def boasting(table, recipe, **options):
    return evolve(mf.adaboost(table, recipe, rounds=1), errors=[1e-6])


@pytest.mark.parametrize(
    ("law", "broken"),
    [
        (laws.a_forest_of_one_unsampled_tree_is_that_tree, always_sampling),
        (laws.the_number_of_workers_changes_nothing, seeded_by_its_pool),
        (laws.boosting_weights_stay_a_distribution, losing_weight),
        (laws.adaboost_stays_under_its_error_bound, boasting),
    ],
)
def test_the_law_tells_the_library_from_a_broken_learner(law, broken):
    law(CASE)
    with pytest.raises(laws.BrokenLawError):
        law(CASE, broken)
