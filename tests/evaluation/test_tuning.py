"""Tuning gives what the slow, plain way gives."""

import math
from functools import partial
from itertools import pairwise

import numpy as np
import pytest
from scipy.stats import sem

import melon_fp as mf
from melon_fp.tiers import forced
from tests.evaluation.specimens import noisy

DEPTHS = {"max_depth": [0, 2, 9]}


def test_cross_validate_is_the_plain_loop():
    table, learner = noisy(classes=0), mf.step(mf.grow, mf.CART(max_depth=2))
    table = table.select(["x0", "x1"])
    plain = [mf.rmse(learner(table.take(a)), table.take(b)) for a, b in mf.k_folds(table, 4)]
    scores = mf.cross_validate(learner, table, folds=4)
    assert (scores.metric, scores.per_fold) == ("rmse", tuple(plain))
    assert (scores.mean, scores.standard_error) == pytest.approx((np.mean(plain), sem(plain)))


@pytest.mark.parametrize(
    ("classes", "metric", "best"),
    [(2, None, max), (2, mf.log_loss, min), (2, partial(mf.f1, positive="b"), max), (0, None, min)],
)
def test_tune_knows_which_way_is_better(classes, metric, best):
    table = noisy(classes=classes)
    tuned = mf.tune(table, mf.CART(), DEPTHS, metric=metric, folds=3)
    recipes = [mf.CART(max_depth=depth) for depth in DEPTHS["max_depth"]]
    plain = {each: mf.cross_validate(each, table, metric=metric, folds=3) for each in recipes}
    assert [trial.scores for trial in tuned.trials] == list(plain.values())
    winner = best(plain, key=lambda each: plain[each].mean)
    assert tuned.chosen == mf.Trial({"max_depth": winner.max_depth}, plain[winner])
    assert tuned.model == mf.grow(table, winner)


def test_a_metric_of_ones_own_must_say_which_way_is_better():
    tune = partial(mf.tune, noisy(90), mf.CART(), DEPTHS, metric=lambda m, _: mf.depth(m), folds=2)
    assert tune(better="lower").chosen.settings["max_depth"] == 0
    assert tune(better="higher").chosen.settings["max_depth"] == 9
    with pytest.raises(mf.OptionError, match="better="):
        tune()


def test_tune_takes_a_function_and_the_earliest_of_equals():
    def leaf(table, **options):
        return mf.prune_cost_complexity(mf.grow(table, mf.CART(**options)), math.inf)

    grid = {"max_depth": [2, 1], "criterion": ["entropy", "gini"]}
    tuned = mf.tune(noisy(30), leaf, grid, folds=2)
    assert (len(tuned.trials), tuned.model.children) == (4, ())
    assert tuned.chosen.settings == {"max_depth": 2, "criterion": "entropy"}


def test_scores_that_differ_only_by_rounding_are_equal():
    def score(tree, _):
        return 0.1 + 0.2 if tree.children else 0.3

    grid = {"max_depth": [0, 1]}
    tuned = mf.tune(noisy(20), mf.CART(), grid, metric=score, better="higher", folds=2)
    assert tuned.chosen == tuned.trials[0]


def test_tune_searches_the_options_of_a_step():
    table, stump = noisy(30), mf.CART(max_depth=1)
    tuned = mf.tune(table, mf.step(mf.random_forest, stump, seed=1), {"trees": [1, 2]}, folds=2)
    assert tuned.model == mf.random_forest(table, stump, seed=1, **tuned.chosen.settings)
    for learner in mf.random_forest, mf.step(mf.random_forest, stump, seed=1):
        with pytest.raises(mf.OptionError, match=r"no option 'max_depth'.*'trees'"):
            mf.tune(table, learner, {"max_depth": [1]})


def test_a_setting_is_kept_apart_from_the_array_or_set_that_was_given():
    rows, names = np.arange(10), {"x0"}

    def learner(table, rows, names):
        return mf.grow(table.take(rows), mf.CART(max_depth=len(names)))

    tuned = mf.tune(noisy(30), learner, {"rows": [rows], "names": [names]}, folds=2)
    rows.fill(0), names.clear()
    assert tuned.chosen.settings == {"rows": tuple(range(10)), "names": {"x0"}}


