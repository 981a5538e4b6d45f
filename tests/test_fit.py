"""`fit` and `relabel`. Accuracy on real data is measured in benchmarks/accuracy.py."""

from functools import cache
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from sklearn.datasets import make_classification, make_friedman1
from sklearn.metrics import roc_auc_score

import melon_fp as mf
from melon_fp import strategies
from melon_fp.fitting.budget import best_splits
from melon_fp.tree.packed import keep_splits
from melon_fp.tree.packing import pack
from tests.trees import assert_alike, close, nodes, outline


@cache
def noisy(common=0.5):
    """Return 600 training rows and 5,000 to test on."""
    rows, labels = make_classification(
        5600, 8, n_informative=4, flip_y=0.1 * (common == 0.5), weights=[common], random_state=0
    )
    table = mf.table(rows, labels)
    return table.take(range(600)), table.take(range(600, 5600))


@cache
def fitted(common=0.5):
    return mf.fit(noisy(common)[0])


def test_it_beats_a_full_tree_with_a_fraction_of_the_leaves():
    train, test = noisy()
    full = mf.grow(train, mf.CART())
    assert mf.accuracy(fitted(), test) > mf.accuracy(full, test) + 0.03
    assert len(mf.leaves(fitted())) < len(mf.leaves(full)) / 3


def test_it_finds_a_plain_rule_and_nothing_more():
    rows = np.random.default_rng(0).integers(0, 10, (400, 5))
    tree = mf.fit(mf.table(rows, np.where(rows[:, 2] > 6, "high", "low")))
    assert outline(tree) == ("x2", {"≤6.5": "low", ">6.5": "high"})


def test_pure_noise_gives_a_tiny_tree():
    rng = np.random.default_rng(0)
    table = mf.table(rng.normal(size=(1500, 5)), rng.random(1500) < 0.3)
    assert len(mf.leaves(mf.fit(table))) <= 3


def test_counts_are_the_real_rows():
    recounted = mf.recount(fitted(), noisy()[0])
    assert [n.counts for n in nodes(fitted())] == [n.counts for n in nodes(recounted)]
    assert sum(leaf.weight for leaf in mf.leaves(fitted())) == 600


def test_row_order_copies_and_threads_change_nothing():
    train = noisy()[0].take(range(80))
    copies = np.random.default_rng(0).integers(0, 3, 80)
    weighted = mf.table(train, train.labels, weights=copies, schema=train)
    shuffled = train.take(np.random.default_rng(1).permutation(np.arange(80).repeat(copies)))
    assert_alike(mf.fit(weighted, threads=1), mf.fit(shuffled, threads=2))
    assert mf.fit(train) == mf.fit(train) != mf.fit(train, seed=1)


@settings(max_examples=8)
@given(strategies.tables(strategies.samples(task=None)))
def test_any_table_gives_an_ordinary_tree(table):
    tree = mf.fit(table)
    assert mf.from_json(mf.to_json(tree)) == tree
    assert tree.weight == close(sum(table.weights))
    assert tree.schema == table.schema
    assert len(mf.predict_many(tree, table)) == len(table)


@pytest.mark.parametrize("scale", [1, 1e-9])
def test_regression_beats_a_full_tree(scale):
    rows, targets = make_friedman1(3300, noise=2, random_state=0)
    train = mf.table(rows[:300], targets[:300] * scale, task="regression")
    trees = mf.fit(train), mf.grow(train, mf.CART())
    ours, full = (np.std(mf.predict_many(t, rows[300:]) - targets[300:] * scale) for t in trees)
    assert ours < 0.9 * full


@pytest.mark.parametrize("budget", [1, 2, 5])
def test_the_budget_is_used_and_kept(budget):
    assert len(mf.leaves(mf.fit(noisy()[0], max_leaves=budget))) == budget


def subtrees(packed, node=0):
    """Yield the leaves of every pruning of a packed tree."""
    yield [node]
    if packed.tests.width[node]:
        sides = (subtrees(packed, packed.first[node] + side) for side in (0, 1))
        yield from (left + right for left, right in product(*sides))


@pytest.mark.parametrize("budget", range(1, 12))
def test_no_subtree_within_the_budget_loses_less(budget):
    packed = pack(mf.grow(noisy()[0], mf.CART(max_depth=4)))
    losses = packed.statistics.weight * packed.statistics.impurity
    kept = keep_splits(packed, best_splits(packed, losses, 0.5, budget))
    found = (kept.statistics.weight * kept.statistics.impurity + 0.5)[kept.tests.width == 0].sum()
    within = (leaves for leaves in subtrees(packed) if len(leaves) <= budget)
    assert found == close(min((losses[leaves] + 0.5).sum() for leaves in within))


