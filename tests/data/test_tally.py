"""A tally sums its rows exactly, and has the candidates of their table."""

import pickle
from datetime import date, datetime
from functools import reduce
from xml.etree import ElementTree

import attrs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import melon_fp as mf
from melon_fp import laws
from tests.strategies import jobs
from tests.trees import close

MELONS = mf.datasets.watermelon("2.0-alpha")


def fold(examples, *columns, **options):
    return reduce(mf.add_row, examples, mf.Tally(*columns, **options))


def assert_same_candidates(tally, table, recipe):
    for found, expected in zip(
        mf.candidates(tally, recipe), mf.candidates(table, recipe), strict=True
    ):
        one, other = attrs.astuple(found), attrs.astuple(expected)
        assert one[:3] == other[:3]
        assert list(map(float, one[3:])) == close(list(map(float, other[3:])))


def test_it_counts_classes_by_value_with_the_gaps_last():
    tally = fold(MELONS)
    assert (tally.weight, tally.total, tally.schema) == (17, {"是": 8, "否": 9}, MELONS.schema)
    assert list(tally["色泽"].items()) == [
        ("乌黑", {"是": 4, "否": 2}),
        ("青绿", {"是": 2, "否": 2}),
        ("浅白", {"是": 0, "否": 4}),
        (None, {"是": 2, "否": 1}),
    ]
    assert tally[0] == tally["色泽"]
    assert round(mf.candidates(tally, mf.ID3())[0].gain, 3) == 0.252


def test_floats_are_amounts_unless_told_otherwise():
    examples = [((2,), 1.5, 2), ((np.nan,), 3.0), ((1,), -1.0)]
    assert fold(examples).total == {"weight": 4, "sum": 5, "squares": 14.5}
    assert list(fold(examples)[0]) == [1, 2, None]
    assert fold(examples, task="classification").total == {1.5: 2, 3.0: 1, -1.0: 1}
    assert fold([((1,), 2), ((1,), 0.5)], task="regression").total["sum"] == 2.5


def test_it_is_a_value_that_shares_with_the_one_before():
    before = fold(MELONS[:16])
    after = mf.add_row(before, list(MELONS)[-1])
    assert before == fold(MELONS[:16]) != after
    assert len({after, fold(MELONS[::-1]), fold(zip(MELONS.rows, MELONS.labels, strict=True))}) == 1
    assert sum(after._sums[key] is not before._sums.get(key) for key in after._sums) == 7
    copy = pickle.loads(pickle.dumps(after))
    assert (copy, copy.schema) == (after, MELONS.schema)
    with pytest.raises(attrs.exceptions.FrozenInstanceError):
        after._sums = None


def test_a_tables_rows_bring_their_weight_unless_given_another():
    table = mf.table([("a",), ("b",)], [0.0, 1.0], weights=[3, 0.5])
    examples = pickle.loads(pickle.dumps([(row, label) for row, label in table]))
    assert fold(examples).total == {0.0: 3, 1.0: 0.5}
    assert fold((row, str(label), 2) for row, label in table).total == {"0.0": 2, "1.0": 2}
    assert fold([(("a",), "x", 0)]) == mf.Tally()


def test_a_criterion_of_ones_own_reads_a_tally():
    recipe = mf.ID3(criterion=lambda weights: 1 - max(weights) / sum(weights))
    assert_same_candidates(fold(MELONS), MELONS, recipe)


@pytest.mark.parametrize("size", [1e-200, 1.7e308])
def test_amounts_whose_variance_no_float_holds_still_have_their_winner(size):
    examples = [((1, 1), size), ((2, 1), size), ((2, 2), -size), ((2, 2), -size)]
    assert [each.tied for each in mf.candidates(fold(examples), mf.CART())] == [False, True]


def test_rows_may_go_by_name():
    tally = fold([({"a": 1, "b": "u"}, True), ({"b": "v", "a": 2}, False), ((3, "u"), True)])
    assert tally["b"] == {"u": {True: 2, False: 0}, "v": {True: 0, False: 1}}


@given(jobs(), st.sampled_from([0, 0, 1, 2]), st.booleans())
def test_plain_examples_have_the_candidates_of_their_table(job, min_cases, release8):
    sample, recipe = job
    recipe = mf.J48(min_cases=min_cases) if release8 else attrs.evolve(recipe, min_cases=min_cases)
    weights = sample.weights or [1] * len(sample.rows)
    examples = zip(sample.rows, sample.labels, weights, strict=True)
    assert_same_candidates(fold(examples, sample.columns, task=sample.task), sample.table(), recipe)


