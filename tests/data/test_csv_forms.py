"""The forms that people's files take: each gives the clean table, or an error that helps."""

import csv
import io
import json
import subprocess
import sys
from datetime import date, datetime, timedelta
from decimal import Decimal
from functools import partial
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import melon_fp as mf
from melon_fp.readers.csv_sheet import read_csv_sheet
from melon_fp.readers.limits import FILE_BYTES

MELONS = mf.datasets.watermelon("3.0")


@pytest.fixture(scope="module")
def write(tmp_path_factory):
    path = tmp_path_factory.mktemp("csv") / "data.csv"

    def run(text, encoding="utf-8"):
        path.write_bytes(text.encode(encoding))
        return path

    return run


@pytest.fixture
def column(write):
    def run(cells, **options):
        text = "a;y\n" + "".join(f"{cell};k\n" for cell in cells)
        return [row[0] for row in mf.read_csv(write(text), "y", **options).rows]

    return run


def melon_text(separator=",", end="\n", cell="{}", above=(), between=(), extra=0, mark="."):
    pairs = enumerate(zip(MELONS.rows, MELONS.labels, strict=True), 1)
    rows = [("编号", *MELONS.columns, "好瓜"), *((i, *row, label) for i, (row, label) in pairs)]
    lines = [
        separator.join([cell.format(str(each).replace(".", mark)) for each in row] + [""] * extra)
        for row in rows
    ]
    return end.join([*above, *lines[:5], *between, *lines[5:], *between])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
@pytest.mark.parametrize(
    "form",
    [
        {},
        {"separator": ";", "mark": ",", "end": "\r\n"},
        {"separator": "\t", "end": "\r"},
        {"mark": ",", "cell": '"{}"'},
        {"cell": " {}\u3000"},
        {"cell": ' "{}" '},
        {"above": ["好瓜", ""], "between": ["", " ", ",,,,,,,,,"]},
        {"above": ["西瓜,3.0,,,,,,,,,,"], "extra": 2},
        {"above": ["sep=;"], "separator": ";"},
    ],
)
def test_every_form_gives_the_clean_table(write, encoding, form):
    assert mf.read_csv(write(melon_text(**form), encoding), "好瓜") == MELONS


def test_a_western_file(write):
    text = "Größe;Qualität\n1,5;très sucré\n2;médiocre\n"
    read = mf.read_csv(write(text, "cp1252"), "qualität")
    assert (read.columns, read.labels) == (("Größe",), ("très sucré", "médiocre"))


@pytest.mark.parametrize(
    ("cells", "options", "values"),
    [
        (["1,234", "5,6"], {}, [1.234, 5.6]),
        (["1,234", "5.6"], {}, [1234, 5.6]),
        (["1.234", "1.234.567,5", "1 000"], {}, [1234, 1234567.5, 1000]),
        (["1,234"], {"decimal": "."}, [1234]),
        (["1.234"], {"decimal": ","}, [1234]),
        (["$1,200.50", "-$3"], {}, [1200.5, -3]),
        (["7%", "12,5 %"], {}, [0.07, 0.125]),
        (["-nan", "1.5"], {}, [None, 1.5]),
        (["−1", "２"], {}, [-1, 2]),
        (["1", "?", "NA", "N/A", "", " "], {}, [1, *[None] * 5]),
        (["1", "-999", "-"], {"missing": ["-999", "-"]}, [1, None, None]),
        (["1", "-999.0"], {"missing": ["-999"]}, [1, None]),
        (["1 000", "-999,0"], {"missing": ["-999"]}, [1000, None]),
        (["NA", "EU", "None", ""], {"missing": []}, ["NA", "EU", "None", None]),
        (["2", "3", "4", "5more"] * 3, {}, ["2", "3", "4", "5more"] * 3),
        (["Yes", "yes"], {"merge_spellings": True}, ["Yes", "Yes"]),
        (
            ["RENT", "Rent", "own", "Rent"],
            {"merge_spellings": True},
            ["Rent", "Rent", "own", "Rent"],
        ),
        (["($3.50)", "$ (1,200.00)", "$2"], {}, [-3.5, -1200, 2]),
        (["(3)", "2"], {}, [-3, 2]),
        (["(1)", "(2)"], {}, ["(1)", "(2)"]),
        (["e\u0301", "\u200bé"], {}, ["é", "é"]),
        (["Yes", "yes"], {"merge_spellings": False}, ["Yes", "yes"]),
        (["12,34,567", "1,00,000.5"], {}, [1234567, 100000.5]),
        (["192.168.10.100", "10.10.10.200"], {}, ["192.168.10.100", "10.10.10.200"]),
        (["1.2.10", "1.3.11"], {}, ["1.2.10", "1.3.11"]),
        (["1/2/2024", "13.2.2024"], {}, [date(2024, 2, 1), date(2024, 2, 13)]),
        (["1/2/2024", "2/13/24"], {}, [date(2024, 1, 2), date(2024, 2, 13)]),
        (["1/2/2024"], {"date_order": "dmy"}, [date(2024, 2, 1)]),
        (["5-Mar-24", "March 5, 2024", "2024年3月5日", "2024/3/5"], {}, [date(2024, 3, 5)] * 4),
        (["3/15/2024 1:05 PM", "2024-03-15T14:05+01:00"], {}, [datetime(2024, 3, 15, 13, 5)] * 2),
    ],
)
def test_cells_mean_what_people_mean(column, cells, options, values):
    assert column(cells, **options) == values


