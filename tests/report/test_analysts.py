"""What a credit or clinical analyst reads must not mislead."""

import re

import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier

import melon_fp as mf
from melon_fp.report.thresholds import number_between
from melon_fp.sklearn import from_sklearn
from tests.drawing.pictures import cards, texts


def loans(bad="bad", good="good", n_bad=10, **options):
    labels = [good] * (100 - n_bad) + [bad] * n_bad
    return mf.table([(1,)] * 50 + [(2,)] * 50, labels, columns=["debt"], **options)


PLAIN = mf.grow(loans(), mf.CART())
WEIGHTED = mf.grow(loans(), mf.CART(class_weight={"bad": 19}))
COSTLY = mf.relabel(PLAIN, costs={("bad", "good"): 19})
GRADES = mf.grow(mf.table([(1,)] * 5 + [(2,)] * 5, list("aaabcbbbcc")), mf.CART())


def readings(tree, **options):
    rules, why = mf.to_rules(tree, **options), mf.explain(tree, (2,), **options)
    drawn = " | ".join(texts(mf.to_svg(tree, **options)))
    return mf.to_text(tree, **options), str(rules), str(why), drawn, mf.to_dot(tree, **options)


@pytest.mark.parametrize(
    ("language", "weighted", "observed"),
    [("en", "class-weighted", "observed rate 20%"), ("zh", "类别加权", "实际比例 20%")],
)
def test_a_class_weighted_probability_is_labelled(language, weighted, observed):
    text, rules, why, svg, dot = readings(WEIGHTED, language=language)
    assert observed in why
    assert all(re.search(weighted + r"\D*82\.6%", each) for each in (why, svg, dot))
    assert all("20% bad" in each for each in (text, svg, dot))
    assert "82.6" not in text + rules


def test_a_shared_row_blends_the_observed_rates():
    low, high = WEIGHTED.shares
    assert f"observed rate {100 * (0 * low + 0.2 * high):.3g}%" in str(mf.explain(WEIGHTED, [None]))


def test_a_pruning_trace_says_when_its_accuracy_is_weighted():
    plain, weighted = (repr(mf.post_pruning_trace(tree, loans())) for tree in (PLAIN, WEIGHTED))
    assert weighted.endswith("Accuracy is weighted by class weights.")
    assert "weighted" not in plain


def test_edges_and_hidden_branches_count_rows_before_class_weights():
    widths = re.findall(r'<path .*? stroke-width="(.*?)"', mf.to_svg(WEIGHTED))
    assert widths == ["4.3", "4.3"]
    table = mf.table([(f"c{i}",) for i in range(30)] * 2, ["a", "b"] * 30)
    wide = mf.grow(table, mf.ID3(class_weight={"a": 7, "b": 7}))
    assert "20 rows" in texts(mf.to_svg(wide, max_nodes=25))


@pytest.mark.parametrize(
    ("tree", "reason", "chinese"),
    [
        (COSTLY, "costs", "误分类代价"),
        (WEIGHTED, "class weights", "类别权重"),
        (mf.relabel(PLAIN, positive="bad", cutoff=0.15), "the cut-off of 15%", "概率阈值 15%"),
    ],
)
def test_a_label_against_the_counts_says_what_chose_it(tree, reason, chinese):
    low, high = mf.to_rules(tree)
    assert str(high) == (
        "If debt > 1.5, then bad "
        f"(support 50%, rate of bad 20% against 10% overall, chosen by {reason})."
    )
    assert ("confidence 100%" in str(low), high.confidence) == (True, 0.2)
    assert all(reason in each.replace("\\n", " ") for each in readings(tree))
    assert all(chinese in each.replace("\\n", "") for each in readings(tree, language="zh"))


def test_among_many_classes_an_overruling_label_gives_its_own_rate():
    rule = mf.to_rules(mf.relabel(GRADES, costs={("c", "a"): 9, ("c", "b"): 9}))[0]
    assert str(rule).endswith(
        "c (support 50%, rate of c 20% against 30% overall, chosen by costs)."
    )


@pytest.mark.parametrize("task", ["classification", "regression"])
@pytest.mark.parametrize("weight", [0.01, 1 / 3, 1e-12])
def test_weights_are_not_called_rows(task, weight):
    tree = mf.grow(loans(1, 0, weights=[weight] * 100, task=task), mf.CART())
    text, _, _, svg, dot = readings(tree)
    assert text.startswith("all rows, by weight")
    assert all("weight " in each and " row" not in each for each in (svg, dot, tree._repr_svg_()))
    assert "个样本" not in "".join(readings(tree, language="zh"))


def test_labels_that_are_numbers_stand_apart_from_their_figures():
    text, rules, why, svg, dot = readings(mf.grow(loans(1, 0), mf.CART()), positive=1)
    assert text.splitlines()[-1].endswith("→ 0  (0: 40, 1: 10)  rate of 1: 20%")
    assert all("rate of 1: 20%" in each for each in (rules, svg, dot))
    assert why == "0 (probability of 1: 20% against 10% overall), because debt > 1.5."
    assert "0: 40, 1: 10" in dot


