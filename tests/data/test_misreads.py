"""Tables as people publish them are read rightly, or refused with a cause, by every way in."""

import gzip
import io
import sqlite3
from datetime import date, datetime

import duckdb
import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import arff

import melon_fp as mf
from melon_fp.sklearn import TreeClassifier


@pytest.fixture
def read(tmp_path):
    def run(text, target="y", name="data.csv", **options):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return mf.read_csv(tmp_path / name, target, **options)

    return run


@pytest.fixture
def column(read):
    def run(cells, **options):
        return list(read("a;y\n" + "".join(f"{cell};k\n" for cell in cells), **options)["a"])

    return run


LENSES = "young,1.5,none\nold,2.5,soft\nyoung,0.5,none\nold,3.5,hard\nold,1.5,soft\n"


@pytest.mark.parametrize("label", ["none", "soft", "hard"])
def test_a_label_is_not_taken_for_a_header(read, label):
    with pytest.raises(mf.DataError, match="names="):
        read(LENSES, label)


def test_names_read_a_file_with_no_header_or_replace_one(read):
    names = ["age", "size", "y"]
    table = read("|1x3 Cross validator\n" + LENSES, names=names)
    assert (len(table), table.rows[0]) == (5, ("young", 1.5))
    assert read("a,b,c\n" + LENSES, names=iter(names), header_line=1) == table
    assert read("age,size,none\n" + LENSES, "none") == table


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["007", "07", "7"], ["007", "07", "7"]),
        (["90210"] * 9 + ["02134"], ["90210"] * 9 + ["02134"]),
        (["R$ 100,50", "R$ 1.200,00", "-R$ 3"], [100.5, 1200, -3]),
        (["CHF 100.50", "CHF 1'200", "CHF -3"], [100.5, 1200, -3]),
        (["100.00-", "2.50"], [-100, 2.5]),
        (["100 months", "1 month"], [100, 1]),
        (["2020-01", "2021-12"], [date(2020, 1, 1), date(2021, 12, 1)]),
        (["Mar 2020", "2020年3月", "03/2020"], [date(2020, 3, 1)] * 3),
        (["2010-11", "2011-12", "2012-13"], ["2010-11", "2011-12", "2012-13"]),
        (["A11", "A12", "1st", "2nd"], ["A11", "A12", "1st", "2nd"]),
        (["TRUE", "false", ""], [True, False, None]),
        (["0", "1", "2"] * 9 + ["3+"], ["0", "1", "2"] * 9 + ["3+"]),
        (['"a\r\nb"', '"c\nd"'], ["a\r\nb", "c\nd"]),
        (["3/25/85", "3/26/05"], [date(1985, 3, 25), date(2005, 3, 26)]),
    ],
)
@pytest.mark.parametrize("copies", [1, 40])
def test_cells(column, cells, values, copies):
    found = column(cells * copies)
    assert (found, type(found[0]) is bool) == (values * copies, values[0] is True)


@pytest.mark.parametrize(
    ("cells", "option", "setting", "first"),
    [
        (["NA", "EMEA", "APAC"], "missing", [], "NA"),
        (["3/25/55", "4/26/85"], "latest_year", 2026, date(1955, 3, 25)),
        (["25-Mar-55"], "latest_year", 2060, date(2055, 3, 25)),
        (["XOF 100.50", "XOF 3.25"], "categorical", ["a"], "XOF 100.50"),
    ],
)
def test_an_error_settles_what_is_in_doubt(column, cells, option, setting, first):
    with pytest.raises(mf.DataError, match=f"Line 2 of column 'a'.*{option}="):
        column(cells)
    assert column(cells, **{option: setting})[0] == first


def test_tickets_are_text(column):
    tickets = [f"{17000 + i}" if i % 4 else f"PC {300 + i}" for i in range(60)] * 2
    assert column(tickets) == tickets


SALES = [("Nord", 12, 1.5, "a"), ("Süd", 30, 2.25, "b"), ("Nord", 7, 4.0, "a")]