@pytest.mark.parametrize(
    ("cells", "line", "option"),
    [
        (["7", "1,234"], 3, "decimal="),
        (["1.234"], 2, "decimal="),
        (["1.5", "2.5", "2,5"], 4, "decimal="),
        (["1/1/2024", "1/2/2024"], 3, "date_order="),
        (["13/1/2024", "14/1/2024", "1/15/2024"], 4, "date_order="),
        (["13/1/2024", "1/15/2024"], 3, "date_order="),
        (["2024-01-01", "2024-02-30"], 3, "missing="),
        (["Yes", "no", "yes"], 4, "merge_spellings="),
        (["<=50K", "<=50K."], 3, "merge_spellings="),
        (["11", "12kg", "13"], 3, "categorical="),
        (["1.5", "-", "-", "-"], 3, "missing="),
        (["1.5", "2.5", "-", "none"], 4, r"missing=\['-', 'none', '\?', 'NA'"),
        (["Ｎo  way", "no way"], 3, "merge_spellings="),
        (["$1", "€1"], 3, "categorical="),
        (["EU", "NA", "AS"], 3, "missing="),
        ([*(f"{mass}.5 kg" for mass in range(20)), "3 lb"], 22, "ignore="),
    ],
)
def test_doubt_names_the_line_the_column_and_the_option(column, cells, line, option):
    with pytest.raises(mf.DataError, match=f"Line {line} of column 'a'.*{option}"):
        column(cells)


def test_other_columns_settle_the_decimal_mark(write):
    assert mf.read_csv(write("a;b;y\n1.234;0,5;k\n"), "y").rows == ((1234, 0.5),)
    assert mf.read_csv(write("a,y\n1.234,k\n"), "y").rows == ((1.234,),)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,y\n1,k\na,y\n", "Line 3 repeats the header"),
        ("a,y\n1,k\n2,k\nTotal,3\n", "Line 4 holds totals"),
        ("a,y\np,k\nSubtotal,1\nq,k\nSubtotal,1\n", "Line 5 holds totals.*footer_lines=1"),
        ("a,b,y\np,1,k\nq,2.5,k\nr,4,k\n,7.5,k\n", "Line 5 holds totals"),
        ("a,y,\n1,k,\n2,k,\n2,5,k\n", "Line 4 has 'k' in column 3"),
        ('a,y\n"x\ny",k\n"open,k\nb,k\n"c",k\n', "Line 4 is not CSV"),
        ("a,y\n1,k\n2,NA\n", "Line 3 of column 'y'.*missing="),
        ("a;y\n1;0,5\n2;1,5\n", 'task="regression"'),
        ("PK\3\4\0\0\0\0", "workbook"),
        ("a,y\n" + "1,k\n" * 2000 + "2,k\0\n", "Line 2002 has a zero byte"),
        pytest.param("y" + ",a" * 100_000, "100,001 columns", id="wide"),
        pytest.param("y\n" + "\n".join(f"c{i}" for i in range(10_001)), "10,001 cl", id="classes"),
    ],
)
def test_what_is_no_table_is_refused(write, text, message):
    with pytest.raises(mf.DataError, match=message):
        mf.read_csv(write(text), "y")


def test_a_file_past_the_limit_is_not_read(write, monkeypatch):
    monkeypatch.setattr("melon_fp.readers.decoding.FILE_BYTES", FILE_BYTES._replace(most=5))
    with pytest.raises(mf.DataError, match="8 bytes, and the limit is 5"):
        mf.read_csv(write("a,y\n1,k\n"), "y")


