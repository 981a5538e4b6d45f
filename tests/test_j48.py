"""Release 8's growth rules: one at a time, against a plain learner, and against Weka's trees."""

import json
import math
import random
from collections import Counter

import numpy as np
import pytest

import melon_fp as mf
from melon_fp import tiers
from tests.trees import assert_alike, nodes, outline, splits


def numbers(labels, **options):
    return mf.table([(float(x),) for x in range(len(labels))], list(labels), **options)


def noisy(seed, n_rows=60, gaps=0.1):
    """Return rows of two numbers and two categories, labels that partly follow, and weights."""
    rng = random.Random(seed)
    rows = [
        (rng.randrange(8), rng.randrange(400) / 4, rng.choice("abcde"), rng.choice("xy"))
        for _ in range(n_rows)
    ]
    labels = [
        rng.choice("PQR") if rng.random() < 0.3 else "PQR"[(a > 3) + (b > 60 or c in "ab")]
        for a, b, c, _ in rows
    ]
    rows = [tuple(None if rng.random() < gaps else cell for cell in row) for row in rows]
    return rows, labels, [rng.choice([1, 1, 2, 3]) if seed % 2 else 1 for _ in rows]


def bits(weights):
    weights = [w for w in weights if w > 1e-12]
    return sum(w * math.log2(sum(weights) / w) for w in weights)


def tally(cases):
    counts = Counter()
    for _, label, weight in cases:
        counts[label] += weight
    return counts


def mass(cases):
    return sum(weight for _, _, weight in cases)


def plain_test(cases, table, at):
    """Return a column's gain, gain ratio, threshold and parts, or None."""
    known = [case for case in cases if case[0][at] is not None]
    threshold, total = None, mass(cases)

    def gain_of(parts):
        return (bits(tally(known).values()) - sum(bits(tally(p).values()) for p in parts)) / total

    if categories := table.schema.columns[at].categories:
        parts = [[case for case in known if case[0][at] == value] for value in categories]
        if sum(mass(part) >= 2 - 1e-9 for part in parts) < 2:
            return None
        gain = gain_of(parts)
    else:
        least = max(2, min(25, 0.1 * mass(known) / len(table.schema.classes))) - 1e-9
        cuts = [
            [[c for c in known if (c[0][at] > value) == side] for side in (False, True)]
            for value in sorted({case[0][at] for case in known})
        ]
        if not (cuts := [parts for parts in cuts if min(map(mass, parts)) >= least]):
            return None
        parts = max(cuts, key=lambda parts: round(gain_of(parts), 11))
        if (gain := gain_of(parts) - math.log2(len(cuts)) / total) <= 1e-12:
            return None
        middle = (max(c[0][at] for c in parts[0]) + min(c[0][at] for c in parts[1])) / 2
        threshold = max(row[at] for row in table.rows if row[at] is not None and row[at] <= middle)
    spread = bits([*map(mass, parts), total - mass(known)]) / total
    return gain, gain / spread, threshold, parts


def plain_j48(cases, table):
    """Return the training errors, and each node's feature, threshold and weight in preorder."""
    errors = mass(cases) - max(tally(cases).values(), default=0)
    leaf = errors, [(None, None, pytest.approx(mass(cases)))]
    tests = {at: test for at in range(4) if cases and (test := plain_test(cases, table, at))}
    mean = sum(test[0] for test in tests.values()) / max(len(tests), 1)
    fit = [at for at, test in tests.items() if test[0] >= mean - 1e-3 and test[0] > 1e-12]
    if not fit:
        return leaf
    at = max(fit, key=lambda at: round(tests[at][1], 11))
    *_, threshold, parts = tests[at]
    gaps, known = [case for case in cases if case[0][at] is None], sum(map(mass, parts))
    below = [
        plain_j48(part + [(row, y, w * mass(part) / known) for row, y, w in gaps if part], table)
        for part in parts
    ]
    if (left := sum(errors for errors, _ in below)) >= errors - 1e-3:
        return leaf
    own = (table.columns[at], threshold, pytest.approx(mass(cases)))
    return left, [own, *(record for _, records in below for record in records)]


@pytest.mark.parametrize(("seed", "n_rows"), [*((seed, 60) for seed in range(12)), (13, 450)])
def test_it_grows_as_the_plain_learner_does(seed, n_rows):
    rows, labels, weights = noisy(seed, n_rows, gaps=0.1 * (seed % 3))
    table = mf.table(rows, labels, weights=weights)
    grown = [
        (getattr(node, "feature", None), getattr(node, "threshold", None), node.weight)
        for node in nodes(mf.grow(table, mf.J48()))
    ]
    assert grown == plain_j48(list(zip(rows, labels, weights, strict=True)), table)[1]


def test_weight_k_is_k_cases_and_tiny_weights_still_grow_a_tree():
    rows, labels, weights = noisy(1)
    table = mf.table(rows, labels, weights=weights)
    copies = mf.table(rows, labels).take([i for i, k in enumerate(weights) for _ in range(k)])
    assert_alike(mf.grow(table, mf.J48()), mf.grow(copies, mf.J48()))
    tiny = mf.grow(mf.table(rows, labels, weights=[1 / 60] * 60), mf.J48())
    assert tiny.children
    assert outline(tiny) == outline(mf.grow(mf.table(rows, labels), mf.J48()))


