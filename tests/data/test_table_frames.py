import sys
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Literal

import narwhals as nw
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


@pytest.mark.parametrize(
    ("dictionaries", "kind", "categories"),
    [
        ([["M"], ["S", "M", "L"]], "ordinal", ("S", "M", "L")),
        ([["S", None, "L"]], "ordinal", ("S", "L")),
        ([["M", "S"], ["S", "M"]], "categorical", ("M", "S")),
    ],
)
def test_arrow_chunks_are_levels_only_in_an_order_they_share(dictionaries, kind, categories):
    chunks = [pa.DictionaryArray.from_arrays([0, None], d, ordered=True) for d in dictionaries]
    frame = pa.table({"size": pa.chunked_array(chunks)})
    built = mf.table(frame, ["a"] * len(frame))
    assert built.schema.columns == (mf.Column("size", kind, categories),)
    assert [size for (size,) in built.rows] == frame["size"].to_pylist()


def test_arrow_dictionaries_of_string_views():
    frame = pl.DataFrame({"code": ["z", None, "a"]}, {"code": pl.Categorical})
    views = frame.to_arrow(compat_level=pl.CompatLevel.newest())
    assert mf.table(views, list("aab")) == mf.table(frame, list("aab"))


def test_bins_split_by_order():
    frame = pd.DataFrame({"age": pd.cut([70, 5, np.nan, 30], [0, 18, 65, 99])})
    tree = mf.grow(mf.table(frame, list("baaa")), mf.CART())
    assert tree.schema.columns[0].categories == ("(0, 18]", "(18, 65]", "(65, 99]")
    loaded = mf.from_json(mf.to_json(tree))
    assert loaded == tree
    for rows in frame, frame.astype(object), frame.to_dict("records"):
        assert (tree.threshold, mf.predict_many(loaded, rows)) == (1.5, tuple("baaa"))
    assert mf.predict(loaded, [pd.Interval(65.0, 99.0)]) == "b"
    halves = pd.DataFrame({"x": pd.cut([0], [0, 0.5, np.inf], right=False)})
    assert mf.table(halves, ["a"]).schema.columns[0].categories == ("[0, 0.5)", "[0.5, inf)")


@pytest.mark.parametrize("convert", [pd.DataFrame.copy, pl.from_pandas, pa.table, nw.from_native])
def test_numbers_are_picked_out_of_a_frame_by_name(convert):
    frame = pd.DataFrame(
        {"a": [1, 2], "t": ["p", "q"], "b": [np.nan, 0.5], "c": [np.nan] * 2, "d": [7, 8]}
    )
    options = {"columns": ["d", "c", "t", "b", "a"], "categorical": ["a"]}
    built = mf.table(convert(frame), [0, 1], **options)
    assert built == mf.table(frame.to_dict("records"), [0, 1], **options)
    encoded = encode_rows(built.schema, convert(frame), frozenset("dba"))
    np.testing.assert_array_equal(encoded[:, [0, 3, 4]], [[7, np.nan, 0], [8, 0.5, 1]])


def test_labels_in_several_spellings_are_refused_in_a_frame():
    frame = pd.DataFrame({"x": [1, 1, 2], "y": ["No", "Yes", "no "]})
    with pytest.raises(mf.DataError, match=r"'no ' beside 'No'.*classes="):
        mf.table(frame, "y")
    assert mf.table(frame, "y", classes=frame["y"]).labels == ("No", "Yes", "no ")
    listed = Literal["No", "Yes", "no "]
    assert mf.table(frame, "y", label_type=listed).labels == ("No", "Yes", "no ")


LONG = 3000
WORDS = ["a", None, "b"] * (LONG // 3)
HOURS = pd.Series(pd.date_range("2020", periods=LONG, freq="h")).mask(np.arange(LONG) % 3 == 1)
LONG_COLUMNS = {
    "object": pd.Series([word or float("nan") for word in WORDS], dtype=object),
    "object numbers": pd.Series([i if i % 2 else pd.NA for i in range(LONG)], dtype=object),
    "object times": HOURS.astype(object),
    "python strings": pd.Series(WORDS, dtype="string[python]"),
    "arrow strings": pd.Series(WORDS, dtype="string[pyarrow]"),
    "category": pd.Series(WORDS, dtype="category"),
    "Int64": pd.Series([i if i % 2 else None for i in range(LONG)], dtype="Int64"),
    "boolean": pd.Series([True, None, False] * (LONG // 3), dtype="boolean"),
    "times": HOURS,
    "zoned times": HOURS.dt.tz_localize("Asia/Shanghai"),
    "sparse": pd.Series(np.arange(LONG) / 2, dtype="Sparse[float]"),
}
TYPED = pd.DataFrame({k: v for k, v in LONG_COLUMNS.items() if k != "sparse" and v.dtype != object})


@pytest.mark.parametrize(
    "frame",
    [pd.DataFrame(LONG_COLUMNS), pl.from_pandas(TYPED), pa.Table.from_pandas(TYPED)],
    ids=["pandas", "polars", "arrow"],
)
def test_no_python_runs_for_each_cell(frame):
    labels, names = np.zeros(LONG, int), list(LONG_COLUMNS if len(frame.columns) > 7 else TYPED)
    rows = zip(*(LONG_COLUMNS[name].tolist() for name in names), strict=True)
    assert mf.table(frame, labels) == mf.table(rows, labels, columns=names)

    def calls(length):
        events, part = [], frame[:length]
        sys.setprofile(lambda _frame, event, _argument: events.append(event))
        try:
            mf.table(part, labels[:length])
        finally:
            sys.setprofile(None)
        return events.count("call")

    assert calls(LONG) < calls(LONG // 3) + 100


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
        (pa.table(pd.DataFrame({"a": pd.cut([1, 5], [0, 2, 6])})), "Row 0 .*not hashable"),
        (pl.LazyFrame({"a": [1, 2]}), "collect"),
    ],
)
def test_bad_frames_are_named(frame, message):
    with pytest.raises(mf.MelonError, match=message):
        mf.table(frame, ["a", "b"])
