"""`laws.check` as a student or a teacher meets it."""

from pathlib import Path

import pytest

import melon_fp as mf
from examples import homework
from melon_fp import laws
from melon_fp.strategies import samples
from tests.processes import run_python


def test_a_teachers_law_gets_the_students_code():
    @laws.law(samples())
    def one_class_is_pure(case, gini):
        """One class has a Gini value of 0."""
        return gini(case.labels[:1]) == 0

    (result,) = laws.check(gini=len, laws=[], extra=[one_class_is_pure])
    assert (result.name, result.status, len(result.case.rows)) == ("one_class_is_pure", "broken", 1)
    with pytest.raises(AttributeError):
        result.status = "holds"
    with pytest.raises(mf.OptionError, match="Give gini="):
        laws.check(laws=[one_class_is_pure])


@pytest.mark.parametrize("error", [AssertionError, SystemExit])
def test_whatever_the_code_raises_is_a_crash(error):
    def gini(labels):
        raise error("oops")

    result, _ = laws.check(gini=gini, shrink=False)
    what, where = result.reason.splitlines()
    assert (result.status, what) == ("crashed", f"gini raised {error.__name__}: oops")
    line = gini.__code__.co_firstlineno + 1
    assert where == f'{__file__}, line {line}, in gini: raise error("oops")'


def test_a_failure_that_does_not_repeat_is_reported():
    answers = iter([5.0])
    assert laws.check(gini=lambda _: next(answers, 0), shrink=False)[0].status == "broken"


def test_the_seed_decides_the_tables_and_the_code_may_spoil_its_lists():
    def tried(seed):
        seen = []

        def gini(labels):
            seen.append(tuple(labels))
            labels.clear()
            return mf.gini(seen[-1])

        assert all(result.holds for result in laws.check(gini=gini, seed=seed, examples=8))
        return seen

    assert tried(1) == tried(1) != tried(2)


def test_it_can_keep_to_complete_categories():
    def grow(rows, labels):
        return homework.grow([[value + "" for value in row] for row in rows], labels)

    def statuses(**scope):
        results = laws.check(grow=grow, predict=homework.predict, examples=8, shrink=False, **scope)
        return [result.status for result in results]

    assert "crashed" in statuses()
    assert set(statuses(gaps=False, numbers=False)) == {"holds"}


def test_a_grower_may_return_the_librarys_nodes_without_a_schema():
    def grow(rows, labels):
        def bare(node, below):
            return mf.Split(node.feature, node.groups, below) if below else mf.Leaf(node.label)

        return mf.fold_tree(laws.ours.grow(rows, labels), bare)

    law = laws.a_full_tree_fits_consistent_rows
    results = laws.check(laws=[law], grow=grow, predict=mf.predict, examples=8, shrink=False)
    assert repr(results) == f"holds: {law.name}"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"entorpy": len}, "The parts are: entropy"),
        ({"gini": 0.5}, "must be a function"),
        ({"grow": len}, "needs predict="),
        ({"criterion": "luck"}, "criterion must be"),
        ({"examples": 0}, "examples must be"),
        ({"extra": [len]}, "is not a law"),
    ],
)
def test_bad_calls_are_explained(options, message):
    with pytest.raises(mf.OptionError, match=message):
        laws.check(**options)


def test_hypothesis_is_optional_and_leaves_no_trace(tmp_path):
    program = f"""
import os, sys
sys.path.insert(0, {str(Path(mf.__file__).parents[1])!r})
os.chdir({str(tmp_path)!r})
import melon_fp
assert "hypothesis" not in sys.modules
sys.modules["hypothesis"] = None
try:
    import melon_fp.laws
except ImportError as error:
    print(error)
del sys.modules["hypothesis"]
from melon_fp import laws
assert not laws.check(gini=lambda labels: 0, examples=10)[1].holds
"""
    (line,) = run_python("-c", program).splitlines()
    assert line.endswith('In a clone of melon_fp, run: pip install ".[laws]"')
    assert list(tmp_path.iterdir()) == []
