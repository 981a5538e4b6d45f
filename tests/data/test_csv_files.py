import json
from datetime import date, datetime
from enum import Enum

import pandas as pd
import pytest

import melon_fp as mf

Ripe = Enum("Ripe", {"YES": 1, "NO": 0})


@pytest.fixture
def read(tmp_path):
    def run(content, target="y", **options):
        path = tmp_path / "data.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return mf.read_csv(path, target, **options)

    return run


def test_kinds_come_from_the_whole_column(read):
    text = (
        "\ufeffn,doors,day,time,note,none,y\r\n"
        '1,2,2020-01-02,2020-01-02 03:04,"a,\nb",,1\r\n'
        "-.5e1,5more,,,1_0,,0\r\n\r\n"
    )
    built = read(text)
    assert built.columns == ("n", "doors", "day", "time", "note", "none")
    assert built.rows == (
        (1, "2", date(2020, 1, 2), datetime(2020, 1, 2, 3, 4), "a,\nb", None),
        (-5, "5more", None, None, "1_0", None),
    )
    assert built.labels == ("1", "0")


def test_options_reach_the_text(read):
    text = "zip,grade,w,y\n007,2,0.5,1\n7,1,2,0\n"
    built = read(text, categorical=["zip"], ordinal={"grade": [1, 2]}, weights="w", label_type=Ripe)
    assert built.rows == (("007", 2), ("7", 1))
    assert (built.labels, built.weights) == ((Ripe.YES, Ripe.NO), (0.5, 2))
    assert read(text, task="regression").labels == (1, 0)
    assert read("色,y\n绿,是\n".encode("gbk"), encoding="gbk").labels == ("是",)
    assert len(read("a,y\n")) == 0


def test_a_schema_decides_what_text_means(read):
    first = mf.table([("5more", 4, True), ("2", 6, False)], [Ripe.NO, Ripe.YES], categorical=["x1"])
    built = read("x2,x1,x0,y\nfalse,6.0,2,YES\n", schema=first)
    assert built == first.take([1])


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "empty"),
        ("a,y\n1,b\n2\n", {}, "Line 3 has no label"),
        ("a,b,y\n1,2,b\nSource: us\n", {}, "Line 3 has 1 cells"),
        ("a,y\n1,b\n\n2,\n", {}, "Line 4 has no label"),
        ("a,a,y\n", {}, "'a' is repeated"),
        ("a,b\n1,2\n", {}, "no column 'y'"),
        ('a,y\n"1,b\n', {}, "quotes"),
        ("a,y\n1,b\n1,b\n12kg,c\n", {"numeric": ["a"]}, "Line 4 of column 'a' has '12kg'"),
        ("a,y\n9007199254740993,b\n", {}, "Line 2 of column 'a'.*cannot hold"),
        ("a,y\n1,0.5\n2,1.5\n", {}, 'task="regression"'),
        ("a,y\n绿,是\n".encode("gbk"), {"encoding": "utf-8"}, "Line 2 .*encoding="),
        ("a,y\n", {"encoding": "utf-9"}, "encoding is 'utf-9'"),
    ],
)
def test_bad_files_are_named(read, content, options, message):
    with pytest.raises(mf.MelonError, match=message):
        read(content, **options)


def test_an_absent_file_is_both_kinds_of_error(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent") as caught:
        mf.read_csv(tmp_path / "absent.csv", "y")
    assert isinstance(caught.value, mf.MelonError)


@pytest.mark.parametrize("name", ["adult", "anneal", "hypothyroid", "labor", "abalone"])
def test_real_files_read_as_pandas_reads_them(data_folder, name):
    about = json.loads((data_folder / "uci/index.json").read_text("utf-8"))[name]
    path, target = data_folder / f"uci/{name}.csv", about["target"]
    options = {"task": about["task"], "categorical": about["categorical"]}
    text = about["categorical"] + [target] * (about["task"] == "classification")
    frame = pd.read_csv(path, dtype=dict.fromkeys(text, str))
    assert mf.read_csv(path, target, **options) == mf.table(frame, target, **options)
