"""Segments, against SciPy, scikit-learn, the metrics and simulation."""

import pickle

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import stats
from sklearn.metrics import roc_auc_score

import melon_fp as mf
from melon_fp import plot
from melon_fp.tree.positive import default_positive

approx = pytest.approx


def sample(seed, size=400, gaps=0.0, task="classification", weights=None):
    random = np.random.default_rng(seed)
    rows = random.normal(size=(size, 2))
    values = rows[:, 0] + random.normal(size=size) + 9
    rows[random.random(rows.shape) < gaps] = np.nan
    return mf.table(
        rows, values if task == "regression" else values > 10, task=task, weights=weights
    )


def counted(*cells):
    """Return a table from (category, label, count) triples."""
    pairs = [((x,), y) for x, y, count in cells for _ in range(count)]
    return mf.table(*zip(*pairs, strict=True))


BASE = counted(("a", 1, 30), ("a", 0, 70), ("b", 1, 10), ("b", 0, 190), ("c", 0, 100))
TREE = mf.grow(BASE, mf.ID3())


def test_the_figures_of_each_leaf():
    found = mf.segments(TREE, BASE)
    assert [(s.leaf, s.rule, s.rows, s.share) for s in found] == [
        (0, "x0 is a", 100, 0.25),
        (1, "x0 is b", 200, 0.5),
        (2, "x0 is c", 100, 0.25),
    ]
    figures = np.array([(s.rate, s.predicted, s.lift, s.gain) for s in found])
    assert figures == approx(np.array([(0.3, 0.3, 3, 0.75), (0.05, 0.05, 0.5, 1), (0, 0, 0, 1)]))
    for each in found:
        test = stats.binomtest(round(each.rate * each.rows), int(each.rows))
        assert each.interval == approx(tuple(test.proportion_ci(method="wilson")))
    assert found.calibration_error == approx(0)
    assert pd.DataFrame(found.records)["rate"].tolist() == [0.3, 0.05, 0]
    assert pickle.loads(pickle.dumps(found)) == found != mf.segments(TREE, BASE, positive=0)


def test_shared_rows_count_by_fractions_and_rank_by_their_own_prediction():
    train, test = sample(0, gaps=0.2), sample(1, gaps=0.2)
    tree = mf.grow(train, mf.C45(max_depth=3))
    assert [s.rows for s in mf.segments(tree, train)] == approx([x.weight for x in mf.leaves(tree)])
    found, truth = mf.segments(tree, test), np.array(test.labels)
    scores = np.array([each[True] for each in mf.predict_proba_many(tree, test)])
    assert found.auc == approx(roc_auc_score(truth, scores))
    assert found.ks == approx(stats.ks_2samp(scores[truth], scores[~truth]).statistic)
    assert sum(band.share * band.predicted for band in found.calibration) == approx(scores.mean())
    assert len(found.calibration) <= 10


def test_a_new_category_gets_a_segment_on_both_sides():
    later = counted(("a", 1, 30), ("a", 0, 70), ("b", 1, 10), ("b", 0, 190), ("new", 0, 100))
    found = mf.segments(TREE, BASE, later)
    *_, emptied, new = found
    assert (new.leaf, new.rule, new.rows, new.later.rows) == (None, "x0 has no branch", 0, 100)
    assert (new.rate, new.interval, emptied.later.rate) == (None, None, None)
    assert found.moved == (emptied, new)
    assert found.psi == approx(2 * (0.25 - 0.5 / 400) * np.log(0.25 / (0.5 / 400)))


def test_a_rate_moves_without_its_share():
    later = counted(("a", 1, 33), ("a", 0, 67), ("b", 1, 50), ("b", 0, 150), ("c", 0, 100))
    found = mf.segments(TREE, BASE, later)
    assert [(s.leaf, s.share_moved, s.rate_moved) for s in found.moved] == [(1, False, True)]
    assert found.psi == 0
    assert found.records[1]["later_rate"] == 0.25


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_chance_alone_rarely_moves_any_of_many_leaves(task):
    tree = mf.grow(sample(0, task=task), mf.CART(max_depth=5))
    weights = np.random.default_rng(0).lognormal(size=400)
    tables = [sample(seed, task=task, weights=weights) for seed in range(1, 201)]
    pairs = zip(tables[::2], tables[1::2], strict=True)
    assert sum(bool(mf.segments(tree, *pair).moved) for pair in pairs) <= 7


