"""What resamples say of a tree."""

import pickle
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest

import melon_fp as mf

STUMP = mf.CART(max_depth=1)
RANDOM = np.random.default_rng(0)
NOISE = mf.table(RANDOM.random((90, 5)), RANDOM.integers(3, size=90))


def watched(table, recipe, **options):
    """Return the stability, and each table and tree that it rests on."""
    seen = []

    def learner(sample):
        seen.append((sample, mf.grow(sample, recipe)))
        return seen[-1][1]

    return mf.stability(learner, table, **options), seen[0][1], seen[1:]


def test_the_figures_are_those_of_the_resampled_trees():
    found, tree, others = watched(NOISE, mf.CART(max_depth=2), resamples=20)
    roots = [other.feature for _, other in others]
    assert found.tree == tree
    assert 0 < found.root_wins == roots.count(tree.feature) < 20
    assert f"root, {tree.feature}, won {found.root_wins} of 20" in str(found)
    frame = pd.DataFrame(found.records).set_index("column")
    for name in NOISE.columns:
        assert frame.root[name] == roots.count(name) / 20
        assert frame.used[name] == np.mean([mf.importances(t)[name] > 0 for _, t in others])
        assert {t.threshold for _, t in others if t.feature == name} <= set(found.cuts[name])
    labels = np.array([mf.predict_many(other, NOISE) for _, other in others])
    assert found.changes == pytest.approx((labels != mf.predict_many(tree, NOISE)).mean(axis=0))


def test_no_row_comes_twice():
    _, _, others = watched(NOISE, STUMP, resamples=5)
    assert {(len(sample), len(set(sample.rows))) for sample, _ in others} == {(57, 57)}
    assert len({sample for sample, _ in others}) == 5


def test_regression_gives_distances():
    table = mf.table(NOISE.rows, [10.0 * label for label in NOISE.labels], task="regression")
    found, tree, others = watched(table, STUMP, resamples=4)
    values = np.array([mf.predict_many(other, table) for _, other in others])
    assert found.changes == pytest.approx(abs(values - mf.predict_many(tree, table)).mean(axis=0))
    assert "moves a prediction" in str(found)


def test_cuts_are_in_their_columns_terms_and_text_stays_text():
    def first(values, **options):
        table = mf.table([{"<b>": v} for v in values], [n < 20 for n in range(40)], **options)
        found = mf.stability(STUMP, table, resamples=9)
        assert "<b>" not in found._repr_html_()
        return found.records[0]

    days = first([date(2024, 1, 1) + timedelta(n) for n in range(40)])
    assert days["cut_low"] <= days["cut"] == "2024-01-20" <= days["cut_high"]
    sizes = [size for size in ("S", "M", "L", "XL") for _ in range(10)]
    assert first(sizes)["cut_usual"] == "L, XL | M, S"
    assert first(sizes, ordinal={"<b>": ["S", "M", "L", "XL"]})["cut_usual"] == "M"


def test_it_is_a_value_whatever_the_executor():
    with ThreadPoolExecutor(2) as threads:
        found = mf.stability(STUMP, NOISE, resamples=6, executor=threads)
    assert found == mf.stability(STUMP, NOISE, resamples=6) == pickle.loads(pickle.dumps(found))
    assert len({found, mf.stability(STUMP, NOISE, resamples=6, seed=1)}) == 2


def test_a_leaf_has_no_columns_and_an_ensemble_no_root():
    assert "a single leaf, won 2 of 2" in str(
        mf.stability(mf.CART(max_depth=0), NOISE, resamples=2)
    )
    with pytest.raises(mf.TreeError, match="one tree"):
        mf.stability(lambda table: mf.random_forest(table, trees=2), NOISE)
    with pytest.raises(mf.OptionError, match="resamples"):
        mf.stability(STUMP, NOISE, resamples=0)


@pytest.mark.parametrize("value", [2.5, date(2024, 1, 1), "M"])
def test_a_split_that_only_asks_for_a_gap_has_no_cut(value):
    levels = {"x0": ["S", "M", "L"]} if value == "M" else None
    table = mf.table([(value,), (None,)] * 10, ["a", "b"] * 10, ordinal=levels)
    found = mf.stability(mf.CART(), table, resamples=3)
    assert (found.root_wins, found.records[0]["used"]) == (3, 1)
    assert (found.cuts["x0"], found.records[0]["cut"]) == ((), None)


def test_records_of_mixed_columns_make_a_polars_frame():
    pl = pytest.importorskip("polars")
    rows = [(n % 2, "ab"[n // 2 % 2], date(2024, 1, 1 + n // 4 % 2)) for n in range(40)]
    found = mf.stability(mf.CART(), mf.table(rows, [n % 8 for n in range(40)]), resamples=3)
    assert set(pl.DataFrame(found.records)["cut"]) == {"0.5", "a | b", "2024-01-01"}
    assert found.cuts["x1"][0] == (("a",), ("b",))


def test_chinese_data_is_described_in_chinese():
    assert not re.search("[a-z]", str(mf.stability(STUMP, mf.datasets.watermelon(), resamples=3)))
