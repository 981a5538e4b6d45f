from collections import namedtuple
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
        (named(ripe=1), "'ripe' has 1, where bools"),
        (named(grade=True), "'grade' has True"),
        (named(grade="3"), "'grade' has '3'"),
        (named(color=0.0), "'color' has 0.0, where text"),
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


def test_numeric_categories_in_an_array_match_by_value():
    schema = mf.table([(5,), (0,)], ["a", "b"], categorical=["x0"]).schema
    encoded = encode_rows(schema, np.array([[0], [5], [1], [np.nan]] * 200), frozenset(["x0"]))
    np.testing.assert_array_equal(encoded[-4:, 0], [1, 0, -1, np.nan])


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
