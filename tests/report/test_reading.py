"""Text, rules and explanations say what the tree does."""

import pickle
import re
from datetime import date, datetime, timedelta
from functools import partial
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import melon_fp as mf
from melon_fp import strategies as public
from melon_fp.report.questions import answers_of, conditions_of, question_of
from tests.report.specimens import chain, grown, specimens
from tests.strategies import jobs, queries, samples
from tests.trees import nodes, splits

SPECIMENS = specimens()
LEVELS = list("qwertyuiop")
START = datetime(2024, 2, 28, 23, 59, 58)


@pytest.mark.parametrize(
    ("name", "sentence"),
    [
        ("linear", "If -0.8·密度 - 0.044·含糖率 > -0.313, then 否."),
        ("known number", "If x is missing, then b"),
        ("known number", "If x is known, then a"),
        ("known category", "If x is known, then a"),
        ("learnt gap", "If x > 2.5 (or missing), then b"),
        ("ordinal", "If x ≤ M, then a"),
        ("ordinal both ways", "If x is S, then c"),
        ("ordinal both ways", "If x is M, then c."),
        ("date", "If 2024-01-02 < x ≤ 2024-01-06, then b"),
        ("time", "If x ≤ 2024-01-01 09:02, then a"),
        ("regression", "If 1.5 < x ≤ 2.5, then 0.3333 (support 33.3%)."),
        ("enum", "If x is True, then RAW"),
        ("by hand", "If x is one of {q, r}, then 2."),
        ("leaf", "Always yes."),
    ],
)
def test_rules_read_as_sentences(name, sentence):
    assert sentence in str(mf.to_rules(SPECIMENS[name][0], language="en"))


@pytest.mark.parametrize("name", SPECIMENS)
def test_every_kind_of_tree_reads_in_both_languages(name):
    tree, rows = SPECIMENS[name]
    rules = pickle.loads(pickle.dumps(mf.to_rules(tree, language="zh")))
    assert hash(rules) == hash(mf.to_rules(tree))
    chinese = [str(rules), mf.to_text(tree, language="zh")]
    assert len(chinese[1].splitlines()) == len(list(nodes(tree)))
    for row in rows:
        explanation = mf.explain(tree, row, language="zh")
        chinese.append(str(explanation))
        fired = [rule.label for rule in rules if rule.matches(row)]
        assert fired == [stop.label for stop in explanation.stops] == [mf.predict(tree, row)]
    assert not re.search(r"\b(is|or|and|in|rows?|missing|known)\b", "\n".join(chinese))
    assert sum(mf.importances(tree).values()) == pytest.approx(0 if name == "leaf" else 1)


@given(jobs(samples(task=None)), st.data())
def test_one_rule_fires_and_agrees_with_predict(job, data):
    sample, recipe = job
    tree = mf.grow(sample.table(), recipe)
    rules = mf.to_rules(tree)
    assert [rule.label for rule in rules] == [leaf.label for leaf in mf.leaves(tree)]
    assert sum(rule.support for rule in rules) == pytest.approx(1) or recipe.class_weight
    for rule in rules:
        assert len({c.feature for c in rule.conditions}) == len(rule.conditions)
    complete = public.rows(sample, gaps=False, unseen=False)
    for row in data.draw(st.lists(complete, min_size=5, max_size=10)):
        assert [rule.label for rule in rules if rule.matches(row)] == [mf.predict(tree, row)]
    for row in data.draw(queries(sample)):
        fired = [rule.label for rule in rules if rule.matches(row)]
        assert fired in ([], [mf.predict(tree, row)])


@given(jobs(samples(task=None)), st.data())
def test_the_stops_blend_to_the_prediction(job, data):
    sample, recipe = job
    tree = mf.grow(sample.table(), recipe)
    for row in data.draw(queries(sample)):
        explanation = mf.explain(tree, row, language="en")
        ends = [(stop.share, mf.subtree_at(tree, stop.path)) for stop in explanation.stops]
        assert sum(share for share, _ in ends) == pytest.approx(1)
        if sample.task == "regression":
            assert sum(s * node.label for s, node in ends) == pytest.approx(explanation.label)
        for label, chance in explanation.distribution.items():
            assert sum(s * node.distribution[label] for s, node in ends) == pytest.approx(chance)
        ways = {stop.path[: n + 1] for stop in explanation.stops for n in range(len(stop.path))}
        assert [step.path for step in explanation.steps] == sorted(ways)
        assert str(explanation).endswith(".")


@given(public.trees(samples(task=None)))
def test_text_from_arrays_names_the_branches_as_the_nodes_do(tree):
    lines = mf.to_text(tree, language="en").splitlines()
    printed = [line.lstrip("│├└─ ").split("  ")[0] for line in lines[1:]]
    assert sorted(printed) == sorted(
        t for split in splits(tree) for t in conditions_of(question_of(split), "en")
    )


def crowded(base, steps):
    step = st.tuples(st.integers(0, 40), st.sampled_from(steps))
    return st.lists(step.map(lambda pair: base + pair[0] * pair[1]), min_size=2, max_size=12)


