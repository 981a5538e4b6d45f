import copy
import pickle
from datetime import date, datetime
from enum import StrEnum

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import melon_fp as mf
from melon_fp.data.table import arrays, memo, reweighted

Word = StrEnum("Word", "A")
CELLS = (
    st.floats() | st.integers(-3, 3),
    st.sampled_from(["青绿", "dark", ""]),
    st.booleans(),
    st.sampled_from([date(2020, 1, 1), datetime(2020, 1, 1, 12)]),
    st.sampled_from([1, 2, "5more"]),
    st.sampled_from("SML"),
)
ROWS = st.lists(
    st.tuples(*(st.none() | cell for cell in CELLS), st.sampled_from("abc")), max_size=5
)


def build(rows):
    return mf.table(rows, "x6", categorical=["x4"], ordinal={"x5": ["S", "M", "L"]})


@settings(max_examples=150)
@given(ROWS, ROWS)
def test_tables_concatenate_as_their_rows_do(upper, lower):
    whole, added = build(upper + lower), build(upper) + build(lower)
    assert whole == added
    assert hash(whole) == hash(added)


@given(ROWS)
def test_rows_and_labels_rebuild_the_table(rows):
    built = build(rows)
    assert mf.table(built.rows, built.labels, schema=built) == built
    assert mf.table(built, built.labels) == built


def test_columns_are_added_by_name():
    upper, lower = [{"a": 1, "b": "x"}], [{"b": "y", "a": 2}]
    assert mf.table(upper, [0]) + mf.table(lower, [1]) == mf.table(upper + lower, [0, 1])


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (mf.table([(1,)], ["a"]), "'x0' is categorical in one table and numeric"),
        (mf.table([(1,)], ["a"], categorical=["x0"]), "column 'x0' has 1, where bools"),
        (mf.table([(True, 1)], ["a"]), "Only one of the tables has column 'x1'"),
        (mf.table([(True,)], [1], task="regression"), "same task="),
    ],
)
def test_tables_that_do_not_fit_are_not_added(other, message):
    with pytest.raises(mf.DataError, match=message):
        mf.table([(True,)], ["a"]) + other


def test_equality_sees_every_part():
    tables = [
        mf.table([(1,)], [1]),
        mf.table([(2,)], [1]),
        mf.table([(1,)], [True]),
        mf.table([(1,)], [1.0]),
        *(mf.table([(one,)], [other]) for one in ("a", Word.A) for other in ("a", Word.A)),
        mf.table([(1,), (2,)], [1, 1]),
        mf.table([(1,), (None,)], [1, 1]),
        mf.table([(1,)], [1], weights=[2]),
        mf.table([(1,)], [1], columns=["a"]),
        mf.table([(1,)], [1], task="regression"),
        mf.table([(1,)], [1], categorical=["x0"]),
        mf.table([(True,)], [1]),
    ]
    assert [tables.count(each) for each in tables] == [1] * len(tables)
    zeros = {mf.table([(0.0,), (np.nan,)], [1, 1]), mf.table([(-0.0,), (-np.nan,)], [1, 1])}
    assert len(zeros) == 1


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))])
def test_a_copy_is_equal_and_frozen_and_has_no_memo(clone):
    melons = mf.datasets.watermelon("2.0-alpha")
    memo(melons)["ranks"] = np.zeros((6, 17))
    cloned = clone(melons)
    assert (cloned, hash(cloned), memo(cloned)) == (melons, hash(melons), {})
    assert not any(array.flags.writeable for array in arrays(cloned))
    with pytest.raises(AttributeError):
        cloned.schema = None


def test_slices_keep_the_orders_and_carry_the_memo():
    melons = mf.datasets.watermelon("3.0")
    memo(melons)["twice"] = arrays(melons).cells * 2
    part = reweighted(melons.take([16, 1, 1]).select(["密度", "色泽"]), [1, 2, 3])
    assert part.rows == ((0.719, "青绿"), (0.774, "乌黑"), (0.774, "乌黑"))
    assert (part.labels, part.weights) == (("否", "是", "是"), (1, 2, 3))
    assert part.schema.classes == ("是", "否")
    assert part.schema.columns[1] == melons.schema.columns[0]
    np.testing.assert_array_equal(memo(part)["twice"], arrays(part).cells * 2)
    assert all(array.flags.c_contiguous for array in (*arrays(part), memo(part)["twice"]))
    assert (melons.take([]).rows, melons.select([]).rows) == ((), ((),) * 17)


def test_a_subscript_gives_a_column_or_rows():
    melons = mf.datasets.watermelon("2.0-alpha")
    assert melons["色泽"][:3] == (None, "乌黑", "乌黑")
    assert melons[-3::2] == melons.take([14, 16])
    assert mf.datasets.watermelon(3.0)["密度"][0] == 0.697


def test_a_table_iterates_as_rows_with_their_labels():
    long = mf.table([(i % 7, None if i % 5 else "a") for i in range(5000)], [0, 1] * 2500)
    for table in mf.datasets.watermelon("3.0"), long, long.select([]), long[:0]:
        assert list(table) == list(zip(table.rows, table.labels, strict=True))
    melons = mf.datasets.watermelon("3.0")
    tree = mf.grow(melons, mf.ID3())
    assert all(mf.predict(tree, row) == label for row, label in melons)
    assert mf.table(*zip(*melons, strict=True), columns=melons.columns) == melons


@pytest.mark.parametrize(
    "slip",
    [
        lambda t: mf.table(t, t),
        lambda t: mf.table(t, t.labels, weights=t),
        lambda t: mf.table(t, t.labels, classes=t),
        lambda t: mf.table(t.rows, t.labels, columns=t),
        lambda t: t.take(t),
        lambda t: t.select(t),
        lambda t: mf.cross_validate(mf.ID3(), t, folds=t),
        lambda t: mf.tune(t, mf.ID3(), {"max_depth": t}),
        lambda t: mf.cut_at(mf.grow(t, mf.ID3()), t),
        lambda t: mf.predict(mf.grow(t, mf.ID3()), t),
    ],
)
def test_a_table_is_not_taken_for_a_list(slip):
    with pytest.raises(mf.MelonError):
        slip(mf.datasets.watermelon("2.0")[5:11])


def test_a_schema_keeps_no_list_of_the_callers():
    levels, classes = ["S"], ["a"]
    columns = [mf.Column("size", "ordinal", levels)]
    schema = mf.Schema(columns, classes)
    for each in levels, classes, columns:
        each.clear()
    assert {schema} == {mf.Schema((mf.Column("size", "ordinal", ("S",)),), ("a",))}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda melons: melons.take([17]), "no row 17"),
        (lambda melons: melons.take([True, False]), "flatnonzero"),
        (lambda melons: melons[[0, 1]], "Use take"),
        (lambda melons: melons.take(3), "sequence of row numbers"),
        (lambda melons: melons.select(["colour"]), "Did you mean 'color'"),
        (lambda melons: melons.select(["root", "root"]), "'root' is repeated"),
    ],
)
def test_bad_slices_are_named(call, message):
    with pytest.raises(mf.MelonError, match=message):
        call(mf.datasets.watermelon(language="en"))
