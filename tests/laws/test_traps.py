"""`laws.check` gives no marks by accident, and always comes back."""

import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from inspect import signature

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import melon_fp as mf
from melon_fp import laws
from melon_fp.strategies import Sample, samples


def drawn(luck):
    def sample():
        rows = [(luck.random(), luck.choice("ab")) for _ in range(12)]
        return Sample(rows, [luck.choice("yn") for _ in rows], [2.0] * 12)

    return laws.Case(sample(), sample())


@laws.law(drawn, zh="基尼值为 0。")
def all_is_pure(case, gini):
    """The Gini value is 0."""
    laws.require(gini(case.labels) == 0, "It is not.", "并非如此。")


def tried(test, on=drawn, gini=mf.gini, **options):
    return laws.check(laws=[laws.law(on)(test)], gini=gini, examples=5, **options)


def test_results_are_true_only_if_all_hold():
    wrong = laws.check(gini=lambda _: 0, examples=20)
    assert (bool(wrong), all(wrong), any(wrong)) == (False, False, True)
    assert laws.check(gini=mf.gini, examples=5)
    with pytest.raises(mf.OptionError, match="no law to try"):
        laws.check(laws=[])


def test_a_plain_case_shrinks_and_reads_in_chinese():
    (result,) = laws.check(laws=[all_is_pure], gini=mf.gini, language="zh")
    training, validation = result.case.training, result.case.validation
    assert (len(training.rows), len(training.rows[0]), len(validation.rows)) == (2, 1, 1)
    assert training.weights is validation.weights is None
    assert str(result).startswith("不成立: all_is_pure\n  基尼值为 0。\n  并非如此。\n  训练集：")


def test_effort_counts_the_cases_within_the_premise_and_signatures_show():
    seen = []

    @laws.law(drawn, effort=3)
    def counted(case, gini):
        laws.given(case.labels[0] == "y")
        seen.append(tuple(signature(gini).parameters))
        return True

    assert laws.check(laws=[counted], gini=lambda y, weights=None: 0, examples=4)
    assert seen == [("y", "weights")] * 12


def test_rounding_is_asked_for():
    fussy = laws.law(drawn, rounding=True)(all_is_pure.test)
    assert laws.check(gini=mf.gini, extra=[fussy], examples=5)
    assert "rounding" in laws.check(gini=mf.gini, extra=[fussy], rounding=True)[-1].reason


def spins(labels):
    while len(labels) > 1:
        try:
            sorted(labels)
        except Exception:
            continue
    return 0


def test_a_hang_times_out_on_any_thread_and_is_stopped():
    before = threading.active_count()
    with ThreadPoolExecutor(1) as pool:
        options = {"laws": [all_is_pure] * 2, "gini": spins, "timeout": 0.2}
        first, second = pool.submit(laws.check, **options).result()
    assert first.status == second.status == "timed out"
    assert "test_traps.py, line" in first.reason
    assert len(first.case.rows) == 2
    assert "after 0.0067 s" in second.reason
    time.sleep(0.1)
    assert threading.active_count() <= before


@pytest.mark.skipif(not hasattr(signal, "SIGUSR1"), reason="needs signals")
@pytest.mark.parametrize("error", [TimeoutError, KeyboardInterrupt])
def test_the_callers_signals_get_through(error):
    def handler(*_):
        raise error

    def gini(labels):
        signal.raise_signal(signal.SIGUSR1)
        return spins(labels)

    before = signal.signal(signal.SIGUSR1, handler)
    try:
        with pytest.raises(error):
            laws.check(laws=[all_is_pure], gini=gini, timeout=None)
    finally:
        signal.signal(signal.SIGUSR1, before)


def test_a_part_that_returns_nothing_is_told_so():
    (result,) = laws.check(laws=[all_is_pure], gini=lambda _: None)
    assert result.reason.startswith("gini returned None.")


def forgets_to_assert(case, gini):
    _ = gini(case.labels) < 1


def skips_all(case, gini):
    laws.given(False)
    assert gini(case.labels) < 1


def yields(case, gini):
    yield gini(case.labels) < 1


def returns_a_pair(case, gini):
    return gini(case.labels) < 1, "It is not below 1."


@pytest.mark.parametrize("on", [drawn, samples()], ids=["plain", "strategy"])
@pytest.mark.parametrize("test", [forgets_to_assert, skips_all, yields, returns_a_pair])
def test_a_law_that_cannot_fail_is_an_error(test, on):
    with pytest.raises(mf.OptionError, match=test.__name__):
        tried(test, on)


def test_a_law_may_assert_through_a_helper():
    def below_one(value):
        assert value < 1

    assert tried(lambda case, gini: below_one(gini(case.labels)))


@settings(max_examples=2, deadline=None)
@given(st.integers(0, 9))
def test_it_works_inside_a_hypothesis_test(seed):
    assert tried(lambda case, gini: gini(case.labels) < 1, samples(), seed=seed)


test_one_line_makes_the_cases = laws.as_tests(gini=mf.gini, examples=5)


def test_such_a_case_fails_with_the_report():
    with pytest.raises(AssertionError, match="broken: all_is_pure"):
        laws.as_tests(laws=[all_is_pure], gini=mf.gini)(all_is_pure)
