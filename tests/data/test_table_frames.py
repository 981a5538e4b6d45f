from datetime import UTC, date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import melon_fp as mf
from melon_fp.data.encoding import encode_rows, row_encoder
from melon_fp.data.table import arrays

COLUMNS = {
    "text": ["b", None, "a", "b"],
    "float": [0.5, None, -1.0, 2.0],
    "int": [3, None, 1, 2],
    "bool": [True, None, False, True],
    "whole bool": [False, True, True, False],
    "date": [date(2020, 1, 2), None, date(1960, 1, 1), date(2020, 1, 2)],
    "time": [datetime(2020, 1, 2, 3, 4, 5, 678901), None, *[datetime(1960, 1, 1)] * 2],
    "zoned": [datetime(2020, 1, 2, 3, tzinfo=UTC), None] * 2,
    "decimal": [Decimal("0.1"), None] * 2,
    "nothing": [None] * 4,
    "label": ["y", "n", "n", "y"],
}
ROWS = list(zip(*COLUMNS.values(), strict=True))

frames = pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame(COLUMNS, index=[9, 8, 7, 7]),
        pd.DataFrame(COLUMNS, dtype=object),
        pd.DataFrame(COLUMNS).convert_dtypes(),
        pa.table(COLUMNS).to_pandas(types_mapper=pd.ArrowDtype),
        pl.DataFrame(COLUMNS),
        pa.table(COLUMNS),
        pa.concat_tables([pa.table(COLUMNS)[:3], pa.table(COLUMNS)[3:]]),
    ],
    ids=["pandas", "objects", "nullable", "pandas-arrow", "polars", "arrow", "arrow-chunks"],
)


@frames
@pytest.mark.parametrize("categorical", [(), ["int", "date"]])
def test_a_frame_equals_its_rows(frame, categorical):
    expected = mf.table(ROWS, "label", columns=COLUMNS, categorical=categorical)
    assert mf.table(frame, "label", categorical=categorical) == expected
    assert mf.table(frame, frame["label"], ignore=["label"], categorical=categorical) == expected
    encoded = encode_rows(expected.schema, frame, frozenset(expected.columns))
    np.testing.assert_array_equal(encoded, arrays(expected).cells.T)


@frames
def test_a_frame_without_rows_is_the_identity(frame):
    whole = mf.table(frame, "label")
    assert mf.table(frame[:0], "label") + whole == whole


@pytest.mark.parametrize("ordered", [False, True])
@pytest.mark.parametrize(
    "convert",
    [
        pd.DataFrame,
        pa.Table.from_pandas,
        lambda frame: pa.table(frame).to_pandas(types_mapper=pd.ArrowDtype),
    ],
)
def test_categoricals_are_categories_or_levels(convert, ordered):
    size = pd.Categorical([30, None, 10], [10, 20, 30], ordered=ordered)
    built = mf.table(convert(pd.DataFrame({"size": size})), ["a"] * 3)
    kind, categories = ("ordinal", (10, 20, 30)) if ordered else ("categorical", (30, 10))
    assert built.schema.columns == (mf.Column("size", kind, categories),)
    assert built.rows == ((30,), (None,), (10,))


def test_polars_enums_are_levels():
    schema = {"size": pl.Enum(["S", "M", "L"]), "code": pl.Categorical, "none": pl.String}
    frame = pl.DataFrame([["L", "S"], ["z", "a"], [None, None]], schema)
    assert mf.table(frame, ["a", "b"]).schema.columns == (
        mf.Column("size", "ordinal", ("S", "M", "L")),
        mf.Column("code", "categorical", ("z", "a")),
        mf.Column("none", "empty"),
    )


def test_numbered_columns_and_series_rows_go_by_name():
    frame = pd.DataFrame([[1.0, 2.0]])
    built = mf.table(frame, pa.array(["a"]), weights=pl.Series([2]))
    assert (built.columns, built.labels, built.weights) == (("0", "1"), ("a",), (2,))
    encode = row_encoder(built.schema, frozenset(built.columns))
    assert encode(frame[[1, 0]].iloc[0]) == encode({1: 2, 0: 1}) == [1, 2]


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (pd.DataFrame([[1, 2]] * 2, columns=["a", "a"]), "'a' is repeated"),
        (pa.table([[1, 2]] * 2, ["a", "a"]), "'a' is repeated"),
        (pd.DataFrame({"a": [True, 1]}), "Row 1 of column 'a' has 1"),
        (pd.DataFrame({"a": pd.array([None, 2**53 + 1], "Int64")}), "Row 1 .*cannot hold"),
        (pl.DataFrame({"a": [None, 2**53 + 1]}), "Row 1 .*cannot hold"),
        (pl.DataFrame({"a": [[1], [2]]}), "Row 0 of column 'a'"),
        (pd.DataFrame({"a": pd.to_timedelta([1, 2], "D")}), "Row 0 of column 'a'"),
        (pl.LazyFrame({"a": [1, 2]}), "collect"),
    ],
)
def test_bad_frames_are_named(frame, message):
    with pytest.raises(mf.MelonError, match=message):
        mf.table(frame, ["a", "b"])
