"""A mistake in growing or predicting raises a `MelonError` that names its cause."""

from math import nan

import attrs
import numpy as np
import pytest

import melon_fp as mf

MELONS = mf.datasets.watermelon("3.0")
MELON = dict(zip(MELONS.columns, MELONS.rows[0], strict=True))

BAD_VALUES = {
    "criterion": ["gain", None],
    "branching": ["ternary"],
    "missing": ["drop"],
    "max_depth": [-1, 2.5, "3", True],
    "min_samples_split": [-2, "2"],
    "min_samples_leaf": [-1, nan],
    "max_leaf_nodes": [0, 2.5],
    "min_impurity_decrease": [-0.1, nan, "0.1"],
    "class_weight": ["balance", {"是": -1}, {"是": nan}, {"好": 2}, [1, 2]],
    "max_features": [0, -1, 1.5, "half"],
    "seed": ["one", 0.5],
}


@pytest.mark.parametrize(
    ("option", "value"), [(k, v) for k, values in BAD_VALUES.items() for v in values], ids=str
)
def test_a_bad_option_is_named(option, value):
    with pytest.raises(mf.MelonError, match=option) as caught:
        mf.grow(MELONS, mf.CART(**{option: value}))
    assert isinstance(caught.value, ValueError | TypeError)


def test_a_bad_choice_lists_the_good_ones():
    with pytest.raises(mf.MelonError, match="gain_ratio"):
        mf.CART(criterion="gain")


NUMBERS = mf.table([(1,), (2,)], [0.5, 1.5], task="regression")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: mf.grow(mf.table([], []), mf.CART()), "row"),
        (lambda: mf.grow(MELONS.take([]), mf.CART()), "row"),
        (lambda: mf.candidates(MELONS.take([]), mf.CART()), "row"),
        (lambda: mf.grow(mf.table([(1,), (2,)], ["a", "b"], weights=[0, 0]), mf.CART()), "weight"),
        (lambda: mf.grow(MELONS, mf.CART(class_weight={"是": 0, "否": 0})), "class weights"),
        (lambda: mf.grow(MELONS, mf.CART(), threads=0), "threads"),
        (lambda: mf.grow(MELONS, mf.CART), "CART"),
        (lambda: mf.grow(list(MELONS.rows), mf.CART()), "table"),
        (lambda: mf.grow(NUMBERS, mf.CART(class_weight="balanced")), "class_weight"),
        (lambda: mf.predict_proba(mf.grow(NUMBERS, mf.CART()), (1,)), "regression"),
        (lambda: mf.partition(MELONS, "纹里"), "纹里"),
        (lambda: mf.partition(MELONS, "密度"), "threshold"),
        (lambda: mf.partition(MELONS, "纹理", 0.5), "纹理"),
        (lambda: mf.entropy(["a", "b"], [1]), "weight"),
        (lambda: mf.entropy({"a": 1}, [1]), "weights of its own"),
        (lambda: mf.entropy([0.5, 0.5]), "shares"),
        (lambda: mf.gini(mf.table([(1,)], [1.5], task="regression")), "regression"),
        (lambda: mf.grow(mf.table([(1,)], ["a"]), mf.ID3), r"ID3\(\)"),
        (lambda: mf.grow(mf.ID3(), mf.table([(1,)], ["a"])), "comes first"),
        (lambda: mf.gini(["a", "b"], [1, -1]), "weight"),
    ],
)
def test_a_bad_call_says_what_is_wrong(call, message):
    with pytest.raises(mf.MelonError, match=message):
        call()


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (MELONS.rows[0][:-1], "8"),
        ((*MELONS.rows[0], "是"), "8"),
        ({name: value for name, value in MELON.items() if name != "纹理"}, "纹理"),
        (MELON | {"密度": "0.5"}, "密度"),
    ],
    ids=["too short", "too long", "a tested name is absent", "text for a number"],
)
def test_a_bad_row_is_refused_alone_and_in_a_batch(row, message):
    tree = mf.grow(MELONS, mf.ID3())
    with pytest.raises(mf.MelonError, match=message):
        mf.predict(tree, row)
    with pytest.raises(mf.MelonError, match=message):
        mf.predict_many(tree, [row])


def test_an_array_of_the_wrong_width_is_refused():
    tree = mf.grow(mf.datasets.watermelon("3.0-alpha"), mf.ID3())
    with pytest.raises(mf.MelonError, match="2"):
        mf.predict_many(tree, np.zeros((4, 3)))


def test_names_that_the_tree_does_not_test_do_not_matter():
    tree = mf.grow(MELONS, mf.ID3())
    assert (
        mf.predict(tree, {"纹理": "清晰", "密度": 0.7, "触感": "硬滑", "price": object()}) == "是"
    )


def test_recipes_are_frozen_and_equal_by_their_fields():
    as_id3 = mf.CART(criterion="entropy", branching="multiway", missing="share")
    assert as_id3 == mf.ID3() != mf.C45()
    assert hash(as_id3) == hash(mf.ID3())
    boosts = {"是": 2}
    recipe = mf.CART(class_weight=boosts)
    boosts["是"] = 3
    assert {recipe} == {mf.CART(class_weight={"是": 2})}
    with pytest.raises(attrs.exceptions.FrozenInstanceError):
        recipe.max_depth = 1
