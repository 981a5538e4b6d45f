"""Pessimistic pruning, against the book's numbers and a plain recursive pruner."""

import math
import pickle
from statistics import NormalDist

import pytest

import melon_fp as mf
from melon_fp.pruning.raising import expected_errors
from melon_fp.tiers import forced
from tests.test_j48 import mass, noisy, tally
from tests.trees import assert_alike, nodes, outline, splits

Z = NormalDist().inv_cdf(0.75)


def added_errors(n, e):
    if e < 1:
        base = n * (1 - 0.25 ** (1 / n))
        return base + e * (added_errors(n, 1) - base)
    if e + 0.5 >= n:
        return max(n - e, 0)
    f = (e + 0.5) / n
    rate = (f + Z * Z / (2 * n) + Z * math.sqrt((f - f * f) / n + (Z / n / 2) ** 2)) / (
        1 + Z * Z / n
    )
    return rate * n - e


def as_leaf(cases):
    errors = mass(cases) - max(tally(cases).values(), default=0)
    return errors + added_errors(mass(cases), errors) if cases else 0


def deal(test, cases):
    """Return the cases of each branch of a split."""
    at = int(test.feature[1:])
    heavier = int(test.children[1].weight > test.children[0].weight * (1 + 1e-9))

    def branch(value):
        if isinstance(test, mf.ThresholdSplit):
            return int(value > test.threshold)
        listed = (i for i, group in enumerate(test.groups) if value in group)
        return next(listed, heavier if test.groups[1] else 0)

    known, gaps = ([c for c in cases if (c[0][at] is None) == gap] for gap in (False, True))
    parts = [[c for c in known if branch(c[0][at]) == i] for i in range(len(test.children))]
    learnt = 1 in test.shares or not known
    shares = test.shares if learnt else [mass(part) / mass(known) for part in parts]
    return [
        part + [(row, y, w * share) for row, y, w in gaps if share]
        for part, share in zip(parts, shares, strict=True)
    ]


# A plain tree is a pair of a split, of which only the test is read, and plain trees; or None.
def plain(tree):
    return (tree, [plain(child) for child in tree.children]) if tree.children else None


def estimate(tree, cases):
    return sum(map(estimate, tree[1], deal(tree[0], cases))) if tree else as_leaf(cases)


def plain_prune(tree, cases, raising):
    if not tree:
        return None
    parts = deal(tree[0], cases)
    below = [plain_prune(child, part, raising) for child, part in zip(tree[1], parts, strict=True)]
    largest = below[max(range(len(parts)), key=lambda i: (round(mass(parts[i]), 9), i))]
    kept, raised = estimate((tree[0], below), cases), estimate(largest, cases)
    if as_leaf(cases) <= min(kept, raised if raising else kept) + 0.1:
        return None
    if raising and raised <= kept + 0.1:
        return plain_prune(largest, cases, raising)
    return tree[0], below


def assert_is(tree, expected, cases):
    assert tree.weight == pytest.approx(mass(cases))
    if cases:
        assert tally(cases)[tree.label] == pytest.approx(max(tally(cases).values()))
    assert bool(tree.children) == bool(expected)
    if expected:
        test, below = expected
        assert tree.feature == test.feature
        assert getattr(tree, "threshold", None) == getattr(test, "threshold", None)
        for triple in zip(tree.children, below, deal(test, cases), strict=True):
            assert_is(*triple)


RECIPES = [
    mf.J48(),
    mf.ID3(max_depth=5),
    mf.CART(),
    mf.CART(missing="share", max_depth=6),
    mf.CART(class_weight={"P": 2.5, "Q": 0.5}),
    mf.CART(class_weight={"R": 0}),
]


@pytest.mark.parametrize("recipe", RECIPES, ids=repr)
@pytest.mark.parametrize("seed", range(6))
def test_it_prunes_as_the_plain_pruner_does(recipe, seed):
    rows, labels, weights = noisy(seed, 120, gaps=0.05 * (seed % 3))
    table, boosts = mf.table(rows, labels, weights=weights), recipe.class_weight or {}
    cases = [
        (row, y, w * boosts.get(y, 1)) for row, y, w in zip(rows, labels, weights, strict=True)
    ]
    cases, tree = [case for case in cases if case[2]], mf.grow(table, recipe)
    for raising in (False, True):
        pruned = mf.prune_pessimistic(tree, table, raising=raising)
        assert_is(pruned, plain_prune(plain(tree), cases, raising), cases)
    assert dict(pruned.counts) == pytest.approx(dict(tree.counts))
    assert pruned.impurity == pytest.approx(tree.impurity)
    assert mf.prune_pessimistic(pruned, table) is pruned

    # Neither the order of the categories nor the tree's packed form shows.
    backwards = mf.table(rows[::-1], labels[::-1], weights=weights[::-1])
    again = mf.prune_pessimistic(pickle.loads(pickle.dumps(tree)), backwards)
    assert_alike(again, pruned)
    assert mf.predict_many(pickle.loads(pickle.dumps(again)), rows) == mf.predict_many(pruned, rows)