CELLS = st.text('a1é瓜,;" \n', max_size=4) | st.text("xy", min_size=7, max_size=60)


@given(
    st.lists(st.tuples(CELLS, CELLS, CELLS)), st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
)
def test_cells_come_back_as_written(write, rows, quoting):
    csv.writer(text := io.StringIO(), quoting=quoting).writerows([("p", "q", "r"), *rows])
    stripped = [tuple(map(str.strip, row)) for row in rows]
    sheet = read_csv_sheet(write(text.getvalue()), ["p"], {})
    assert list(sheet.rows()) == list(filter(any, stripped))


def test_numbers_round_as_float_does(column):
    random = np.random.default_rng(0)
    values = random.normal(size=20_000) * 10.0 ** random.integers(-9, 14, 20_000)
    texts = [f"{value:.{place % 21}f}" for place, value in enumerate(values)]
    texts += ["1e-7", "+3", ".5", "5.", "-1E300", "1 "]
    assert column(texts) == list(map(float, texts))


def test_long_numbers_round_as_float_does_beside_ties(column):
    random = np.random.default_rng(0)
    values = [*(10.0 ** random.uniform(-3, 11, 3000)), *(2.0**power for power in range(-9, 40))]
    texts = [repr(float(value)) for value in values] + ["0.0", "-0.0", "9.999999999999999999"]
    for value, side in product(values, (0, np.inf)):
        tie = (Decimal(value) + Decimal(np.nextafter(value, side))) / 2
        texts += [f"{tie:.25f}"[:size] for size in (18, 19, 20)]
    assert column(texts) == list(map(float, texts))


@pytest.mark.parametrize(
    ("spelling", "signs"),
    [("{:,.2f}", ",."), ("{:,.2f}", ".,"), ("{:,.2f} €", "\xa0,"), ("${:,.2f}", "'.")],
)
def test_long_columns_of_dressed_numbers(column, spelling, signs):
    values = (np.random.default_rng(0).random(900) * 10.0 ** (np.arange(900) % 9)).round(2).tolist()
    texts = [spelling.format(value).translate(str.maketrans(",.", signs)) for value in values]
    assert column([*texts, "NA"]) == [*values, None]
    with pytest.raises(mf.DataError, match="Line 902"):
        column(
            [*texts, spelling.format(1234).replace("1", "0").translate(str.maketrans(",.", signs))]
        )


@pytest.mark.parametrize(
    "spelling",
    ["{0:%Y-%m-%dT%H:%M:%S}", "{0:%d.%m.%Y %X}", "{0.month}/{0.day}/{0.year} {0.hour}:{0:%M:%S}"],
)
def test_long_columns_of_times(column, spelling):
    times = [datetime(1950, 1, 1) + timedelta(seconds=3_456_789 * step) for step in range(900)]
    texts = list(map(spelling.format, times))
    assert column([*texts, ""]) == [*times, None]
    leap = spelling.format(datetime(2024, 2, 29, 23))
    for bad in leap.replace("2024", "2023"), leap.replace("23:", "25:"):
        with pytest.raises(mf.DataError, match="Line 902"):
            column([*texts, bad])


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("gbk", "北京 上海 其他 青绿 价格"),
        ("big5", "台北 高雄 新竹 台南 桃園"),
        ("cp932", "東京都 大阪府 北海道 神奈川県 とても満足しています どちらともいえない"),
        ("euc_jp", "東京都 大阪府 北海道 神奈川県 とても満足しています どちらともいえない"),
        ("cp1250", "Łódź Kraków Gdańsk Wrocław Częstochowa"),
        ("cp1251", "Москва да нет"),
        ("cp1253", "Αθήνα Πάτρα Θεσσαλονίκη"),
        ("cp1254", "İstanbul Muğla Eskişehir Çorum Aydın"),
        ("utf-16-le", "北京"),
        ("utf-8", "25°C"),
        ("ascii", "A+BCDE-x ~{ab~}"),
    ],
)
def test_any_encoding_with_enough_letters_is_read_rightly(write, encoding, words):
    words = words.split()
    text = "size,word,y\n" + "".join(f"{i},{word},k\n" for i in range(5) for word in words)
    read = mf.read_csv(write(text, encoding), "y", categorical=["word"])
    assert read["word"] == tuple(words) * 5


