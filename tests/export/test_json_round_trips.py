"""What is saved comes back whole."""

import json
import math
from collections import namedtuple
from datetime import date, datetime
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from typing import Literal

import attrs
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import melon_fp as mf
from melon_fp import strategies
from melon_fp.saving.document import LIMITS
from tests.export.json_cases import ENUMS, FOLDER, TREES, VALUES, Color, Ripe, Size, assert_same
from tests.strategies import jobs, queries

MORE = settings(max_examples=max(50, settings().max_examples))


def round_trip(tree):
    text = mf.to_json(tree)
    json.loads(text.encode(), parse_constant=pytest.fail)
    loaded = mf.from_json(text, enums=ENUMS)
    assert_same(loaded, tree)
    assert mf.to_json(loaded) == text
    assert mf.to_json(attrs.evolve(tree)) == text
    return loaded


@pytest.mark.parametrize("name", TREES)
def test_files_of_format_1_open_for_good(name):
    """Never write these files again: they stand for those that users have."""
    assert_same(mf.load(FOLDER / f"{name}.json", enums=ENUMS), TREES[name])
    round_trip(TREES[name])


def test_files_of_format_2_open_for_good():
    """Nor these."""
    folder, row = FOLDER.with_name("format_2"), {"sugar": 0.3, "density": None}
    tree, boosted = mf.load(folder / "purposeful.json"), mf.load_ensemble(folder / "boosted.json")
    sweeter = mf.Monotone(up=["sugar"], positive="yes")
    assert tree.purpose == mf.Purpose(
        criterion="gini", class_weights={"no": 2}, monotone=sweeter, costs={("yes", "no"): 5}
    )
    assert (mf.predict(tree, row), mf.predict_proba(tree, row)["yes"]) == (
        "yes",
        pytest.approx(0.6767677),
    )
    assert mf.predict(boosted, (1,)) == pytest.approx(2.2212683)


@MORE
@given(jobs(), st.data())
def test_grown_trees_come_back_and_predict_alike(job, data):
    sample, recipe = job
    tree, rows = mf.grow(sample.table(), recipe), data.draw(queries(sample))
    assert mf.predict_many(round_trip(tree), rows) == mf.predict_many(tree, rows)


@given(strategies.sample_pairs(), st.data())
def test_pruned_and_edited_trees_come_back(pair, data):
    train, validation = (sample.table() for sample in pair)
    tree = mf.grow(train, data.draw(strategies.recipes(pair[0])))
    round_trip(mf.post_prune(tree, validation))
    round_trip(mf.prune_pessimistic(tree, train))
    round_trip(mf.recount(tree, train))
    round_trip(mf.grow(train, mf.J48()))
    if tree.children:
        round_trip(tree.children[-1])
        round_trip(mf.replace_at(tree, [0], mf.Leaf("another")))


@MORE
@given(strategies.trees(strategies.samples(task=None, kinds=[(-math.inf, math.inf, 5e-324, 0.0)])))
def test_infinite_cells_come_back(tree):
    round_trip(tree)


@pytest.mark.parametrize("value", [v for v in VALUES if v is not None], ids=lambda v: type(v))
def test_labels_and_categories_keep_their_types(value):
    rows, both = [(value,), ("other",)], [value, "other"]
    tree = mf.grow(mf.table(rows, both, categorical=["x0"], classes=both), mf.ID3())
    loaded = mf.from_json(mf.to_json(tree), enums=ENUMS)
    assert [type(label) for label in mf.predict_many(loaded, rows)] == [type(value), str]
    assert_same(loaded, tree)


def test_pruned_trees_with_fractions_come_back():
    rng = np.random.default_rng(0)
    cells = np.where(rng.random((90, 3)) < 0.2, np.nan, rng.normal(size=(90, 3)))
    table = mf.table(
        cells, np.nansum(cells, axis=1) + rng.normal(size=90) > 0, weights=rng.random(90) + 1
    )
    tree = mf.grow(table, mf.C45(max_depth=5))
    for pruned in mf.prune_pessimistic(tree, table), mf.prune_cost_complexity(tree, 0.02):
        assert 1 < len(mf.leaves(round_trip(pruned))) < len(mf.leaves(tree))


def test_an_old_split_below_a_raised_one_is_saved_with_its_own_groups():
    rng = np.random.default_rng(303)  # One of the few seeds that give such a split.
    cells = rng.integers(0, 6, (120, 4)).astype(float)
    labels = cells[:, 0] % 2 + cells[:, 1] % 3 + rng.normal(size=120) > 1.5
    cells[rng.random(cells.shape) < 0.1] = np.nan
    table = mf.table(cells, labels, categorical=["x0", "x1", "x2"])
    round_trip(mf.prune_pessimistic(mf.grow(table, mf.CART()), table))