def test_a_tuning_is_a_value_of_its_own():
    weights = {"a": 2}
    tuned = mf.tune(noisy(20), mf.CART(max_depth=1), {"class_weight": [weights]}, folds=2)
    before = hash(tuned)
    weights["a"] = 9
    assert (tuned.chosen.settings["class_weight"], hash(tuned)) == ({"a": 2}, before)


@pytest.mark.parametrize(
    "grid",
    [
        {"depth": [1]},
        {"max_depth": 3},
        {"max_depth": []},
        {"criterion": "gini"},
        {"seed": {1}},
        [1],
    ],
)
def test_bad_grids_are_refused(grid):
    with pytest.raises(mf.OptionError):
        mf.tune(noisy(20), mf.CART(), grid)


def brier(tree, test):
    rows = zip(mf.predict_proba_many(tree, test), test.labels, strict=True)
    errors = [sum((p - (c == label)) ** 2 for c, p in row.items()) for row, label in rows]
    return np.average(errors, weights=test.weights)


PLAIN_LOSSES = {
    "error": lambda tree, test: 1 - mf.accuracy(tree, test),
    "brier": brier,
    "log_loss": mf.log_loss,
    "squared_error": lambda tree, test: mf.rmse(tree, test) ** 2,
}


@pytest.mark.parametrize("recipe", [mf.CART(max_depth=4), mf.ID3(max_depth=4)])
@pytest.mark.parametrize("loss", PLAIN_LOSSES)
def test_every_step_scores_as_its_pruned_trees_do(loss, recipe):
    table = noisy(60, classes=0 if loss == "squared_error" else 3, gaps=0.15, weighted=True)
    choice = mf.tune_pruning(table, recipe, loss=loss, folds=3)
    alphas = [trial.settings["alpha"] for trial in choice.trials]
    middles = [math.sqrt(a * b) for a, b in pairwise(alphas)]
    plain = []

    def each_alpha(tree, test):
        pruned = (mf.prune_cost_complexity(tree, alpha) for alpha in [*middles, math.inf])
        plain.append([PLAIN_LOSSES[loss](each, test) for each in pruned])
        return 0

    mf.cross_validate(recipe, table, metric=each_alpha, folds=3)
    assert len(middles) > 3
    assert pytest.approx(np.array(plain)) == np.array([t.scores.per_fold for t in choice.trials]).T
    assert choice.chosen.scores.mean == pytest.approx(np.mean(plain, axis=0).min())
    assert choice.model == mf.prune_cost_complexity(
        mf.grow(table, recipe), choice.chosen.settings["alpha"]
    )
    assert len(mf.leaves(choice.model)) == choice.chosen.settings["n_leaves"]


def test_both_tiers_make_the_same_choice():
    choices = []
    for tier in "plain", "compiled":
        with forced(tier):
            choices.append(mf.tune_pruning(noisy(40, gaps=0.2), mf.ID3(), loss="brier", folds=2))
    assert choices[0] == choices[1]


def test_one_standard_error_takes_the_smallest_tree_near_the_best():
    table = noisy(300)
    best, small = (mf.tune_pruning(table, one_standard_error=rule) for rule in (False, True))
    limit = best.chosen.scores.mean + best.chosen.scores.standard_error
    near = [step.settings["n_leaves"] for step in best.trials if step.scores.mean <= limit]
    assert small.chosen.settings["n_leaves"] == min(near) < best.chosen.settings["n_leaves"]


def test_rare_events_survive_by_a_probability_loss_or_class_weights():
    # The event is never the likelier class, so no split saves an error.
    rows = [(n < 100,) for n in range(500)]
    table = mf.table(rows, [n < 100 and n % 4 == 0 for n in range(500)])
    assert mf.tune_pruning(table).chosen.settings["n_leaves"] == 1
    assert mf.tune_pruning(table, loss="brier").chosen.settings["n_leaves"] == 2
    balanced = mf.tune_pruning(table, mf.CART(class_weight="balanced"), folds=5)
    assert balanced.chosen.scores.mean == pytest.approx(75 / 475 / 2)


def test_a_pure_table_has_one_step():
    choice = mf.tune_pruning(mf.table([(1,), (2,)], ["a", "a"]), folds=2)
    assert (len(choice.trials), choice.model.label, choice.chosen.scores.mean) == (1, "a", 0)