NEAR = st.floats(-1e17, 1e17).flatmap(lambda x: crowded(x, [x * 2**-52, x * 1e-6, 1e-5, 0.1]))
TICKS = [timedelta(microseconds=1), timedelta(seconds=1), timedelta(minutes=7), timedelta(hours=5)]
ORDERED = {
    "close numbers": (NEAR, float),
    "any numbers": (st.lists(st.floats(allow_nan=False), min_size=2, max_size=12), float),
    "levels": (st.lists(st.sampled_from(LEVELS), min_size=2), str),
    "dates": (st.lists(st.dates(), min_size=2), date.fromisoformat),
    "times": (crowded(START, TICKS) | crowded(datetime(1901, 1, 1), TICKS), datetime.fromisoformat),
}


@pytest.mark.parametrize("kind", ORDERED)
@given(data=st.data(), recipe=st.sampled_from([mf.CART(), mf.CART(thresholds="observed")]))
def test_printed_thresholds_send_training_rows_the_same_way(kind, data, recipe):
    strategy, parse = ORDERED[kind]
    values, key = data.draw(strategy), LEVELS.index if kind == "levels" else lambda value: value
    labels = ["ab"[i % 2] for i in range(len(values))]
    tree, _ = grown(values, labels, recipe, ordinal={"x": LEVELS} if kind == "levels" else None)
    for value in values:
        node, path = tree, []
        while node.children:
            path.append(
                int(
                    key(value)
                    > key(parse(answers_of(question_of(node), "en")[0].removeprefix("≤ ")))
                )
            )
            node = node.children[path[-1]]
        assert mf.explain(tree, (value,)).stops[0].path == tuple(path)


def test_an_explanation_shows_gaps_and_unseen_categories():
    tree = mf.grow(mf.datasets.watermelon("3.0", language="en"), mf.ID3())
    assert str(mf.explain(tree, {"texture": None, "density": 0.7, "touch": "furry"})) == (
        "yes (58.8%), because texture is missing, so the row is shared:\n"
        "- 52.9% as if texture is clear, where density > 0.3815: yes.\n"
        "- 29.4% as if texture is slightly blurry, where touch is furry, which was unseen in "
        "training, so the row stops at that split: no.\n"
        "- 17.6% as if texture is blurry: no."
    )
    [stop] = mf.explain(tree, (None, None, None, "odd", None, None, 0.1, 0.1)).stops
    assert (stop.path, stop.reason, stop.feature, stop.category) == ((), "unseen", "texture", "odd")
    assert str(mf.explain(SPECIMENS["learnt gap"][0], (None,))) == "b, because x is missing."


def test_rules_count_rows_as_observed():
    tree, _ = grown([1, 1, 1, 2], "abba", mf.CART(class_weight={"a": 10}))
    assert [(r.label, r.support, r.confidence) for r in mf.to_rules(tree)] == [
        ("a", 0.75, 1 / 3),
        ("a", 0.25, 1.0),
    ]


def test_a_tree_written_by_hand_shows_only_the_counts_it_was_given():
    melons = mf.datasets.watermelon("2.0", language="en")
    inner = mf.Split("touch", (("hard",), ("soft",)), (mf.Leaf("no"), mf.Leaf("yes")))
    tree = mf.Split("texture", (("clear",), ("slightly blurry", "blurry")), (mf.Leaf("yes"), inner))
    assert {(rule.support, rule.confidence) for rule in mf.to_rules(tree)} == {(None, None)}
    assert mf.to_text(inner) == "all rows\n├─ touch = hard  → no\n└─ touch = soft  → yes"
    assert " row" not in mf.to_svg(tree) + mf.to_dot(tree)
    with pytest.raises(mf.TreeError, match="recount"):
        mf.importances(tree)
    assert mf.to_rules(mf.recount(tree, melons))[0].support == 9 / 17

    with_empty = mf.ThresholdSplit("x", 0, (mf.Leaf("a", weight=0), mf.Leaf("b")))
    assert mf.to_rules(with_empty)[1].support is None
    weighed = mf.ThresholdSplit("x", 0, (mf.Leaf("a", weight=3), mf.Leaf("b")))
    assert [rule.support for rule in mf.to_rules(weighed)] == [0.75, 0.25]
    grafted = mf.replace_at(mf.grow(melons, mf.ID3(max_depth=1)), ["clear"], mf.Leaf("no"))
    for same in grafted, mf.from_json(mf.to_json(grafted)):
        assert [rule.support for rule in mf.to_rules(same)] == [None, 5 / 17, 3 / 17]


def test_long_groups_are_given_by_their_shorter_side():
    tree, _ = grown([f"k{i}" for i in range(300)], ["ab"[i in (7, 200)] for i in range(300)])
    assert str(mf.to_rules(tree)[0]).startswith("If x is none of {k7, k200}, then a")
    assert str(mf.to_rules(tree, language="zh")[0]).startswith("若x不为“k7”、“k200”之一，则")
    assert len(mf.to_rules(tree)[0].conditions[0].categories) == 298
    assert "x not in {k7, k200}" in mf.to_text(tree)
    assert "the other 298" in mf.to_svg(tree)
    twice = mf.replace_at(tree, [0], tree)
    assert str(mf.explain(twice, ("k9",))) == "a, because x is k9."