@pytest.mark.parametrize("branching", ["multiway", "binary"])
def test_two_branches_need_two_cases(branching):
    recipe = mf.J48(branching=branching)
    assert not mf.grow(mf.table([(c,) for c in "aaaab"], list("PPPPQ")), recipe).children
    assert mf.grow(mf.table([(c,) for c in "aaabbc"], list("PPPQQQ")), recipe).children


@pytest.mark.parametrize(("n_rows", "side"), [(20, 2), (200, 10), (600, 25)])
def test_the_least_side_of_a_threshold_grows_with_the_node(n_rows, side):
    table = numbers("P" + "Q" * (n_rows - 1))
    assert mf.grow(table, mf.ID3(min_cases=2)).children[0].weight == side


def test_a_threshold_pays_for_the_cuts_it_was_chosen_from():
    (record,) = mf.candidates(numbers("PPPPQQQQ"), mf.J48())
    assert record.gain == pytest.approx(1 - math.log2(5) / 8)


def test_gaps_are_a_branch_of_the_split_information():
    table = mf.table([(c,) for c in ("a", "a", "b", "b", None, None)], list("PPQQPQ"))
    (record,) = mf.candidates(table, mf.J48())
    assert (record.gain, record.intrinsic_value) == pytest.approx((2 / 3, math.log2(3)))


def test_no_gain_means_no_split():
    xor = mf.table([("a", "a"), ("a", "b"), ("b", "a"), ("b", "b")] * 5, list("PQQP") * 5)
    assert not mf.grow(xor, mf.J48(collapse=False)).children


def test_a_column_of_many_categories_does_not_raise_the_mean_gain():
    rows = [(f"id{i // 2}", "ab"[i > 8]) for i in range(20)]
    table = mf.table(rows, list("P" * 10 + "Q" * 10))
    assert [mf.grow(table, recipe).feature for recipe in (mf.C45(), mf.J48())] == ["x0", "x1"]


def test_collapsing_removes_a_split_that_saves_no_errors():
    table = mf.table([(c,) for c in "aaaabbbb"], list("PPPPPPPQ"))
    assert mf.grow(table, mf.J48(collapse=False)).children
    assert not mf.grow(table, mf.J48()).children


def test_a_threshold_moves_down_to_a_value_from_anywhere_in_the_table():
    rows = [("a", 0.1), ("a", 0.7)] * 3 + [("b", 0.4), ("b", 0.5), ("b", 0.05), ("b", 0.9)] * 2
    tree = mf.grow(mf.table(rows, list("PQ" * 3 + "R" * 8)), mf.J48())
    assert [(node.threshold, node.between) for node in splits(tree)[1:]] == [(0.4, (0.4, 0.5))]
    assert "x1 ≤ 0.4" in mf.to_text(tree)


def test_regression_keeps_the_two_case_minimum():
    tree = mf.grow(numbers([9.0, 1.0, 2.0, 3.0, 4.0, 5.0], task="regression"), mf.J48())
    assert min(leaf.weight for leaf in mf.leaves(tree)) == 2


@pytest.mark.parametrize("bad", [{"min_cases": -1}, {"collapse": "yes"}, {"thresholds": "low"}])
def test_bad_fields_are_named(bad):
    with pytest.raises(mf.OptionError, match=next(iter(bad))):
        mf.J48(**bad)


@pytest.mark.parametrize(
    ("name", "unpruned", "pruned", "root"),
    [
        ("weather-numeric", (5, 8), (5, 8), ("outlook", None)),
        ("iris", (5, 9), (5, 9), ("petalwidth", 0.6)),
        ("labor", (13, 22), (3, 5), ("wage-increase-first-year", 2.5)),
        ("vote", (19, 37), (6, 11), ("physician-fee-freeze", None)),
        ("hypothyroid", (20, 36), (15, 29), ("TSH", 6)),
    ],
)
def test_wekas_trees(data_folder, name, unpruned, pruned, root):
    index = json.loads((data_folder / "uci/index.json").read_text("utf-8"))
    about = index.get(name, {"target": "play", "categorical": ["outlook", "windy"]})
    path = data_folder / f"uci/{name}.csv"
    table = mf.read_csv(path, about["target"], categorical=about["categorical"])
    grown = mf.grow(table, mf.J48())
    for tree, size in ((grown, unpruned), (mf.prune_pessimistic(grown, table), pruned)):
        assert (len(mf.leaves(tree)), len(list(nodes(tree)))) == size
        assert (tree.feature, getattr(tree, "threshold", None)) == root


@pytest.mark.parametrize("tier", ["plain", "compiled"])
def test_a_part_of_a_table_that_was_already_ranked(tier):
    rows = np.random.default_rng(0).normal(size=(400, 2))
    table = mf.table(rows, rows[:, 0] > 0)
    before = mf.grow(table.take(range(30)), mf.J48())
    mf.grow(table, mf.CART(max_depth=1))
    with tiers.forced(tier):
        assert mf.grow(table.take(range(30)), mf.J48()) == before
