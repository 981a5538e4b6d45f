"""The parts of a source add up to the table that a reader makes of the whole."""

import gzip
import pickle
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta
from functools import reduce
from operator import add

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import melon_fp as mf
from melon_fp.errors import DataError, OptionError
from melon_fp.readers import census

ROWS = 900
NOISE = np.random.default_rng(0).integers(100, 1000, ROWS).tolist()
LABELS = ["yes" if n % 3 else "no" for n in NOISE]


def late(usual, last):
    """Return a column that shows what it is only in its last row."""
    return [*map(usual.format, NOISE[:-1], NOISE[1:]), last]


def written(path, cells, name="x", labels=LABELS, top="", end="\n", encoding="utf-8"):
    lines = [f"{name};n;y", *map("{};{};{}".format, cells, NOISE, labels), ""]
    path.write_bytes((top + end.join(lines)).encode(encoding))
    return path


def check(parts, whole):
    tables = [pickle.loads(pickle.dumps(part))() for part in parts]
    assert len(tables) > 2
    assert reduce(add, tables) == whole
    for table in tables:
        assert table.set_aside == whole.set_aside
        assert [(c.kind, c.writing) for c in table.schema.columns] == [
            (c.kind, c.writing) for c in whole.schema.columns
        ]


COLUMNS = {
    "codes": late("{}", "007"),
    "a fraction among codes": late("0{}", "1.5"),
    "decimal comma": late("{},{}", "1,5"),
    "grouped digits": late("{},{}", "1.5"),
    "grouped by points": late("{}.{}", "1,5"),
    "unit": late("${}", "$1,234.50"),
    "gaps, then a number": late("", "4"),
    "gaps, then text": late("NA", "dark"),
    "only gaps": late("", ""),
    "truths, then text": late("true", "maybe"),
    "truths": late("true", "FALSE"),
    "numbers, then text": [n if at < 300 else f"w{n % 7}x" for at, n in enumerate(NOISE)],
    "many categories": late("k{}", "other"),
    "day first": [f"01/02/2024 {n % 24}:{n % 59:02}" for n in NOISE[1:]] + ["13/02/2024 1:00"],
    "month first": late("01/02/2024", "02/13/2024"),
    "days, then a time": late("2024-01-02", "2024-01-02 10:30"),
    "quoted lines": late('"a\n;""{}""\r\nb"', "c"),
    "inches": ['5" pipe' if n % 2 else '"two\nlines"' for n in NOISE],
    "a counter": range(1, ROWS + 1),
    "a counter in each part": [at % 300 for at in range(ROWS)],
    "names": [f"u{at}" for at in range(ROWS)],
    "names that come again": [f"u{at % 300}" for at in range(ROWS)],
}


@pytest.mark.parametrize("cells", COLUMNS.values(), ids=COLUMNS)
def test_a_column_of_text_is_read_as_in_the_whole(tmp_path, cells):
    path = written(tmp_path / "a.csv", cells)
    options = {"merge_spellings": False}
    check(mf.parts(path, "y", part_rows=280, **options), mf.read_csv(path, "y", **options))


@pytest.mark.parametrize(
    ("cells", "layout", "options"),
    [
        (NOISE, {"top": "\ufeffMelons\r\n\r\n", "end": "\r\n"}, {"weights": "n"}),
        (NOISE, {"end": "\r"}, {"footer_lines": 2, "categorical": ["x"]}),
        (late("a", "青绿"), {"encoding": "gbk"}, {"encoding": "gbk", "ignore": ["n"]}),
        (["Dark"] * 400 + ["dark"] * 500, {}, {"merge_spellings": True}),
        (late("{}", "-999"), {}, {"missing": [-999], "columns": ["x"]}),
        (late("S", "L"), {}, {"ordinal": {"x": ["S", "M", "L"]}, "classes": ["no", "yes"]}),
        (NOISE, {"labels": late("{},{}", "0,5")}, {"task": "regression"}),
        (NOISE, {"labels": [n % 200 for n in NOISE]}, {"label_type": int}),
        ([0] * 600 + NOISE[600:], {}, {"weights": "x"}),
        ([10**18 + 7 * at for at in range(ROWS)], {"name": "user_id"}, {}),
        ([7 * at % 899 for at in range(ROWS)], {"name": "user_id"}, {}),
        (range(ROWS), {"name": ""}, {}),
    ],
)
def test_layouts_and_options(tmp_path, cells, layout, options):
    path = written(tmp_path / "a.csv", cells, **layout)
    check(mf.parts(path, "y", part_rows=200, **options), whole := mf.read_csv(path, "y", **options))
    options = {k: v for k, v in options.items() if k != "columns"} | {"schema": whole}
    check(mf.parts(path, "y", part_rows=200, **options), mf.read_csv(path, "y", **options))


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (late("{}.5", "oops"), LABELS),
        (late("{} kg", "3 lb"), LABELS),
        (late("01/01/2024", "01/02/2024"), LABELS),
        (late("dark", "Dark"), LABELS),
        (late("{}", "1;2"), LABELS),
        (NOISE, [*LABELS[:-1], "Yes"]),
        (NOISE, [*LABELS[:-1], "?"]),
        (NOISE, NOISE),
    ],
)
def test_what_the_reader_refuses_is_refused_at_the_same_line(tmp_path, cells, labels):
    path = written(tmp_path / "a.csv", cells, labels=labels)
    with pytest.raises(DataError) as whole:
        mf.read_csv(path, "y")
    with pytest.raises(type(whole.value)) as cut:
        [part() for part in mf.parts(path, "y", part_rows=200)]
    assert str(cut.value).removeprefix(f"{path}: ") == str(whole.value)