def test_zeros_among_many_classes_are_left_out():
    labels = [f"class {row % 12}" for row in range(30)]
    tree = mf.grow(mf.table([(row // 2,) for row in range(30)], labels), mf.CART())
    assert '"counts":{"0":1.0,"1":1.0}' in mf.to_json(round_trip(tree))
    round_trip(mf.replace_at(tree, [0], mf.Leaf("another")))
    for key, cause in (
        ("12", "position of a class"),
        ("-1", "position"),
        ("values", "at `..values`"),
    ):
        with pytest.raises(mf.FormatError, match=cause):
            mf.from_json(mf.to_json(tree).replace('{"0":', f'{{"{key}":'))


def test_an_ensemble_comes_back_from_text():
    model = mf.adaboost(mf.datasets.watermelon("2.0"), rounds=2)
    text = mf.to_json(model)
    assert mf.ensemble_from_json(text) == model
    with pytest.raises(mf.FormatError, match="ensemble_from_json"):
        mf.from_json(text)


def test_true_is_not_one_even_within_a_tree():
    tree = mf.grow(mf.table([(1,), (0,)], [1, 0], categorical=["x0"]), mf.ID3())
    round_trip(attrs.evolve(tree, label=True))
    round_trip(attrs.evolve(tree, groups=((1.0,), (0,))))


def test_ordinal_and_date_columns_predict_alike():
    days = [date(2024, 1, day) for day in (1, 2, 3)]
    rows = [(s, d, datetime(2024, 1, 1, h)) for s in "SML" for d in days for h in (1, 2)]
    table = mf.table(rows, list("abcde" * 4)[:18], ordinal={"x0": list("SML")})
    tree = mf.grow(table, mf.CART(class_weight="balanced"))
    loaded = round_trip(tree)
    assert mf.predict_many(loaded, rows) == table.labels
    assert mf.to_text(loaded) == mf.to_text(tree)


def test_numpy_scalars_come_back_as_pythons():
    tree = mf.Leaf(np.int64(3), weight=np.float32(0.1))
    loaded = mf.from_json(mf.to_json(tree))
    assert (loaded, type(loaded.label)) == (tree, int)


def test_timestamps_come_back_as_datetimes_or_not_at_all():
    timestamp = pytest.importorskip("pandas").Timestamp
    assert mf.from_json(mf.to_json(mf.Leaf(timestamp(2024, 1, 2)))) == mf.Leaf(datetime(2024, 1, 2))
    with pytest.raises(mf.FormatError, match="Timestamp"):
        mf.to_json(mf.Leaf(timestamp(2024, 1, 2, nanosecond=1)))


def test_a_chain_5000_deep():
    tree = mf.Leaf("end")
    for depth in range(5000):
        tree = mf.ThresholdSplit("x", -depth, (mf.Leaf("side"), tree))
    loaded = mf.from_json(mf.to_json(tree))
    assert loaded == tree
    assert mf.predict(loaded, {"x": 1}) == "end"


@pytest.mark.parametrize(
    ("label", "bare"), [(Color.DARK, "DARK"), (Ripe.YES, "yes"), (Size.M, 2)], ids=str
)
def test_enum_labels(label, bare):
    text = mf.to_json(mf.grow(mf.table([(1,)], [label]), mf.CART()))
    assert mf.from_json(text, label_type=type(label)).label is label
    loaded = mf.from_json(text).label
    assert (loaded, type(loaded)) == (bare, type(bare))
    with pytest.raises(mf.OptionError, match=f"{label.name}.*Other lacks"):
        mf.from_json(text, label_type=Enum("Other", "A"))


def test_label_type_converts_or_refuses_other_labels():
    assert mf.from_json(mf.to_json(mf.Leaf("yes")), label_type=Ripe).label is Ripe.YES
    with pytest.raises(mf.KindError, match="no int"):
        mf.from_json(mf.to_json(mf.Leaf("yes")), label_type=int)


def test_label_type_may_be_a_literal():
    text = mf.to_json(TREES["regular"])
    assert mf.from_json(text, label_type=Literal["否", "是", 0]) == TREES["regular"]
    assert mf.from_json(mf.to_json(mf.Leaf(Size.M)), label_type=Literal[Size.M]).label is Size.M
    with pytest.raises(mf.KindError, match="'否', which is not among"):
        mf.from_json(text, label_type=Literal["是"])


def test_enum_categories_need_their_class():
    text = mf.to_json(mf.grow(mf.table([(Color.GREEN,), (Color.DARK,)], ["a", "b"]), mf.ID3()))
    with pytest.raises(mf.OptionError, match=r"enums=\[Color\]"):
        mf.from_json(text)
    renumbered = Enum("Color", "DARK GREEN")
    assert mf.predict(mf.from_json(text, enums=[renumbered]), (renumbered.DARK,)) == "b"


@pytest.mark.parametrize(
    ("tree", "cause"),
    [
        (mf.Leaf(object()), "of type object"),
        (mf.Leaf(namedtuple("Point", "x")(1)), "of type Point"),
        (mf.Leaf(math.nan), "nan"),
        (mf.Leaf(Decimal("NaN")), "NaN"),
        (mf.Leaf("\ud83c\udf49"), "surrogates"),
        (mf.Leaf("a", weight=-1), "from 0 up"),
        (mf.relabel(mf.Leaf("a", weight=-1), positive="a", cutoff=0), "from 0 up"),
        (mf.Leaf("a", weight=Fraction(1, 3)), "Give it a float"),
        (mf.Leaf("a", impurity=math.nan), "impurity"),
        (mf.Leaf((Color.DARK, Enum("Color", "A").A)), "two different enums"),
        (mf.ThresholdSplit("纹理", 1, TREES["regular"].children[:1] * 2), "is categorical"),
    ],
)
def test_saving_refuses_what_would_not_come_back(tree, cause):
    with pytest.raises(mf.FormatError, match=f"Cannot save.*{cause}"):
        mf.to_json(tree)


@pytest.mark.parametrize("limit", LIMITS)
def test_saving_and_loading_have_the_same_limits(limit, monkeypatch):
    grown = mf.grow(mf.table([(1,), (2,)], [((1,),), ((2,),)]), mf.CART())
    texts = {tree: mf.to_json(tree) for tree in (grown, TREES["values"])}
    monkeypatch.setitem(LIMITS, limit, 1)
    for tree, text in texts.items():
        with pytest.raises(mf.FormatError, match=f"limited to 1 {limit}"):
            mf.to_json(tree)
        with pytest.raises(mf.FormatError, match=f"limited to 1 {limit}"):
            mf.from_json(text, enums=ENUMS)