@pytest.mark.parametrize("task", ["classification", "regression"])
@pytest.mark.parametrize(
    "recipe",
    [
        mf.CART(min_samples_leaf=0.2),
        mf.C45(min_samples_leaf=25),
        mf.J48(),
        mf.CART(monotone=mf.Monotone(up=["size"], down=["x"])),
    ],
    ids=repr,
)
def test_every_kind_of_column_reaches_the_search(task, recipe):
    random, size = np.random.default_rng(0), 200
    codes, noise = random.integers(0, 12, (5, size)), random.normal(size=size)
    rows = [
        (None if a == 3 else x, "SML"[b % 3], int(c), date(2020, 1, 1 + d), f"k{e}", None)
        for a, b, c, d, e, x in zip(*codes.tolist(), noise.tolist(), strict=True)
    ]
    amounts = noise + codes[1] % 3 + codes[2] % 2 + random.normal(size=size)
    table = mf.table(
        rows,
        amounts + 1e6 if task == "regression" else amounts > 1,
        task=task,
        columns=["x", "size", "code", "day", "word", "blank"],
        ordinal={"size": ["L", "M", "S"]},
        categorical=["code"],
        weights=random.uniform(0.1, 0.6, size),
    )
    if recipe.monotone and task == "classification":
        recipe = attrs.evolve(recipe, monotone=attrs.evolve(recipe.monotone, positive=True))
    assert_same_candidates(fold(table[:90]) + fold(table[90:]), table, recipe)


@pytest.mark.parametrize(
    ("slip", "message"),
    [
        (lambda: fold([((1,), "a"), ((1, 2), "a")]), "1 values and others 2"),
        (lambda: fold([((1,), "a")]) + fold([((1, 2), "a")]), "1 values and others 2"),
        (lambda: fold([((1,), "a"), (("1",), "a")]), "both numbers and text"),
        (lambda: fold([((1,), "a")]) + fold([((True,), "a")]), "both numbers and bools"),
        (lambda: fold([((datetime(2020, 1, 1),), "a"), ((1,), "a")]), "both dates and numbers"),
        (lambda: fold([((1,), 2), ((1,), 2.5)]), 'task="regression"'),
        (lambda: fold([((1,), 1), ((1,), True)]), "labels are both"),
        (lambda: fold([((1,), "a")], task="regression"), "both amounts and classes"),
        (lambda: fold([((1,), None)]), "no label"),
        (lambda: fold([((1,), np.inf)]), "label inf"),
        (lambda: fold([((1,), 10**400)], task="regression"), "label inf"),
        (lambda: fold([((1,), ["a"])]), "not hashable"),
        (lambda: fold([(([1],), "a")]), "no number, text or date"),
        (lambda: fold([((1,), "a", -1)]), "weight -1"),
        (lambda: fold([((1,), "a", "2")]), "weight '2'"),
        (lambda: fold([("green", "a")]), "not a row"),
        (lambda: fold(MELONS.rows), "An example is"),
        (lambda: fold([({"a": 1}, "y"), ({"b": 1}, "y")]), "no column 'a'"),
        (lambda: fold([({"a": 1}, "y"), ({"a": 1, "b": 1}, "y")]), "column 'b'"),
        (lambda: fold([(("M",), "y")], [mf.Column("size", "ordinal", ("S",))]), "its levels"),
        (lambda: fold(MELONS) + fold(MELONS.select(MELONS.columns[::-1])), "in one order"),
        (lambda: fold(MELONS)["色"], "no column"),
        (lambda: fold(MELONS)[6], "no column"),
        (lambda: reduce(mf.add_row, MELONS), "Expected a Tally"),
        (lambda: mf.Tally(MELONS), "reduce"),
        (lambda: mf.Tally(task="ranking"), "task"),
        (lambda: mf.candidates(mf.Tally(), mf.ID3()), "weighs 0"),
        (lambda: mf.candidates(fold(MELONS), mf.ID3), "its class"),
        (lambda: mf.candidates(fold(MELONS), mf.CART(max_features=2)), "max_features"),
        (lambda: mf.candidates(fold(MELONS), mf.Oblique()), "max_terms"),
        (lambda: mf.candidates(fold([((1,), 0.5)]), mf.CART(criterion="poisson")), "poisson"),
        (lambda: mf.candidates(fold(((i,), i * 7) for i in range(60)), mf.CART()), "or classes"),
        (lambda: mf.candidates(fold(((i,), i % 2.0) for i in range(9)), mf.CART()), "or classes"),
    ],
)
def test_a_slip_is_named(slip, message):
    with pytest.raises(mf.MelonError, match=message):
        slip()


def test_a_notebook_shows_a_table_in_which_text_stays_text():
    html = fold([(("<b>",), "a&b"), ((None,), "c", 2)], ["<i>"])._repr_html_()
    lines = [["".join(c.itertext()) for c in tr] for tr in ElementTree.fromstring(html).iter("tr")]
    assert lines == [
        ["column", "value", "a&b", "c"],
        ["all rows", "", "1", "2"],
        ["<i>", "<b>", "1", "0"],
        ["", "missing", "0", "2"],
    ]
    assert fold(((i,), "a") for i in range(100))._repr_html_().count("<tr>") == 13


@pytest.mark.parametrize(
    ("law", "wrong"),
    [
        (laws.tallies_are_a_commutative_monoid, lambda a, b: a + b + b),
        (laws.folds_concatenate, lambda t, example: mf.add_row(t + t, example)),
        (laws.splitting_a_tally_conserves_weight, lambda t, e: mf.add_row(t, (*e, 1))),
    ],
)
def test_the_laws_bite(law, wrong):
    assert laws.check(laws=[law], shrink=False, **{law.parts[0]: wrong})[0].status == "broken"
