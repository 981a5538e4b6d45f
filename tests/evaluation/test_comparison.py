"""The significance tests agree with the book and with SciPy."""

import math
import sys

import numpy as np
import pytest
from matplotlib.figure import Figure
from pytest import approx  # noqa: PT013
from scipy import stats

import melon_fp as mf
from examples import compare_pruning
from melon_fp import plot
from melon_fp.evaluation import significance
from tests.evaluation.specimens import noisy

LEARNERS = {"leaf": mf.CART(max_depth=0), "tree": mf.CART(max_depth=2)}


def ranking(rows, better="lower", names="ABCDE"):
    scores = {f"D{i}": dict(zip(names, row, strict=False)) for i, row in enumerate(rows, 1)}
    return mf.compare_scores(scores, better=better)


def table_2_5():
    return ranking([(1, 2, 3), (1, 2.5, 2.5), (1, 2, 3), (1, 2, 3)])


def test_the_books_friedman_and_nemenyi_example():
    found = table_2_5()
    assert found.ranks == {"A": 1, "B": 2.125, "C": 2.875}
    assert found.friedman.statistic == approx(24.429, abs=1e-3)
    assert found.critical_difference == approx(1.657, abs=1e-3)
    assert "F = 24.429, p = 0.0013. The learners differ" in str(found)


def test_friedman_and_wilcoxon_equal_scipys():
    rows = np.random.default_rng(0).normal([0, 0.2, 2], size=(12, 3))
    found, chi_squared = ranking(rows, "higher"), stats.friedmanchisquare(*rows.T).statistic
    f = 11 * chi_squared / (24 - chi_squared)
    assert found.friedman == approx((f, stats.f.sf(f, 2, 22)))
    for test, (a, b) in zip(found.wilcoxon, [(0, 1), (0, 2), (1, 2)], strict=True):
        assert (test.statistic, test.p_value) == approx(tuple(stats.wilcoxon(*rows.T[[a, b]])))
    assert [test.winner for test in found.wilcoxon] == [None, "C", "C"]
    assert [test.winner for test in ranking(rows).wilcoxon] == [None, "A", "B"]


def test_two_tables_that_agree_prove_nothing():
    assert ranking([(1, 2), (1, 2)]).friedman == (math.inf, approx(0.5))


def test_scores_that_differ_by_rounding_tie():
    found = ranking([(0.1 + 0.2, 0.3)] * 8)
    assert found.ranks == {"A": 1.5, "B": 1.5}
    assert found.friedman.p_value == found.wilcoxon[0].p_value == 1


def test_the_t_test_and_mcnemars_by_hand():
    # Each repeat has variance 2, and 2.5706 is the 5% point of t with 5 degrees of freedom.
    differences = np.tile([1.0, -1.0], 5) + np.repeat([2.5706 * 2**0.5, 0, 7, 1, 2], 2)
    assert significance.five_by_two_t(differences, np.zeros(10)) == approx((2.5706, 0.05), 1e-4)
    one = np.repeat([True, False, True, False], [15, 5, 40, 9])
    other = np.repeat([False, True, True, False], [15, 5, 40, 9])
    assert significance.mcnemar(one, other) == approx((81 / 20, math.erfc((81 / 40) ** 0.5)))
    assert significance.holm([0.04, 0.01, 0.03, 0.6]) == approx([0.09, 0.04, 0.09, 0.6])


@pytest.mark.parametrize("classes", [0, 2])
def test_one_table_finds_the_better_learner(classes):
    table = noisy(600, classes=classes)
    found = mf.compare(LEARNERS, table)
    halves = mf.k_folds(table, 2, repeats=5)
    assert found == mf.compare(LEARNERS, table, folds=halves)
    assert found.scores["tree"] == mf.cross_validate(LEARNERS["tree"], table, folds=halves)
    winners = [test.winner for test in found.t_tests + found.mcnemar]
    assert winners == ["tree"] * (2 if classes else 1)
    assert ("McNemar" in str(found)) == bool(classes)


def test_a_learner_is_no_better_than_itself():
    found = mf.compare(dict.fromkeys("ab", LEARNERS["tree"]), noisy(30))
    assert [(t.p_value, t.winner) for t in found.t_tests + found.mcnemar] == [(1, None)] * 2


def test_many_tables_are_each_cross_validated():
    tables = {f"t{seed}": noisy(classes=0, seed=seed) for seed in range(3)}
    found = mf.compare(LEARNERS, tables, folds=3)
    assert (found.metric, found.ranks) == ("rmse", {"leaf": 2, "tree": 1})
    for name, table in tables.items():
        assert found.scores[name] == {
            key: mf.cross_validate(each, table, folds=3).mean for key, each in LEARNERS.items()
        }


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: mf.compare([*LEARNERS.values()], noisy()), "learners by name"),
        (lambda: mf.compare(LEARNERS, {"one": noisy()}), "tables by name"),
        (lambda: mf.compare(LEARNERS, noisy(), folds=10), "five repeats"),
        (lambda: mf.compare(LEARNERS, noisy(), level=5), "level"),
        (lambda: mf.compare(LEARNERS, {"a": noisy(), "b": noisy(classes=0)}), "mix"),
        (lambda: mf.compare({"a": mf.CART, "b": mf.ID3}, noisy()), "such as CART"),
        (lambda: ranking([(1, 2), (1, 2, 3)]), "every learner"),
        (lambda: ranking([(1, 2), (1, math.nan)]), "finite"),
    ],
)
def test_bad_calls_are_explained(call, message):
    with pytest.raises(mf.MelonError, match=message):
        call()


def test_without_scipy_the_error_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "scipy", None)
    with pytest.raises(mf.MelonError, match=r"melon_fp\[stats\]"):
        mf.compare(LEARNERS, noisy())


@pytest.mark.parametrize(
    ("make", "bars"),
    [(table_2_5, [[1, 2.125], [2.125, 2.875]]), (lambda: ranking([(1, 2, 3)] * 2), [[1, 3]])],
)
def test_the_diagram_joins_learners_that_are_alike(make, bars):
    ax = plot.critical_difference(make(), ax=Figure().subplots())
    assert [list(line.get_xdata()) for line in ax.lines if line.get_gid() == "alike"] == bars


def test_the_example_reads_the_files_it_is_given(tmp_path, capsys):
    files = [tmp_path / "one.csv", tmp_path / "two.csv"]
    for file in files:
        file.write_text("size,good\n" + "small,no\nlarge,yes\n" * 12)
    compare_pruning.main([*map(str, files), "--target", "good"])
    printed = capsys.readouterr().out
    assert printed.count("1.000 |") == 18
    assert "No difference is shown" in printed