@pytest.mark.parametrize("word", ["Summe", "Итого", "Subtotal", ""])
@pytest.mark.parametrize("below", [0, 1, 400])
def test_totals_are_known_by_their_sums(read, word, below):
    rows = [*SALES, (word or None, 49, 7.75, "a")] * (1 + (below == 1)) + SALES * (
        below > 1
    ) * below
    frame = pd.DataFrame(rows, columns=["region", "count", "mass", "y"])
    with pytest.raises(mf.DataError, match="Line 5 holds totals"):
        read(frame.to_csv(index=False))
    for given in frame, frame.to_dict("records"):
        with pytest.raises(mf.DataError, match="Row 3 holds totals"):
            mf.table(given, "y")
    assert len(read(frame.to_csv(index=False), footer_lines=0)) == len(rows)


def test_a_total_far_down_or_under_the_ids_is_found(read):
    lines = [f"{i},{i % 7 + 1},k\n" for i in range(1, 2001)]
    total = sum(i % 7 + 1 for i in range(1, 2001))
    with pytest.raises(mf.DataError, match=r"Line 2002 holds totals .'Gesamt'"):
        read("".join(["id,n,y\n", *lines, f"Gesamt,{total},\n", *lines]))


def test_a_sum_by_chance_in_an_ordinary_row_is_a_row(read):
    assert len(read("r,n,y\np,12,a\nq,30,b\np,7,a\nq,49,b\n")) == 4


def test_the_sql_of_a_column_of_truths_agrees_with_predict(read):
    tree = mf.grow(read("windy,y\nTRUE,no\nFALSE,yes\nFALSE,yes\n"), mf.ID3())
    for dialect, engine in ("duckdb", duckdb), ("sqlite", sqlite3):
        rows = "(SELECT TRUE AS windy UNION ALL SELECT FALSE)"
        connection = engine.connect(":memory:")
        said = connection.execute(
            f"SELECT {mf.to_sql(tree, dialect=dialect)} FROM {rows}"
        ).fetchall()
        connection.close()
        assert said == [("no",), ("yes",)] == [(mf.predict(tree, (x,)),) for x in (True, False)]


@pytest.mark.parametrize(
    "text",
    [
        'a  b   y\n 1 "p q"  k \n2\tr m\n',
        "a，b，y\n1，p q，k\n2,r，m\n",
        '"a","b","y"\n"Mazda",1,"p q","k"\n"Fiat",2,"r","m"\n',
        "y,a,b,c\nk,1,p q\nm,2,r,\n",
    ],
)
def test_layouts(read, text):
    table = read(text).select(["a", "b"])
    assert (table.rows, table.labels) == (((1, "p q"), (2, "r")), ("k", "m"))


def test_a_packed_file(read):
    assert read(gzip.compress(b"a,y\n1,k\n"), name="data.csv.gz").rows == ((1,),)
    with pytest.raises(mf.DataError, match="unpacked"):
        read(gzip.compress(b"a,y\n1,k\n")[:-9], name="data.csv.gz")


ARFF = "% Weather\n@relation w\n@attribute sky {sun,rain}\n@attribute y {a,b}\n@data\nsun,a\n?,b\n"


def test_the_error_for_arff_shows_a_way_in_that_works(read):
    with pytest.raises(mf.DataError, match="loadarff"):
        read(ARFF)
    data, _ = arff.loadarff(io.StringIO(ARFF))
    for rows in data, pd.DataFrame(data):
        table = mf.table(rows, "y")
        assert (table.rows, table.labels) == ((("sun",), (None,)), ("a", "b"))
        assert mf.predict_many(mf.grow(table, mf.CART()), rows) == ("a", "b")


HEIGHTS = ["1.72", "1.80", " ", "1.65"]


