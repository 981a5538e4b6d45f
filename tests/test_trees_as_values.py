"""Trees, grown or built by hand, are immutable values."""

import pickle
from functools import partial, reduce

import attrs
import pytest
from hypothesis import given

import melon_fp as mf
from tests.strategies import jobs, samples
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


def test_a_node_is_all_data():
    tree = mf.grow(mf.datasets.watermelon("2.0"), mf.ID3())
    before = attrs.asdict(tree)
    mf.predict(tree, MELONS.rows[0][:6])
    assert attrs.asdict(tree) == before
    common = ["label", "weight", "distribution", "counts", "impurity", "schema", "purpose"]
    assert list(before) == [*common, "feature", "groups", "children", "shares"]
    assert {type(node) for node in nodes(tree)} == {mf.Leaf, mf.Split}


@pytest.mark.parametrize(
    "change",
    [
        {"shares": (0.5, 0.5)},
        {"between": (0.38, 0.39)},
        {"threshold": 0.3816},
        {"counts": {"是": 7, "否": 3}},
        {"schema": attrs.evolve(MELONS.schema, columns=MELONS.schema.columns[1:])},
        {"purpose": mf.Purpose(criterion="gini")},
    ],
)
def test_trees_that_differ_in_one_field_of_one_node_are_unequal(change):
    tree = mf.grow(MELONS, mf.ID3())
    for edit in change, {}:
        children = attrs.evolve(tree.children[0], **edit), *tree.children[1:]
        assert (mf.with_children(tree, children) == tree) == (not edit)


def test_no_node_keeps_a_callers_list():
    given = {"shares": [0.5, 0.5], "between": [0, 1], "counts": {"yes": 1}, "children": [YES, NO]}
    node = mf.ThresholdSplit("x", 0.5, **given)
    twin = pickle.loads(pickle.dumps(node))
    for value in given.values():
        value.clear()
    assert node == twin
    assert node.between == (0, 1)


def test_a_label_outside_the_classes_is_refused():
    tree = mf.grow(MELONS, mf.ID3())
    for node in tree, tree.children[2], YES:
        with pytest.raises(mf.TreeError, match="map_labels"):
            attrs.evolve(node, label="good")
    assert attrs.evolve(tree, label="是").label == "是"


@given(jobs(samples(task="classification")))
def test_mapping_labels_commutes_with_predicting(job):
    sample, recipe = job
    tree = mf.relabel(mf.grow(sample.table(), recipe), positive=sample.labels[0], cutoff=0.3)
    rows, mapped = (
        [*sample.rows, (None,) * len(sample.columns)],
        mf.map_labels(tree, lambda y: (y,)),
    )
    assert mf.predict_many(mapped, rows) == tuple(zip(mf.predict_many(tree, rows)))
    assert mf.map_labels(mapped, lambda label: label[0]) == tree


def test_mapping_labels_adds_up_the_classes_that_it_merges():
    table = mf.table([(0,), (0,), (0,), (1,)], [*"abcc"])
    merged = mf.map_labels(mf.grow(table, mf.CART()), lambda label: label == "c")
    assert (merged.counts, merged.schema.classes) == ({False: 2, True: 2}, (False, True))
    with pytest.raises(mf.TreeError, match="cannot be merged"):
        mf.map_labels(mf.grow(table, mf.CART(class_weight={"a": 2})), lambda label: label == "c")


def test_mapping_regression_values():
    tree = mf.grow(mf.table([(0,), (1,)], [1.0, 3.0], task="regression"), mf.CART())
    assert mf.predict_many(mf.map_labels(tree, lambda y: 10 * y), [(1,), (None,)]) == (30, 20)
    with pytest.raises(mf.TreeError, match="numbers"):
        mf.map_labels(tree, str)


def test_with_children_keeps_what_did_not_change_and_checks_the_rest():
    assert mf.fold_tree(BY_HAND, mf.with_children) is BY_HAND
    assert mf.with_children(DENSE, [YES, YES]).weight == DENSE.weight
    for node, children in (DENSE, [YES]), (DENSE, [YES, "no"]), (YES, [NO]):
        with pytest.raises(mf.TreeError, match="branches"):
            mf.with_children(node, children)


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