@pytest.mark.parametrize("n_bad", [10, 24, 26, 45])
def test_rates_do_not_vanish_as_a_class_gets_commoner(n_bad):
    _, rules, _, svg, dot = readings(mf.grow(loans(n_bad=n_bad), mf.CART()))
    assert f"rate of bad {2 * n_bad}% against {n_bad}% overall" in rules
    assert all(f"{2 * n_bad}% bad" in each for each in (svg, dot))


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize(("tree", "positive", "rate"), [(PLAIN, "good", 80), (GRADES, "c", 40)])
def test_positive_names_the_class_whose_rate_is_given(tree, positive, rate, language):
    for each in readings(tree, positive=positive, language=language):
        assert re.search(f"{rate}% {positive}|{positive}(”占|”的概率)? {rate}%", each)


@pytest.mark.parametrize(
    "read",
    [mf.to_text, mf.to_rules, mf.to_svg, mf.to_dot, lambda t, **o: mf.explain(t, {"debt": 1}, **o)],
)
def test_a_positive_that_is_no_class_is_refused(read):
    for tree in PLAIN, mf.Leaf("good"), mf.grow(loans(1.5, 0.5, task="regression"), mf.CART()):
        with pytest.raises(mf.OptionError, match="positive must be"):
            read(tree, positive="Bad")


@pytest.mark.parametrize("draw", [mf.to_svg, mf.to_dot])
@pytest.mark.parametrize("labels", ["aaaabaabbb", "aaabcbbbcc"])
def test_a_picture_does_not_depend_on_the_order_of_the_rows(draw, labels):
    rows = [(1,)] * 5 + [(2,)] * 5
    one, other = (mf.table(rows[::step], list(labels[::step])) for step in (1, -1))
    assert one.schema.classes != other.schema.classes
    assert draw(mf.grow(one, mf.CART())) == draw(mf.grow(other, mf.CART()))


@pytest.mark.parametrize("positive", "abc")
def test_the_positive_class_is_orange(positive):
    svg = mf.to_svg(mf.Split("x", [*zip("abc")], [*map(mf.Leaf, "abc")]), positive=positive)
    outlines = [card.find("{*}rect[@rx='11']").get("stroke") for card in cards(svg)[1:]]
    assert outlines.index("#e69f00") == "abc".index(positive)


def column(values, labels):
    return mf.table([(value,) for value in values], list(labels))


def test_a_recounted_threshold_is_short_and_holds_for_old_rows_and_new():
    tree = mf.grow(column([6.3, 6.6], "ab"), mf.CART())
    assert tree.threshold == 6.449999999999999
    assert "x0 ≤ 6.45 " in mf.to_text(mf.recount(tree, column([6.0, 7.0], "ab")))
    assert "x0 ≤ 6.449 " in mf.to_text(mf.recount(tree, column([6.0, 6.45], "ab")))
    close = mf.grow(column([6.44991, 6.44993], "ab"), mf.CART())
    assert "x0 ≤ 6.44992 " in mf.to_text(mf.recount(close, column([6.0, 7.0], "ab")))


def test_a_typed_threshold_prints_as_typed_after_a_recount():
    policy = mf.ThresholdSplit("x0", 12345.67, (mf.Leaf("a"), mf.Leaf("b")))
    assert "x0 ≤ 12345.67 " in mf.to_text(mf.recount(policy, column([0.0, 1e5], "ab")))


@pytest.mark.parametrize("decimals", [1, 12])
def test_printed_thresholds_of_a_converted_tree_send_each_row_the_trees_way(decimals):
    random = np.random.default_rng(0)
    cells, labels = random.normal(6, 1, (300, 2)).round(decimals), random.integers(0, 2, 300)
    fitted = DecisionTreeClassifier(random_state=0).fit(cells, labels)
    rules = mf.to_rules(mf.recount(from_sklearn(fitted), mf.table(cells, labels.tolist())))
    assert max(map(len, re.findall(r"[\d.]+", str(rules)))) <= 8
    names, fired = {"x0": cells[:, 0], "x1": cells[:, 1]}, np.full(300, -1)
    for rule in rules:
        premise, holds = str(rule).partition(", then")[0], np.ones(300, bool)
        for low, name in re.findall(r"([\d.]+) < (x\d)", premise):
            holds &= names[name] > float(low)
        for name, sign, limit in re.findall(r"(x\d) ([≤>]) ([\d.]+)", premise):
            holds &= (names[name] <= float(limit)) == (sign == "≤")
        assert (fired[holds] == -1).all()
        fired[holds] = rule.label
    assert fired.tolist() == fitted.predict(cells).tolist()


def test_a_converted_threshold_prints_to_the_precision_that_it_was_learnt_in():
    close = [6.45000001, 6.4500003]
    tree = from_sklearn(DecisionTreeClassifier().fit([[6.4], [6.5]], ["a", "b"]))
    assert "x0 ≤ 6.45 " in mf.to_text(tree)
    assert "x0 ≤ 6.45 " not in mf.to_text(mf.recount(tree, column(close, "ab")))


@pytest.mark.parametrize("threshold", [6.449999999999999, -0.30000000000000004, 1e300 / 3, 5e-324])
def test_a_threshold_right_beside_a_value_is_printed_on_its_free_side(threshold):
    for low, high in (-np.inf, np.nextafter(threshold, np.inf)), (threshold, np.inf):
        text = number_between(threshold, float(low), float(high))
        assert low <= float(text) < high
        assert len(text) <= 10