def test_a_rare_class_that_never_wins_a_leaf_is_still_ranked():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(8000, 6))
    labels = rng.random(8000) < np.where((rows[:, 0] > 0.5) & (rows[:, 1] > 0), 0.22, 0.02)
    tree = mf.fit(mf.table(rows[:3000], labels[:3000]))
    chances = [p[True] for p in mf.predict_proba_many(tree, rows[3000:])]
    assert roc_auc_score(labels[3000:], chances) > 0.72


def loans(count, brokers, seed=0):
    """Return rows whose risk is set by a score and by one broker in 20, with noise in `code`."""
    rng = np.random.default_rng(seed)
    score, broker = rng.random(count), rng.integers(brokers, size=count)
    risk = np.where(score < 0.1, 0.6, np.where(broker % 20 == 0, 0.7, 0.03))
    rows = np.column_stack([score, broker, rng.integers(count // 2, size=count)])
    labels = rng.random(count) < risk
    return mf.table(
        rows, labels, columns=["score", "broker", "code"], categorical=["broker", "code"]
    )


@cache
def fitted_loans():
    return mf.fit(loans(3000, 100))


def asked(tree):
    return {node.feature for node in nodes(tree) if node.children}


def test_a_few_of_many_categories_are_found_and_noise_is_ignored():
    tree = fitted_loans()
    assert asked(tree) == {"score", "broker"}
    risky = [b for b in range(100) if mf.predict(tree, (0.5, b, 0))]
    assert risky == [0, 20, 40, 60, 80]
    recounted = mf.recount(tree, loans(3000, 100))
    assert [n.counts for n in nodes(tree)] == [n.counts for n in nodes(recounted)]
    assert mf.from_json(mf.to_json(tree)) == tree


def test_a_new_category_still_gets_the_other_tests():
    rng = np.random.default_rng(0)
    score, broker = rng.random(1000), rng.integers(40, size=1000)
    labels = (score < 0.1) | (broker % 4 == 0)  # The broker tells more.
    tree = mf.fit(mf.table(np.column_stack([score, broker]), labels, categorical=["x1"]))
    assert mf.predict_many(tree, [(0.05, 40), (0.5, 40), (0.5, 4)]) == (True, False, True)


@pytest.mark.parametrize("seed", range(2))
def test_noise_is_not_asked_for_the_sake_of_new_categories(seed):
    random = np.random.default_rng(seed)
    broker, noise = random.integers(0, 30, 900), random.normal(size=(900, 3))
    tree = mf.fit(mf.table(np.column_stack([broker, noise]), broker % 2, categorical=["x0"]))
    assert (tree.feature, len(mf.leaves(tree))) == ("x0", 2)


def test_copied_rows_do_not_vouch_for_their_own_id():
    table = loans(600, 10)
    assert "code" not in asked(mf.fit(table + table + table))


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_a_lone_column_of_many_categories_is_learnt_with_its_gaps(task):
    rows = [(code,) for code in [*map(str, range(39)), None]] * 6
    labels = [*(code % 3 for code in range(39)), 7] * 6
    tree = mf.fit(mf.table(rows, labels, task=task, categorical=["x0"]))
    assert mf.predict_many(tree, rows) == pytest.approx(labels, abs=0.2)
    listed = [
        category
        for node in nodes(tree)
        if node.children
        for group, child in zip(node.groups, node.children, strict=True)
        if not child.children
        for category in group
    ]
    assert sorted(listed) == sorted(map(str, range(39)))


def test_categories_that_only_reverse_another_column_are_found():
    rng = np.random.default_rng(0)
    rows = np.column_stack([rng.normal(size=(2000, 2)), rng.integers(30, size=2000)])
    table = mf.table(rows, (rows[:, 1] > 0) ^ (rows[:, 2] % 2 == 0), categorical=["x2"])
    assert mf.accuracy(mf.fit(table.take(range(800))), table.take(range(800, 2000))) > 0.95


def likert(scale):
    rng = np.random.default_rng(0)
    rows, weights = rng.integers(1, 6, (3000, 5)), rng.integers(1, 200, 3000)
    labels = rng.random(3000) < np.where(rows[:, 0] > 3, 0.7, 0.3)
    return mf.table(rows, labels, weights=weights * scale)


def test_the_scale_of_survey_weights_has_no_effect():
    whole, scaled = mf.fit(likert(1)), mf.fit(likert(1 / 37))
    assert outline(whole) == outline(scaled) == ("x0", {"≤3.5": False, ">3.5": True})
    assert whole.children[0].distribution == pytest.approx(scaled.children[0].distribution)


def test_weights_that_are_counts_vouch_for_a_small_difference():
    table = mf.table([("a",), ("b",)] * 2, [0, 0, 1, 1], weights=[5300, 4700, 4700, 5300])
    tree = mf.fit(table, weights_are_counts=True, min_samples_leaf=1000)
    assert [leaf.distribution[1] for leaf in mf.leaves(tree)] == pytest.approx([0.47, 0.53], 0.01)
    assert not mf.fit(table, min_samples_leaf=1000).children


@pytest.mark.parametrize("weights", [[100] * 8, [0.5] * 800])
def test_a_rule_seen_many_times_in_few_distinct_rows_is_kept(weights):
    rows = list(product("ab", repeat=3)) * (len(weights) // 8)
    table = mf.table(rows, [row == ("a", "a", "a") for row in rows], weights=weights)
    assert mf.accuracy(mf.fit(table, weights_are_counts=weights[0] > 1), table) == 1


def missed_and_false_alarms(tree, table):
    pairs = list(zip(table.labels, mf.predict_many(tree, table), strict=True))
    return pairs.count((1, 0)), pairs.count((0, 1))


@pytest.mark.parametrize("options", [{"costs": {(1, 0): 20}}, {"class_weight": {1: 20}}])
def test_costly_misses_are_traded_for_false_alarms(options):
    train, test = noisy(0.9)
    tree = mf.fit(train, **options)
    assert len(mf.leaves(tree)) <= 1.5 * len(mf.leaves(fitted(0.9)))
    misses, alarms = missed_and_false_alarms(tree, test)
    plain_misses, plain_alarms = missed_and_false_alarms(fitted(0.9), test)
    assert 20 * misses + alarms < 0.85 * (20 * plain_misses + plain_alarms)


def test_with_costs_each_leaf_names_its_cheapest_class():
    for leaf in mf.leaves(mf.fit(noisy(0.9)[0], costs={(1, 0): 20})):
        assert leaf.label == int(20 * leaf.distribution[1] > leaf.distribution[0])


def test_a_class_of_weight_zero_is_never_named():
    assert mf.fit(noisy()[0], class_weight={0: 0}).label == 1


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_targets_whose_squares_a_float_cannot_hold_are_refused(scale):
    with pytest.raises(mf.DataError, match="Rescale"):
        mf.fit(mf.table([(1,), (2,)], [scale, 2 * scale], task="regression"))


@pytest.mark.parametrize("cutoff", [0, 0.1, 0.3, 0.9])
def test_a_relabelled_tree_keeps_to_its_cutoff_on_every_row(cutoff):
    tree = mf.relabel(fitted(), positive=1, cutoff=cutoff)
    complete = np.array(noisy()[1].rows[:300])
    rows = np.where(np.random.default_rng(0).random(complete.shape) < 0.2, np.nan, complete)
    chances = mf.predict_proba_many(tree, rows)
    assert mf.predict_many(tree, rows) == tuple(int(p[1] >= cutoff) for p in chances)
    assert mf.predict_proba_many(tree, complete) == mf.predict_proba_many(fitted(), complete)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_leaves": 0}, "max_leaves"),
        ({"costs": {("是", "是"): 1}}, "true, predicted"),
        ({"costs": {("是", "no"): 1}}, "true, predicted"),
        ({"costs": {("是", "否"): -1}}, "above 0"),
        ({"class_weight": {"no": 1}}, "class_weight names"),
        ({"seed": -1}, "seed"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(mf.OptionError, match=message):
        mf.fit(mf.datasets.watermelon("2.0"), **options)


@pytest.mark.parametrize(("positive", "cutoff"), [("no", 0.5), ("是", 50)])
def test_bad_options_of_relabel(positive, cutoff):
    with pytest.raises(mf.OptionError):
        mf.relabel(mf.Leaf("是"), positive=positive, cutoff=cutoff)


def test_many_categories_that_each_name_a_small_class_are_kept():
    rows = [(f"town {i % 24}", i * 7 % 5) for i in range(96)]
    table = mf.table(rows, [f"county {i % 24}" for i in range(96)])
    assert mf.accuracy(mf.fit(table), table) > 0.9