def test_a_list_that_is_cut_says_how_long_it_is_and_a_rule_is_never_cut():
    tree, _ = grown(range(40), "ab" * 20, categorical=["x"])
    assert "x in {0, 2, 4, 6, 8, 10, … 14 more}" in mf.to_text(tree)
    assert "20 values: 1, 3," in mf.to_svg(tree)
    assert f"one of {{{', '.join(map(str, range(0, 40, 2)))}}}" in str(mf.to_rules(tree))


@pytest.mark.parametrize(
    ("bands", "middle", "last"),
    [
        (["(0, 18]", "(18, 65]", "(65, 99]"], "18 < x ≤ 65", "x > 65"),
        (["[0, 18)", "[18, 65)", "[65, 99)"], "18 ≤ x < 65", "x ≥ 65"),
    ],
)
def test_bands_are_compared_by_their_edges(bands, middle, last):
    tree, _ = grown(bands, "aba", ordinal={"x": bands})
    assert [str(rule.conditions[0]) for rule in mf.to_rules(tree)[1:]] == [middle, last]
    assert last in mf.to_text(tree)
    sheet = mf.worksheet(
        mf.table([(b,) for b in bands], [*"aba"], ordinal={"x0": bands}), mf.CART()
    )
    assert f"{last[2]} (a, b)" in sheet


@pytest.mark.parametrize(
    "levels",
    [
        ["[65, 99)", "[18, 65)", "[0, 18)"],
        ["[65, 99)", "[0, 18)", "[18, 65)"],
        ["(low, cheap)", "(fair, plain)", "(high, dear)"],
        [(1, 2), (2, 3), (3, 4)],
    ],
)
def test_levels_that_only_look_like_rising_bands_print_by_name(levels):
    tree, _ = grown(levels, "aab", ordinal={"x": levels})
    assert str(mf.to_rules(tree)[0].conditions[0]) == f"x ≤ {levels[1]}"
    assert f"x > {levels[1]}" in mf.to_text(tree)


def test_rules_give_the_rate_of_a_rare_class():
    tree, _ = grown([0] * 90 + [1] * 10, "n" * 89 + "y" + "nnnnyyyyyy")
    assert str(mf.to_rules(tree)).splitlines() == [
        "If x ≤ 0.5, then n (support 90%, confidence 98.9%, rate of y 1.11% against 7% overall).",
        "If x > 0.5, then y (support 10%, confidence 60%, rate of y 60% against 7% overall).",
    ]


def test_the_wording_is_english_unless_told():
    melons = mf.datasets.watermelon("3.0")
    explained = partial(mf.explain, mf.grow(melons, mf.ID3()), melons.rows[0])
    assert str(explained()) == "是, because 纹理 is 清晰 and 密度 > 0.3815."
    assert str(explained(language="zh")) == "判为“是”，因为纹理为“清晰”，且密度 > 0.3815。"


def test_a_notebook_shows_what_print_would():
    tree = mf.grow(mf.datasets.watermelon("3.0-alpha"), mf.ID3())
    rules = mf.to_rules(tree)
    for value in mf.to_text(tree), mf.to_dot(tree), rules, rules[0], mf.explain(tree, (0.5, 0.5)):
        shown = []
        # IPython takes the hook only from the class that has the `__repr__`, or one below it.
        vars(type(value))["_repr_pretty_"](value, SimpleNamespace(text=shown.append), False)
        assert shown == [str(value)]


def test_a_deep_chain_reads():
    rules = mf.to_rules(chain())
    assert len(rules) == 5001
    assert str(rules[-2]).startswith("If 4998.5 < x ≤ 4999.5, then b")
    assert mf.explain(chain(), {"x": 1e6}).stops[0].path == (1,) * 5000
    assert str(mf.explain(chain(), {"x": 1e6})).endswith("and x > 4999.5.")
    assert len(mf.explain(chain(), {"x": None}).stops) == 5001
    assert mf.importances(chain()) == {"x": 1.0}
    assert "… 4999 leaves" in mf.to_text(chain(), max_depth=2)


def test_text_stops_at_a_depth():
    tree = mf.grow(mf.datasets.watermelon("3.0"), mf.ID3())
    assert mf.to_text(tree, max_depth=0, language="zh") == "全部样本  … 5 个叶结点  (是 8, 否 9)"
    assert mf.to_text(tree, max_depth=2) == mf.to_text(tree)


def test_bad_options_are_refused():
    leaf = mf.Leaf("yes")
    for read in mf.to_text, mf.to_rules, lambda tree, **options: mf.explain(tree, {}, **options):
        with pytest.raises(mf.OptionError, match="'en' or 'zh'"):
            read(leaf, language="fr")
    with pytest.raises(mf.OptionError, match="max_depth"):
        mf.to_text(leaf, max_depth=-1)