def test_the_scale_of_weights_matters_only_if_they_are_counts():
    plain, heavy = mf.segments(TREE, BASE)[0], mf.table(BASE.rows, BASE.labels, weights=[50] * 400)
    assert mf.segments(TREE, heavy)[0].interval == approx(plain.interval)
    merged = mf.table([("a",), ("a",)], [1, 0], weights=[30, 70])
    each = mf.segments(TREE, merged, weights_are_counts=True)[0]
    assert (each.rows, *each.interval) == approx((100, *plain.interval))


def test_intervals_cover_when_positives_are_sampled_thinly():
    random, covered = np.random.default_rng(0), 0
    for _ in range(200):
        labels = random.random(600) < 0.2
        labels = labels[~labels | (random.random(600) < 0.1)].astype(int)
        table = mf.table([("a",)] * len(labels), labels, weights=1 + 9 * labels)
        low, high = mf.segments(TREE, table)[0].interval
        covered += low <= 0.2 <= high
    assert covered >= 182


def test_regression_has_t_intervals_and_no_roc():
    table = sample(0, task="regression")
    tree = mf.grow(table, mf.CART(max_depth=2, min_samples_leaf=10))
    found, leaves = mf.segments(tree, table), np.array(mf.leaf_of(tree, table))
    for each in found:
        own = np.array(table.labels)[leaves == each.leaf]
        assert each.rate == approx(own.mean())
        assert each.interval == approx(stats.ttest_1samp(own, 0).confidence_interval(), abs=1e-3)
    assert (found.auc, found.ks, found.positive) == (None, None, None)


def test_a_constant_mean_that_changes_has_moved():
    def constant(value, count):
        return mf.table([("a",)] * count, [value] * count, task="regression")

    tree = mf.grow(constant(0.3, 5), mf.CART())
    assert mf.segments(tree, constant(0.1, 90), constant(0.2, 70)).moved
    assert not mf.segments(tree, constant(0.1, 90), constant(0.1, 70)).moved
    assert not mf.segments(tree, constant(0.1, 2), constant(0.2, 2)).moved
    assert mf.segments(tree, constant(-1.0, 1))[0].lift is None


@pytest.mark.parametrize(
    ("weights", "expected"),
    [
        ({0: 1, 1: 9}, 1),
        ({"No": 1, "Yes": 9}, "Yes"),
        ({1: 9, 2: 1}, 2),
        ({"good": 9, "bad": 1, "unused": 0}, "bad"),
        ({"a": 0.1 + 0.2, "b": 0.3}, "b"),
    ],
)
def test_the_default_positive_ignores_order(weights, expected):
    for classes in list(weights), list(weights)[::-1]:
        assert default_positive(classes, mf.Purpose(), map(weights.get, classes)) == expected


def test_positive_follows_the_purpose_and_is_checked():
    assert mf.segments(mf.relabel(TREE, positive=0, cutoff=0.9), BASE).positive == 0
    with pytest.raises(mf.OptionError, match="positive must be one of"):
        mf.segments(TREE, BASE, positive="1")


def test_users_text_stays_text_and_class_weights_are_named():
    table = counted(("<b>", "<i>", 3), ("x", "no", 5))
    found = mf.segments(mf.grow(table, mf.ID3(class_weight="balanced")), table)
    for page in found._repr_html_(), found.to_html(language="zh"):
        assert "&lt;b&gt;" in page
        assert "<b>" not in page
        assert "<i>" not in page
    assert "predicted (class-weighted)" in str(found)
    assert "x0为“x”" in found.to_text(language="zh")


def test_charts_draw_both_tables_and_refuse_what_has_no_curve():
    found = mf.segments(TREE, BASE, counted(("a", 1, 1), ("b", 0, 1)))
    first, later, _ = plot.gains(found, ax=Figure().subplots()).lines
    assert first.get_xydata().tolist() == [[0, 0], [0.25, 0.75], [0.75, 1], [1, 1]]
    assert later.get_xydata()[1].tolist() == [0.5, 1]
    for chart in plot.gains, plot.roc:
        with pytest.raises(mf.DataError, match="positive class"):
            chart(mf.segments(TREE, counted(("a", 0, 2))), ax=Figure().subplots())


def test_the_calibration_error_says_when_the_classes_are_weighted():
    melons = mf.datasets.watermelon("3.0", language="en")
    tree = mf.grow(melons, mf.CART(max_depth=1, class_weight={"yes": 9}))
    assert str(mf.segments(tree, melons)).splitlines()[0].endswith("% (class-weighted)")
