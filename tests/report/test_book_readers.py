"""What a reader of the book sees: its language, its label column and its numbers for the melons."""

import pickle
import re
from functools import reduce

import pandas as pd
import polars as pl
import pytest

import melon_fp as mf
from melon_fp.report.wording import language_of

MELONS = mf.datasets.watermelon()
TRAIN, VALIDATION = mf.datasets.watermelon_split()
FRAME = pd.DataFrame({"编号": [7, 3, 12], "色泽": ["青", "青", "黑"], "好瓜": ["是", "是", "否"]})


def tally_of(table):
    return reduce(mf.add_row, table, mf.Tally())


def members(table, **options):
    return re.search(r"D = \{(.*)\}", mf.worksheet(table, mf.ID3(), **options))[1]


@pytest.mark.parametrize(
    ("columns", "classes", "language"),
    [
        (["年龄", "BMI"], [0, 1], "zh"),
        (["x0", "x1"], ["是", "否"], "zh"),
        (["age", "sex", "姓"], ["中文", "English", "Deutsch"], "en"),
        (["天気", "気温"], ["はい", "いいえ"], "en"),
    ],
)
def test_the_language_goes_by_names_and_classes(columns, classes, language):
    table = mf.table([["北京"] * len(columns)] * len(classes), classes, columns=columns)
    assert language_of(table.schema) == language


@pytest.mark.parametrize("language", ["zh", "en"])
def test_what_shows_itself_keeps_to_the_language_of_the_table(language):
    train, validation = mf.datasets.watermelon_split(language)
    gappy, tree = mf.datasets.watermelon("2.0-alpha", language), mf.grow(train, mf.ID3())
    values = tree, gappy, tally_of(gappy), next(mf.growth_steps(train, mf.ID3()))
    traces = (
        mf.pre_pruning_trace(train, mf.ID3(), validation),
        mf.post_pruning_trace(tree, validation),
    )
    for shown in [*(value._repr_html_() for value in values), *map(repr, traces)]:
        text = re.sub(r"<[^>]*>|Ent|Gini|log|&\w+;", "", shown)
        assert re.findall("[A-Za-z]{2,}" if language == "zh" else "[一-鿿]", text) == []


def test_a_loaded_tree_shows_as_it_did():
    tree = mf.grow(MELONS, mf.ID3())
    assert mf.from_json(mf.to_json(tree))._repr_html_() == tree._repr_html_()


@pytest.fixture(params=["csv", "parquet"])
def from_file(request, tmp_path):
    path = tmp_path / f"melons.{request.param}"
    getattr(FRAME, f"to_{request.param}")(path, index=False)
    return getattr(mf, f"read_{request.param}")(path, "好瓜")


def test_a_file_gives_its_label_name_and_its_ids(from_file):
    assert "<th>好瓜</th>" in from_file._repr_html_()
    assert members(from_file) == "7, 3, 12"


@pytest.mark.parametrize(
    "table",
    [
        TRAIN + VALIDATION,
        MELONS.select(["色泽"])[5:12],
        mf.table(FRAME[["色泽", "好瓜"]], "好瓜"),
        mf.table(FRAME[["色泽"]], FRAME["好瓜"]),
        mf.table(FRAME[["色泽"]], pl.Series("好瓜", ["是", "是", "否"])),
        mf.table(MELONS.rows, MELONS.labels, schema=MELONS),
    ],
)
def test_the_label_column_goes_by_its_name(table):
    assert "<th>好瓜</th>" in table._repr_html_()
    assert "<th>好瓜 = 是</th>" in tally_of(table)._repr_html_()
    assert "| 好瓜 = 是 |" in mf.worksheet(table, mf.ID3())


def test_the_label_name_is_text_and_no_part_of_any_value():
    one, other = (mf.table([{"x": "a", name: "y"}], name) for name in ("<b>|", "label"))
    assert (one, hash(one), tally_of(one)) == (other, hash(other), tally_of(other))
    assert tally_of(one) + tally_of(other) == tally_of(one + other)
    assert mf.to_json(mf.grow(one, mf.ID3())) == mf.to_json(mf.grow(other, mf.ID3()))
    assert "<b>" not in one._repr_html_() + tally_of(one)._repr_html_()
    assert r"\<b>\| = y" in mf.worksheet(one, mf.ID3())


def test_melons_keep_the_books_numbers():
    assert members(TRAIN) == "1, 2, 3, 6, 7, 10, 14, 15, 16, 17"
    assert members(TRAIN, path=["稍凹"]) == "6, 7, 15, 17"
    assert members(pickle.loads(pickle.dumps(VALIDATION))) == "4, 5, 8, 9, 11, 12, 13"
    assert (
        members(TRAIN.take([-1, 3]).select(["色泽"]) + VALIDATION[:1].select(["色泽"]))
        == "17, 6, 4"
    )
    blurry = mf.partition(mf.datasets.watermelon("2.0-alpha"), "纹理")["模糊"]
    assert members(blurry) == "8 (1/5), 10 (1/5), 11, 12, 16"
    assert members(TRAIN[-2:] + mf.table(TRAIN.rows[:1], ["是"], schema=TRAIN)) == "1, 2, 3"


def test_ids_win_by_gain_but_not_by_gain_ratio():
    melons = mf.datasets.watermelon(ids=True)
    ids = mf.candidates(melons, mf.ID3())[0]
    assert (ids.feature, ids.winner, mf.grow(melons, mf.C45()).feature) == ("编号", True, "纹理")
    scores = ids.gain, ids.intrinsic_value, ids.gain_ratio
    assert scores == pytest.approx((0.9975, 4.0875, 0.2440), abs=1e-4)
    assert melons.select(MELONS.columns) == MELONS


def test_shared_weights_are_rounded_for_reading():
    clear = mf.partition(mf.datasets.watermelon("2.0-alpha"), "纹理")["清晰"]
    assert "<td>0.466667</td>" in clear._repr_html_()
    assert "<td>6.46667</td>" in tally_of(clear)._repr_html_()