@pytest.mark.parametrize(
    ("encoding", "words"),
    [("cp1252", ["warm", "25°C"]), ("gbk", ["男", "女"]), ("cp1252", ["café"])],
)
def test_a_handful_of_special_letters_is_in_doubt(write, encoding, words):
    path = write("word,y\n" + "".join(f"{word},k\n" for word in words * 9), encoding)
    with pytest.raises(mf.DataError, match=r"line \d has '.+'. Pass encoding="):
        mf.read_csv(path, "y")
    assert mf.read_csv(path, "y", encoding=encoding, categorical=["word"])["word"][0] == words[0]


def test_a_category_called_total_may_stand_last(write):
    text = "brand,price,y\nShell,1.5,a\nBP,1.5,b\nShell,2,a\n"
    assert mf.read_csv(write(text + "Total,1.7,b\n"), "y")["brand"][-1] == "Total"
    for last in "Total,5,b", "Total,1.7,", "Total,1.7,all", "Total,1.7,3":
        with pytest.raises(mf.DataError, match="Line 5 holds totals"):
            mf.read_csv(write(text + last), "y")


def test_a_footer_is_left_out_or_kept_as_told(write):
    text = "a,b,y\np,1,k\nq,2,k\nr,4,k\n"
    path = write(text + "Total,7,\n\nSource: us\n,,\n")
    assert mf.read_csv(path, "y", footer_lines=2)["a"] == ("p", "q", "r")
    assert mf.read_csv(write(text + "Total,7,k\n"), "y", footer_lines=0)["a"][-1] == "Total"
    assert mf.read_csv(write(text + ",8,k\n"), "y")["b"] == (1, 2, 4, 8)


def test_many_categories_stay_apart(column):
    texts = [f"category {number % 3000}" for number in range(6000)]
    assert column(texts) == texts


def test_rows_are_read_by_the_models_schema(write):
    rows = [("007", 1, "x"), ("NA", 1, "x"), ("more", 1, "x")]
    tree = mf.grow(
        mf.table(rows, list("abc"), columns=["id", "n", "t"], categorical=["id"]), mf.ID3()
    )
    read = mf.read_rows(write("New\nnote;ID\nhi;NA\nho;007\n"), schema=tree)
    assert list(read) == [{"id": "NA"}, {"id": "007"}]
    assert list(mf.predict_many(tree, read)) == ["b", "a"]
    with pytest.raises(mf.UnknownColumnError, match="'id'"):
        mf.predict_many(tree, mf.read_rows(write("n\n1\n"), schema=tree))
    with pytest.raises(mf.DataError, match="Line 2 of column 'id' has '7', beside '007'"):
        mf.predict_many(tree, mf.read_rows(write("id\n7\n"), schema=tree))
    with pytest.raises(mf.DataError, match="Line 4 holds totals"):
        mf.read_rows(write("id,n\n007,1\nmore,1\nTotal,2\n"), schema=tree)


@pytest.mark.parametrize("bad", ["many", "9007199254740993", '"1,234"'])
def test_a_bad_cell_matters_only_where_its_column_is_used(write, bad):
    table = mf.table([("p", 1), ("q", 2)], ["a", "b"], columns=["word", "n"])
    by_word, by_n = (mf.grow(each, mf.ID3()) for each in (table, table.select(["n"])))
    rows = mf.read_rows(write(f"word,n\nq,1\np,{bad}\n"), schema=by_word)
    assert list(mf.predict_many(by_word, rows)) == ["b", "a"]
    for use in list, partial(mf.predict_many, by_n):
        with pytest.raises(mf.DataError, match="Line 3 of column 'n'"):
            use(rows)


def test_a_small_file_needs_no_heavy_import(write):
    script = (
        "import sys, melon_fp as mf; mf.read_csv(sys.argv[1], 'y');"
        "print({'numba', 'pandas', 'polars', 'dateutil'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", script, write("a,y\n1,k\n")]
    assert subprocess.check_output(command, text=True).strip() == "set()"


def test_clean_files_need_no_options(data_folder):
    for name, about in json.loads((data_folder / "uci/index.json").read_text("utf-8")).items():
        read = mf.read_csv(data_folder / f"uci/{name}.csv", about["target"], task=about["task"])
        texts = {column.name for column in read.schema.columns if column.kind == "categorical"}
        assert (len(read), read.set_aside) == (about["rows"], ())
        assert texts <= {*about["categorical"], "A11", "A14"}  # Written as 01 and 00202.
    melons = mf.read_csv(data_folder / "textbook/watermelon-2.0.csv", "好瓜")
    assert mf.grow(melons, mf.ID3()) == mf.grow(mf.datasets.watermelon("2.0"), mf.ID3())
