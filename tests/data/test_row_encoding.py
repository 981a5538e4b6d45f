from collections import namedtuple
from dataclasses import make_dataclass
from datetime import date, datetime

import numpy as np
import pytest

import melon_fp as mf
from melon_fp.data.encoding import encode_rows, encode_targets, row_encoder
from melon_fp.data.table import arrays

NAMES = ("color", "size", "ripe", "picked", "grade")
ROW = ("dark", 2, False, date(1970, 1, 2), 3)
TRAINING = mf.table(
    [("green", 0.5, True, None, 1), ROW], ["a", "b"], columns=NAMES, ordinal={"grade": [1, 2, 3]}
)
FLOATS = mf.table(np.eye(2), [0, 1]).schema


def named(**changes):
    return dict(zip(NAMES, ROW, strict=True)) | changes


@pytest.fixture(params=["one", "many"])
def encode(request):
    def run(row, needed=None, schema=TRAINING.schema, **options):
        needed = frozenset(needed or schema.names)
        if request.param == "one":
            return list(row_encoder(schema, needed, **options)(row))
        return encode_rows(schema, [row], needed, **options)[0].tolist()

    return run


@pytest.mark.parametrize(
    "row",
    [
        ROW,
        list(ROW),
        np.array(ROW, object),
        named(more=[]),
        named(color=np.str_("dark"), size=np.int8(2), ripe=np.False_, grade=3.0),
        named(picked=np.datetime64("1970-01-02T00", "ns")),
        named(picked=datetime(1970, 1, 2)),
        namedtuple("Backwards", NAMES[::-1])(*ROW[::-1]),
        make_dataclass("Backwards", NAMES[::-1])(*ROW[::-1]),
    ],
)
def test_rows_go_by_position_or_by_name(encode, row):
    assert encode(row) == [1, 2, 1, 86400, 2]


def test_unseen_and_missing_values(encode):
    assert encode(named(color="blue", grade=9)) == [-1, 2, 1, 86400, -1]
    assert np.isnan(encode((None,) * 5)).all()
    assert np.isnan(encode((np.nan,) * 5)).all()


def test_untested_columns_may_hold_anything(encode):
    assert encode(([], 2, "?", 1, {}), ["size"])[1] == encode({"size": 2}, ["size"])[1] == 2


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (ROW[:4], "4 values, but the model has 5"),
        ({"colour": "dark"}, "no column 'color'. Did you mean 'colour'"),
        (named(size="0.5"), "'size' has '0.5', where numbers"),
        (named(size=True), "'size' has True"),
        (named(size=2**53 + 1), "cannot hold"),
        (named(ripe=1), "'ripe' has 1, beside True"),
        (named(grade=True), "'grade' has True"),
        (named(grade="3"), "'grade' has '3'"),
        (named(color=0.0), "'color' has 0.0, where the model knows"),
        (named(picked=86400.0), "where dates"),
        ("green", "not a row"),
        (np.zeros((5, 5)), "not a row"),
    ],
)
def test_bad_rows_are_named(encode, row, message):
    with pytest.raises(mf.MelonError, match=message):
        encode(row)


@pytest.mark.parametrize(
    "row", [(1.0,), (1.0, 2.0, "x"), (1.0, True), np.ones(3), np.ones(2, bool)]
)
def test_rows_of_floats_are_checked_too(encode, row):
    with pytest.raises(mf.DataError):
        encode(row, schema=FLOATS)


@pytest.mark.parametrize("row", [(1.0, 2.0), np.ones(2)])
def test_positions_can_be_refused(encode, row):
    with pytest.raises(mf.KindError, match="without a schema"):
        encode(row, schema=FLOATS, by_position=False)
    assert encode({"x1": 2, "x0": 1}, schema=FLOATS, by_position=False) == [1, 2]


def test_floats_and_tables_pass_without_a_copy():
    array = np.ones((3, 2))
    assert encode_rows(FLOATS, array, frozenset(FLOATS.names)) is array
    encoded = encode_rows(TRAINING.schema, TRAINING, frozenset(NAMES))
    assert np.shares_memory(encoded, arrays(TRAINING).cells)
    assert encode_rows(FLOATS, [], frozenset(FLOATS.names)).shape == (0, 2)


@pytest.mark.parametrize("known", [(5, 0), (5.0, 0.0), (5, 0, -7), (5, 0, 0.25), (5, 0, 10**9)])
def test_numeric_categories_in_an_array_match_by_value(known):
    schema = mf.table([(each,) for each in known], ["a"] * len(known), categorical=["x0"]).schema
    values = [0, 5, np.nan, 1, 6, 5.5, -1, -0.5, np.inf, 1e30]
    for rows in np.array([values]).T, np.array([values[:6] * 200]).T:
        encoded = encode_rows(schema, rows, frozenset(["x0"]), unseen="allow")[:10, 0]
        expected = [{0: 1, 5: 0}.get(v, -1 if v == v else v) for v in rows[:10, 0].tolist()]
        np.testing.assert_array_equal(encoded, expected)


def test_another_columns_category_is_just_unseen(encode):
    schema = mf.table([("Paris", "Oslo"), ("Rome", "Bern")], ["a", "b"]).schema
    assert encode(("Oslo", "Paris"), schema=schema) == [-1, -1]


def test_many_rows_in_the_place_of_one_name_predict_many():
    for rows in TRAINING, np.ones((2, 5)):
        with pytest.raises(mf.KindError, match="predict_many"):
            row_encoder(TRAINING.schema, frozenset(NAMES))(rows)


def test_a_table_must_share_a_class_with_the_model():
    rows = [(1.0, 2.0)] * 3
    for schema in None, FLOATS:
        with pytest.raises(mf.DataError, match=r"labels are \[7, 8\].*classes are \[0, 1\]"):
            encode_targets(FLOATS, mf.table(rows, [7, 8, 7], schema=schema))
    listed = mf.table(rows, [0, 1, 0], classes=[0, 1, 7, 8]).schema
    assert encode_targets(listed, mf.table(rows, [7, 8, 7])).tolist() == [2, 3, 2]
    for fold in mf.table(rows, [0, 1, 7]).take([2]), mf.table(rows[:1], [7]):
        assert encode_targets(FLOATS, fold).tolist() == [-1]
    assert encode_targets(FLOATS, mf.table(rows, [7, 8, 0]).take([0, 1])).tolist() == [-1, -1]


def test_another_table_matches_by_name_and_value():
    rows = [named(), named(color="blue", picked=None), named(color=None)]
    other = mf.table(rows, ["b", "z", "a"], categorical=["grade"]).select(NAMES[::-1])
    by_table, by_rows = (encode_rows(TRAINING.schema, x, frozenset(NAMES)) for x in (other, rows))
    np.testing.assert_array_equal(by_table, by_rows)
    assert encode_targets(TRAINING.schema, other).tolist() == [1, -1, 0]


def test_targets_must_be_of_the_models_task_and_kind():
    prices = mf.table([(1,)], [0.5], task="regression")
    assert encode_targets(prices.schema, prices).tolist() == [0.5]
    with pytest.raises(mf.DataError, match="task='classification'"):
        encode_targets(FLOATS, prices)
    with pytest.raises(mf.KindError, match="labels has False"):
        encode_targets(FLOATS, mf.table([(1,), (2,)], [False, True]))