@pytest.mark.parametrize(("cases", "rate"), [(6, 0.206), (9, 0.143), (1, 0.750)])
def test_the_limits_in_quinlans_example(cases, rate):
    assert expected_errors(cases, 0, 0.25, Z) / cases == pytest.approx(rate, abs=5e-4)


def test_a_raised_branch_is_recounted_and_takes_the_new_categories():
    rows = [("a",)] * 10 + [("b",)] * 8 + [("c",)]
    table = mf.table(rows, list("P" * 10 + "Q" * 8 + "P"))
    inner = mf.Split("x0", (("a",), ("b",)), (mf.Leaf("P"), mf.Leaf("Q")))
    tree = mf.recount(mf.Split("x0", (("a", "b"), ("c",)), (inner, mf.Leaf("P"))), table)
    pruned = mf.prune_pessimistic(tree, table)
    assert outline(pruned) == ("x0", {"a|c": "P", "b": "Q"})
    assert pruned.shares == pytest.approx((11 / 19, 8 / 19))
    assert pruned.children[1] is tree.children[0].children[1]
    assert mf.prune_pessimistic(tree, table, raising=False) is tree


def test_cutting_shares_every_subtree_that_it_leaves_alone():
    table = mf.table(*noisy(0, 200)[:2])
    tree = mf.grow(table, mf.CART())
    pending, shared = [(tree, mf.prune_pessimistic(tree, table, raising=False))], 0
    for old, new in pending:
        assert (old is new) == (outline(old) == outline(new))
        shared += old is new
        pending += zip(old.children, new.children, strict=False)
    assert 0 < shared < len(pending)


def test_a_lower_confidence_prunes_more():
    table = mf.table(*noisy(0, 200)[:2])
    tree = mf.grow(table, mf.CART())
    sizes = [len(splits(mf.prune_pessimistic(tree, table, confidence=c))) for c in (1e-4, 0.5)]
    assert sizes[0] < sizes[1]


def test_a_hand_written_linear_split_is_counted_and_judged():
    rows = [(float(a), float(b)) for a in range(5) for b in range(5)]
    table = mf.table(rows, ["PQ"[a + b > 4] for a, b in rows])
    idle = mf.ThresholdSplit("x0", 1.5, (mf.Leaf("P"), mf.Leaf("P")))
    tree = mf.ThresholdSplit(mf.Linear({"x0": 1, "x1": 1}), 4.5, (idle, mf.Leaf("Q")))
    pruned = mf.prune_pessimistic(tree, table)
    assert pruned.feature == tree.feature
    assert [(n.label, n.weight) for n in nodes(pruned)] == [("P", 25), ("P", 15), ("Q", 10)]


def test_rows_without_a_branch_count_at_their_split():
    tree = mf.Split("x0", (("a",), ("b",)), (mf.Leaf("P"), mf.Leaf("Q")))
    table = mf.table([(c,) for c in "aaaabbbbcc"], list("PPPPQQQQPP"))
    assert [node.weight for node in nodes(mf.prune_pessimistic(tree, table))] == [10, 4, 4]


def test_a_chain_5000_deep():
    tree = mf.Leaf("P")
    for x in range(4999, -1, -1):
        tree = mf.ThresholdSplit("x0", x + 0.5, (mf.Leaf("PQ"[x % 2]), tree))
    rows, labels = [(float(x),) for x in range(5001)], ["PQ"[x % 2] for x in range(5001)]
    assert mf.depth(mf.prune_pessimistic(tree, mf.table(rows, labels, weights=[9] * 5001))) == 5000
    assert not mf.prune_pessimistic(tree, mf.table(rows, ["P"] * 5001)).children


def test_the_tiers_agree():
    table = mf.table(*noisy(2, 80, gaps=0.3)[:2])
    pruned = []
    for tier in ("plain", "compiled"):
        with forced(tier):
            pruned.append(mf.prune_pessimistic(mf.grow(table, mf.J48()), table))
    assert pruned[0] == pruned[1]


def test_bad_arguments_are_named():
    table = mf.datasets.watermelon("2.0")
    tree = mf.grow(table, mf.ID3())
    for confidence in (0, 0.6, math.nan, "0.25"):
        with pytest.raises(mf.OptionError, match="confidence"):
            mf.prune_pessimistic(tree, table, confidence=confidence)
    with pytest.raises(mf.DataError, match="Table"):
        mf.prune_pessimistic(tree, table.rows)
    values = mf.table([(1,), (2,)], [1.0, 2.0], task="regression")
    with pytest.raises(mf.TreeError, match="regression"):
        mf.prune_pessimistic(mf.grow(values, mf.CART()), values)
