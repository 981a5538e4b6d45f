"""Paths, forced splits, recounting, and `simplify`."""

import numpy as np
import pytest
from attrs import evolve
from hypothesis import given

import melon_fp as mf
from melon_fp.pruning.cutting import cut_all
from melon_fp.tree.packing import pack, unpack
from tests.strategies import jobs
from tests.trees import assert_alike, close, nodes, outline

melons = mf.datasets.watermelon("3.0")
tree = mf.grow(melons, mf.ID3())


def test_an_edit_shares_the_rest_and_leaves_its_input():
    edited = mf.replace_at(tree, ["清晰", "≤"], mf.Leaf("是"))
    assert mf.subtree_at(edited, [0, 0]) == mf.Leaf("是")
    assert edited.children[1] is tree.children[1]
    assert mf.accuracy(edited, melons) == close(15 / 17)
    assert tree == mf.grow(melons, mf.ID3())
    assert mf.cut_at(tree, []).distribution == tree.distribution


def test_a_graft_may_order_its_classes_otherwise():
    graft = mf.grow(mf.table(melons, melons.labels, classes=["否", "是"]), mf.ID3(max_depth=1))
    grafted, row = mf.replace_at(tree, ["清晰"], graft), melons.rows[0]
    assert mf.predict_proba(grafted, row) == mf.predict_proba(graft, row)


def test_a_cut_takes_the_splits_below_it_from_the_arrays_too():
    full = mf.grow(mf.datasets.watermelon("2.0"), mf.ID3())
    cut = cut_all(full, np.arange(14) == 1)
    assert len(pack(cut).first) == 6
    assert mf.from_json(mf.to_json(cut)) == mf.cut_at(full, [0])


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("清晰", "list of steps"),
        ([3], "from 0 to 2"),
        ([-1], "from 0 to 2"),
        (["clear"], "'清晰'"),
        ([2, 0], "leaf after 1"),
    ],
)
def test_bad_paths(path, message):
    with pytest.raises(mf.TreeError, match=message):
        mf.subtree_at(tree, path)


@pytest.mark.parametrize(
    ("subtree", "message"),
    [
        ("是", "Expected a tree"),
        (mf.ThresholdSplit("色泽", 1, (mf.Leaf("是"), mf.Leaf("否"))), "is categorical"),
        (mf.ThresholdSplit("重量", 1, (mf.Leaf("是"), mf.Leaf("否"))), "no column"),
        (mf.grow(mf.table([(1,)], [0.5], task="regression"), mf.CART()), "regression"),
    ],
)
def test_a_subtree_that_does_not_fit_is_refused(subtree, message):
    with pytest.raises(mf.MelonError, match=message):
        mf.replace_at(tree, [0], subtree)


@given(jobs())
def test_recounting_on_the_training_table_changes_nothing(job):
    sample, recipe = job
    grown = mf.grow(sample.table(), recipe)
    recounted = mf.recount(grown, sample.table())
    assert_alike(recounted, grown)
    assert [n.impurity for n in nodes(recounted)] == close([n.impurity for n in nodes(grown)])


def test_recounting_on_other_rows():
    rows = [("清晰", 0.1, "硬滑"), ("清晰", 0.2, "硬滑"), ("模糊", 0.2, None), ("new", 0.2, None)]
    rows.append((None, 0.1, "硬滑"))
    other = mf.table(rows, ["是", "是", "生", "否", "否"], columns=["纹理", "密度", "触感"])
    recounted = mf.recount(tree, other)
    clear, never_reached, blurry = recounted.children
    assert recounted.counts == {"是": 2, "否": 2, "生": 1}
    assert recounted.shares == close((2 / 3, 0, 1 / 3))
    assert dict(clear.children[0].counts) == close({"是": 2, "否": 2 / 3, "生": 0})
    assert blurry.label == "生"
    assert {leaf.distribution for leaf in mf.leaves(never_reached)} == {recounted.distribution}


@pytest.mark.parametrize("count", [mf.recount, mf.prune_pessimistic])
def test_labels_of_another_kind_are_refused(count):
    other = mf.table(melons, [label == "是" for label in melons.labels])
    with pytest.raises(mf.DataError, match="labels"):
        count(tree, other)


def test_recounting_a_multivariate_tree():
    line = mf.Linear({"密度": -0.8, "含糖率": -0.044})
    by_hand = mf.ThresholdSplit(line, -0.313, (mf.Leaf("是"), mf.Leaf("是")))
    recounted = mf.recount(by_hand, mf.datasets.watermelon("3.0-alpha"))
    assert (recounted.feature, recounted.children[1].counts) == (line, {"是": 0, "否": 4})
    assert mf.predict(recounted, (0.2, 0.2)) == "否"


@given(jobs())
def test_forcing_the_growers_own_choice_predicts_the_same(job):
    sample, recipe = job
    table, recipe = sample.table(), evolve(recipe, max_leaf_nodes=None)
    grown = mf.grow(table, recipe)
    for path in [[], *([branch] for branch in range(len(grown.children)))]:
        if (node := mf.subtree_at(grown, path)).children:
            forced = mf.force_split(grown, path, table, recipe, feature=node.feature)
            assert [n.weight for n in nodes(forced)] == close([n.weight for n in nodes(grown)])
            assert list(mf.predict_many(forced, table)) == close(
                list(mf.predict_many(grown, table))
            )


def test_forcing_a_threshold():
    recipe = mf.ID3(max_depth=3)
    forced = mf.force_split(tree, ["清晰"], melons, recipe, feature="含糖率", threshold=0.25)
    assert outline(forced.children[0]) == (
        "含糖率",
        {"≤0.25": "是", ">0.25": ("根蒂", {"蜷缩": "是", "稍蜷": "否", "硬挺": "否"})},
    )
    assert forced.children[0].impurity == close(tree.children[0].impurity)


@pytest.mark.parametrize(
    ("path", "options", "message"),
    [
        (["清晰"], {"feature": "纹理"}, "no split on '纹理'"),
        ([], {"feature": "重量"}, "no column"),
        ([], {"feature": "色泽", "threshold": 1}, "is categorical"),
    ],
)
def test_a_split_that_cannot_be_forced(path, options, message):
    with pytest.raises(mf.MelonError, match=message):
        mf.force_split(tree, path, melons, mf.ID3(), **options)


def test_simplify_merges_node_5_of_figure_4_7():
    train, validation = mf.datasets.watermelon_split()
    pruned = mf.post_prune(mf.grow(train, mf.ID3()), validation)
    simple = mf.simplify(pruned)
    assert outline(simple.children[1]) == ("根蒂", {"蜷缩": "否", "稍蜷": "是", "硬挺": "是*"})
    assert simple.children[0] is pruned.children[0]


def test_simplify_follows_the_leaves_after_an_edit():
    edited = mf.replace_at(tree, ["清晰", ">"], mf.Leaf("否"))
    assert mf.simplify(edited).children[0].label == "否"
    in_arrays = mf.simplify(unpack(pack(edited)))
    assert in_arrays.children[0].label == mf.predict(in_arrays, melons.rows[0]) == "否"


def test_recounting_keeps_a_class_weight_of_zero():
    table = mf.table([(1,), (2,), (3,), (3,), (3,)], list("abccc"))
    grown = mf.grow(table, mf.CART(class_weight={"c": 0}))
    assert [leaf.label for leaf in mf.leaves(mf.recount(grown, table))] == ["a", "b"]