@pytest.mark.parametrize(
    ("cells", "advice"),
    [
        (HEIGHTS, "numbers as text.*numeric="),
        ([f"${price}" for price in range(100, 112)] * 2, "numbers as text.*numeric="),
        ([f"2024-03-{day}" for day in range(10, 30)] * 2, "dates as text"),
        ([f"{name}, Mr." for name in "abcdefghijklmnop"], "row id.*ignore="),
        (range(1, 21), "row id.*ignore="),
    ],
)
def test_frames_rows_and_estimators_have_the_rules_of_files(cells, advice):
    frame = pd.DataFrame({"a": cells, "b": 0.5})
    labels = ["p", "q"] * (len(frame) // 2)
    for build in mf.table, TreeClassifier().fit:
        for rows in frame, frame.to_dict("records"):
            with pytest.raises(mf.DataError, match=advice):
                build(rows, labels)
    assert mf.table(frame, labels, categorical=["a"]).columns == ("a", "b")


def test_numeric_parses_text_in_training_and_in_prediction():
    rows = [(height,) for height in HEIGHTS]
    table = mf.table(rows, list("abba"), numeric=["x0"])
    assert table["x0"] == (1.72, 1.8, None, 1.65)
    tree = mf.from_json(mf.to_json(mf.grow(table, mf.CART())))
    assert mf.predict_many(tree, rows) == ("a", "b", "b", "a")
    assert (mf.predict(tree, ("1.9",)), mf.predict(tree, (1.5,))) == ("b", "a")


def test_labels_in_two_spellings_are_refused_by_every_way_in():
    rows, labels = pd.DataFrame({"a": [0.5, 0.7]}), ["low", "low."]
    for build in mf.table, TreeClassifier().fit:
        for given in rows, rows.to_numpy():
            with pytest.raises(mf.DataError, match=r"'low.' beside 'low'"):
                build(given, labels)


def test_sparse_matrices():
    rows, labels = np.eye(4), [0, 0, 1, 1]
    assert mf.table(sparse.csr_array(rows), labels) == mf.table(rows, labels)
    model = TreeClassifier(method="cart", categorical_features="from_dtype")
    assert (
        model.fit(sparse.csc_matrix(rows), labels).predict(sparse.coo_array(rows)).tolist()
        == labels
    )
    with pytest.raises(mf.DataError, match="limit"):
        mf.table(sparse.coo_array((100_000, 100_000)), labels)


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


ROWS = [
    ["Harvest"],
    [],
    ["id", "zip", "mass", "cost", "day", "ripe", "y"],
    [1, "02134", 1.234, "1,5", datetime(2024, 3, 5), True, "yes"],
    [2, "90210", 2, "#N/A", date(2024, 3, 6), False, "no"],
]


def test_a_workbook_gets_the_reading_of_a_file(tmp_path):
    path = workbook(tmp_path / "a.xlsx", notes=[["Read me"]], data=ROWS)
    table = mf.read_excel(path, "y")
    assert table.rows == (
        ("02134", 1.234, 1.5, date(2024, 3, 5), True),
        ("90210", 2, None, date(2024, 3, 6), False),
    )
    assert (table.set_aside, mf.read_excel(path, "y", sheet=1)) == (("id",), table)
    tree = mf.grow(table, mf.CART())
    assert mf.predict_many(tree, mf.read_rows(path, schema=tree)) == table.labels


def test_what_a_workbook_leaves_in_doubt(tmp_path):
    path = workbook(tmp_path / "a.xlsx", old=ROWS, new=[*ROWS, [3, "1", 1, 1, None, True, "Yes"]])
    with pytest.raises(mf.DataError, match=r"'old', 'new'.*sheet="):
        mf.read_excel(path, "y")
    with pytest.raises(mf.DataError, match="Line 6 of column 'y' has 'Yes', beside 'yes'"):
        mf.read_excel(path, "y", sheet="new")
    with pytest.raises(mf.OptionError, match="sheet is 'other'"):
        mf.read_excel(path, "y", sheet="other")
    path.write_text("a,y\n1,k\n")
    with pytest.raises(mf.DataError, match="workbook cannot be read"):
        mf.read_excel(path, "y")


def test_parquet_is_read_by_its_types(tmp_path):
    size = pd.Categorical(["L", "S", "L"], ["S", "M", "L"], ordered=True)
    frame = pd.DataFrame({"id": [4, 9, 2], "size": size, "y": [1, 0, 1]}, index=[7, 3, 5])
    frame.to_parquet(path := tmp_path / "a.parquet")
    table = mf.read_parquet(path, "y")
    assert (table, table.set_aside) == (mf.table(frame, "y", ignore=["id"]), ("id",))
    tree = mf.grow(table, mf.CART())
    assert mf.predict_many(tree, mf.read_rows(path, schema=tree)) == (1, 0, 1)
    with pytest.raises(mf.OptionError, match="no option 'decimal' for parquet"):
        mf.read_parquet(path, "y", decimal=",")
