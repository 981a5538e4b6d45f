"""Trees, grown or built by hand, are immutable values."""

import pickle
from functools import partial, reduce

import attrs
import pytest
from hypothesis import given

import melon_fp as mf
from melon_fp.tree.packing import pack
from melon_fp.tree.unpacking import unpack
from tests.strategies import jobs
from tests.trees import close, nodes

YES, NO = mf.Leaf("yes"), mf.Leaf("no")
DENSE = mf.ThresholdSplit("density", 0.5, (NO, mf.Leaf("yes", weight=4)))
BY_HAND = mf.Split("texture", (("clear",), ("blurry", "dull")), (DENSE, NO))


def test_a_split_built_by_hand_derives_the_rest_from_its_children():
    assert (BY_HAND.label, BY_HAND.weight, BY_HAND.schema) == ("yes", 6, None)
    assert BY_HAND.shares == close((5 / 6, 1 / 6))
    assert dict(BY_HAND.distribution) == close({"yes": 4 / 6, "no": 2 / 6})
    assert (mf.depth(BY_HAND), mf.depth(YES), YES.children) == (2, 0, ())
    assert mf.leaves(BY_HAND) == (*DENSE.children, NO)


@pytest.mark.parametrize(
    ("texture", "density", "chance_of_yes"),
    [
        ("clear", 0.5, 0),
        ("clear", 0.51, 1),
        ("dull", 0.9, 0),
        ("clear", None, 4 / 5),
        (None, 0.9, 5 / 6),
        ("unseen", 0.1, 4 / 6),
    ],
)
def test_a_tree_built_by_hand_predicts_by_name(texture, density, chance_of_yes):
    row = {"density": density, "texture": texture}
    label = "yes" if chance_of_yes > 0.5 else "no"
    assert mf.predict_proba(BY_HAND, row)["yes"] == close(chance_of_yes)
    assert [mf.predict(BY_HAND, row)] == list(mf.predict_many(BY_HAND, [row])) == [label]


def test_a_tree_without_a_schema_refuses_positions():
    with pytest.raises(mf.MelonError, match="name"):
        mf.predict(BY_HAND, ("clear", 0.7))


@pytest.mark.parametrize(
    "build",
    [
        lambda: mf.Split("size", (("S",), ("L",)), (YES,)),
        lambda: mf.Split("size", (("S",), ("S",)), (YES, NO)),
        lambda: mf.Split("size", ("S", "L"), (YES, NO)),
        lambda: mf.ThresholdSplit("size", 1, ("yes", "no")),
        lambda: mf.ThresholdSplit("size", float("nan"), (YES, NO)),
        lambda: mf.ThresholdSplit("size", 1, (YES, NO), shares=(0.5, 0.6)),
    ],
)
def test_parts_that_do_not_fit_are_refused(build):
    with pytest.raises(mf.MelonError, match="size"):
        build()


def test_nothing_in_a_grown_tree_can_be_changed():
    tree = mf.grow(mf.datasets.watermelon("3.0"), mf.ID3())
    for node in nodes(tree):
        assert isinstance(node.children, tuple)
        with pytest.raises(attrs.exceptions.FrozenInstanceError):
            node.label = "否"
        for mapping in node.distribution, node.counts:
            with pytest.raises(TypeError):
                mapping["是"] = 0


def test_an_edited_copy_predicts_by_the_edit_and_the_original_is_untouched():
    tree = mf.grow(mf.table([(1,), (3,)], ["a", "b"]), mf.CART())
    assert mf.predict(tree, (2.5,)) == "b"
    assert mf.predict(attrs.evolve(tree, threshold=2.75), (2.5,)) == "a"
    assert mf.predict(tree, (2.5,)) == "b"


@given(jobs())
def test_pickling_and_rebuilding_give_an_equal_tree(job):
    sample, recipe = job
    tree = mf.grow(sample.table(), recipe)

    def with_children(node, children):
        return attrs.evolve(node, children=children) if children else node

    twins = [
        pickle.loads(pickle.dumps(tree)),
        pickle.loads(pickle.dumps(attrs.evolve(tree))),
        mf.fold_tree(tree, with_children),
        mf.unfold_tree(tree, lambda node: (partial(with_children, node), node.children)),
    ]
    for twin in twins:
        assert (twin, hash(twin), mf.depth(twin)) == (tree, hash(tree), mf.depth(tree))
        expected = close(list(mf.predict_many(tree, sample.rows)))
        assert list(mf.predict_many(twin, sample.rows)) == expected


MELONS = mf.datasets.watermelon("3.0")


def test_a_grown_tree_is_a_value_without_making_its_nodes(monkeypatch):
    one, other = (mf.grow(MELONS, mf.ID3()) for _ in range(2))
    monkeypatch.setattr(type(one._origin), "read", lambda *_: pytest.fail("A node was read."))
    assert (pickle.loads(pickle.dumps(one)) == other, mf.depth(one)) == (True, 2)


@pytest.mark.parametrize(
    "change",
    [
        lambda p: {"share": p.share[::-1]},
        lambda p: {"between": p.between + 1e-9},
        lambda p: {"tests": p.tests._replace(threshold=p.tests.threshold + 1e-9)},
        lambda p: {"tests": p.tests._replace(branches=p.tests.branches[::-1])},
        lambda p: {"statistics": p.statistics._replace(counts=2 * p.statistics.counts)},
        lambda p: {"schema": attrs.evolve(p.schema, classes=("yes", "no"))},
    ],
)
def test_grown_trees_that_differ_in_one_field_are_unequal(change):
    tree = mf.grow(MELONS, mf.ID3())
    assert tree != unpack(attrs.evolve(pack(tree), **change(pack(tree))))


@pytest.mark.parametrize("walk", [mf.leaves, mf.depth, lambda model: mf.fold_tree(model, print)])
def test_an_ensemble_is_no_tree(walk):
    with pytest.raises(mf.TreeError, match=r"one of model\.trees"):
        walk(mf.random_forest(MELONS, trees=1))


def test_deep_trees_that_differ_only_at_the_bottom_are_unequal():
    def chain(threshold):
        bottom = mf.ThresholdSplit("x", threshold, (YES, NO))
        return reduce(lambda t, i: mf.ThresholdSplit("x", i, (t, NO)), range(2000), bottom)

    tree = chain(-1)
    assert tree == chain(-1)
    assert tree != chain(-2)
    assert mf.predict(tree, {"x": -5}) == "yes"