def test_a_grand_total_is_refused(tmp_path):
    path = written(tmp_path / "a.csv", NOISE)
    path.write_text(f"{path.read_text()}{sum(NOISE)};{sum(NOISE)};all\n")
    with pytest.raises(DataError, match="holds totals"):
        mf.parts(path, "y", part_rows=200)


def test_ids_in_too_many_rows_to_gather_must_be_named(tmp_path, monkeypatch):
    monkeypatch.setattr(census, "MOST_GATHERED", 100)
    path = written(tmp_path / "a.csv", range(ROWS))
    with pytest.raises(DataError, match=r"ignore=\['x'\]"):
        mf.parts(path, "y", part_rows=200)
    check(mf.parts(path, "y", part_rows=200, ignore=["x"]), mf.read_csv(path, "y", ignore=["x"]))


def test_folders_patterns_and_lists(tmp_path):
    (tmp_path / "1.csv").write_text("x,y\n7,a\n")
    (tmp_path / "2.csv.gz").write_bytes(gzip.compress(b"y;x\nb;0123\n"))
    (tmp_path / "3.csv").write_text("x,y\n")
    (tmp_path / "4.csv").write_text("x,y\n8,a\n", "utf-16")
    (tmp_path / "README.md").write_text("Melons")
    whole = mf.table([("7",), ("0123",), ("8",)], ["a", "b", "a"], columns=["x"])
    with ThreadPoolExecutor(2) as pool:
        for source in tmp_path, f"{tmp_path}/*.csv*", sorted(tmp_path.glob("*.csv*")):
            check(mf.parts(source, "y", executor=pool), whole)
    (tmp_path / "5.csv").write_text("z,y\n8,a\n")
    with pytest.raises(DataError, match="Only some of the parts have column 'x'"):
        mf.parts(tmp_path, "y")
    with pytest.raises(DataError, match="no Parquet or CSV file"):
        mf.parts(tmp_path / "none.csv", "y")
    with pytest.raises(OptionError, match="name of a column"):
        mf.parts(tmp_path, "y", weights=[1, 2])


def test_a_folder_or_a_pattern_gives_each_row_once(tmp_path):
    (tmp_path / "inner").mkdir()
    for name in "1.csv", "1.csv.bak", "inner/2.v1.CSV":
        (tmp_path / name).write_text("x,y\n7,a\n")
    (tmp_path / "1.csv.md5").write_text("d41d8cd9  1.csv\n")
    assert [len(part()) for part in mf.parts(tmp_path, "y")] == [1, 1]
    assert [len(part()) for part in mf.parts(f"{tmp_path}/inner/**", "y")] == [1]


TYPED = pa.table(
    {
        "id": range(ROWS),
        "store_id": [at % 300 for at in range(ROWS)],
        "late": [None] * 600 + [n / 7 for n in NOISE[600:]],
        "color": [None] * 300 + [f"c{n % 5}" for n in NOISE[300:]],
        "day": [date(2024, 1, 1) + timedelta(n) for n in NOISE],
        "price": ["1,5", *late("{},{}", "2")[1:]],
        "w": [0] * 400 + NOISE[400:],
        "y": [n % 200 for n in NOISE],
    }
)
OPTIONS = {"numeric": ["price"], "weights": "w"}


@pytest.mark.parametrize(("group", "rows", "count"), [(50, 200, 5), (300, 100, 3), (900, 40, 5)])
def test_parquet_by_row_groups(tmp_path, group, rows, count):
    pq.write_table(TYPED, path := tmp_path / "a.parquet", row_group_size=group)
    parts, whole = (
        mf.parts(path, "y", part_rows=rows, **OPTIONS),
        mf.read_parquet(path, "y", **OPTIONS),
    )
    assert (len(parts), whole.set_aside) == (count, ("id",))
    check(parts, whole)


def test_parquet_in_folders_that_name_a_column(tmp_path):
    pq.write_to_dataset(TYPED.select(["color", "late", "y"])[300:], tmp_path, ["color"])
    check(mf.parts(tmp_path, "color"), mf.read_parquet(tmp_path, "color"))


def test_a_file_with_only_gaps_has_the_levels_of_the_others(tmp_path):
    sizes = pa.DictionaryArray.from_arrays([1, 0], ["S", "L"], ordered=True)
    for at, column in enumerate([pa.nulls(2), sizes, sizes]):
        frame = pa.table({"size": column, "unused": [1, 1], "y": ["a", "b"]})
        pq.write_table(frame, tmp_path / f"{at}.parquet")
    rows, levels = [(None,), (None,), *[("L",), ("S",)] * 2], {"size": ["S", "L"]}
    whole = mf.table(rows, ["a", "b"] * 3, columns=["size"], ordinal=levels)
    check(mf.parts(tmp_path, "y", columns=["size"]), whole)


def test_a_dask_frame():
    dd = pytest.importorskip("dask.dataframe")
    frame = TYPED.drop_columns(["id", "day"]).to_pandas()
    parts = mf.parts(dd.from_pandas(frame, npartitions=4), "y", **OPTIONS)
    check(parts, mf.table(frame, "y", **OPTIONS))
