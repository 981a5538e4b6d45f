"""The worksheet shows the book's numbers, and agrees with the search."""

import re
from datetime import date
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import melon_fp as mf
from melon_fp.datasets import watermelon, watermelon_split
from melon_fp.report.alignment import cells
from tests.strategies import CRITERIA, jobs, samples

SIX = ("色泽", "根蒂", "敲声", "纹理", "脐部", "触感")
worksheet = partial(mf.worksheet, language="en")
MELONS, GAPPY = watermelon("2.0"), watermelon("2.0-alpha")


def grids(sheet):
    """Return each table as {first cell: {heading: cell}}."""
    blocks = [block.splitlines() for block in sheet.split("\n\n") if block.startswith("|")]
    split = [[[c.strip() for c in re.split(r"(?<!\\)\|", r)[1:-1]] for r in b] for b in blocks]
    return [{row[0]: dict(zip(g[0], row, strict=True)) for row in g[2:]} for g in split]


def scores(sheet, heading):
    return {name.split()[0]: float(row[heading]) for name, row in grids(sheet)[-1].items()}


@pytest.mark.parametrize(
    ("table", "recipe", "path", "heading", "expected"),
    [
        (MELONS, mf.ID3(), [], "Gain", "0.1081 0.1427 0.1408 0.3806 0.2892 0.0060"),
        (MELONS, mf.ID3(), [], "IV", "1.5799 1.4021 1.3328 1.4466 1.5486 0.8740"),
        (MELONS, mf.C45(), [], "Gain ratio", "0.0684 0.1018 0.1056 0.2631 0.1867 0.0069"),
        (MELONS, mf.ID3(), [], "Gini index", "0.4275 0.4223 0.4235 0.2771 0.3445 0.4941"),
        (MELONS, mf.CART(), [], "Gini index", "0.4373 0.4392 0.4392 0.2859 0.3620 0.4941"),
        (MELONS, mf.ID3(), ["清晰"], "Gain", "0.0431 0.4581 0.3309 - 0.4581 0.4581"),
        (MELONS, mf.C45(), ["清晰"], "Gain ratio", "- 0.3389 - - - 0.4989"),
        (watermelon_split()[0], mf.ID3(), [], "Gain", "0.2755 0.1145 0.1735 0.1735 0.2755 0"),
        (GAPPY, mf.ID3(), [], "Gain", "0.2520 0.1712 0.1448 0.4236 0.2888 0.0057"),
        (GAPPY, mf.ID3(), [], "Fall in Gini", "0.1289 - - 0.2443 0.1535 -"),
    ],
)
def test_the_books_scores(table, recipe, path, heading, expected):
    shown = scores(worksheet(table, recipe, path=path), heading)
    wanted = {name: float(x) for name, x in zip(SIX, expected.split(), strict=True) if x != "-"}
    assert {name: shown[name] for name in wanted} == wanted


def test_the_books_counts_and_entropies():
    whole, *features, _ = grids(worksheet(MELONS, mf.ID3()))
    assert (whole["D"]["Ent"], whole["D"]["Gini"]) == ("0.9975", "0.4983")
    colors = [(row["Share"], row["Ent"]) for row in features[0].values()]
    assert colors == [("6/17", "1.0000"), ("6/17", "0.9183"), ("5/17", "0.7219")]
    counts = [" ".join(f"{row['是']}/{row['否']}" for row in g.values()) for g in features]
    assert "; ".join(counts) == (
        "3/3 4/2 1/4; 5/3 3/4 0/2; 6/4 2/3 0/2; 7/2 1/4 0/3; 5/2 3/3 0/4; 6/6 2/3"
    )


def test_an_id_fools_gain_but_not_the_ratio():
    rows = [(str(i), *row) for i, row in enumerate(MELONS.rows)]
    table = mf.table(rows, MELONS.labels, columns=["编号", *SIX], categorical=["编号"])
    row = grids(worksheet(table, mf.ID3()))[-1]["编号 ✓"]
    assert (row["Gain"], row["IV"], row["Gain ratio"]) == ("0.9975", "4.0875", "0.2440")
    assert "选择 **纹理**" in worksheet(table, mf.C45(), language="zh")


def test_the_books_thresholds():
    _, density, _, sugar, _, choice = grids(worksheet(watermelon("3.0-alpha"), mf.C45()))
    assert len(density) == len(sugar) == 16
    best = density["0.3815 ✓"], sugar["0.126 ✓"]
    assert [(r["Gain"], r["Gain ratio"]) for r in best] == [
        ("0.2624", "0.3334"),
        ("0.3493", "0.3997"),
    ]
    assert list(choice) == ["密度 ≤ 0.3815", "含糖率 ≤ 0.126 ✓"]


def test_the_books_fractions():
    root = worksheet(GAPPY, mf.ID3())
    assert "ρ = 14/17; over the known rows, Ent = 0.9852, Gini = 0.4898" in root
    assert "= 14/17 × 0.3060 = 0.2520" in root
    assert root.count("ρ = 15/17") == 5
    for texture, share, weight in [
        ("清晰", "7/15", "119/15"),
        ("稍糊", "1/3", "17/3"),
        ("模糊", "1/5", "17/5"),
    ]:
        sheet = worksheet(GAPPY, mf.ID3(), path=[texture])
        assert f"8 ({share})" in sheet
        assert f"10 ({share})" in sheet
        assert grids(sheet)[0]["D"]["Total"] == weight
    assert "**色泽**, by information gain. It ties with 根蒂, 脐部;" in sheet


def test_the_values_of_a_binary_split_add_up_with_the_gaps():
    values = grids(worksheet(GAPPY.select(["纹理"]), mf.CART()))[1]
    assert [row["Share"] for row in values.values()] == ["7/17", "5/17", "3/17", "2/17"]
    assert "(missing)" in values


@pytest.mark.parametrize("missing", ["share", "learn"])
@pytest.mark.parametrize("heading", ["Gain", "Fall in Gini", "Fall in MSE"])
def test_a_cut_list_of_thresholds_keeps_the_best(heading, missing):
    random = np.random.default_rng(1)
    x, labels = random.integers(40, size=(90, 1)).astype(float), random.integers(4, size=90)
    x[:20], task = np.nan, "regression" if "MSE" in heading else "classification"
    table = mf.table(x, labels, task=task, weights=random.uniform(1, 3, 90))
    recipe = mf.CART(criterion="entropy" if heading == "Gain" else "gini", missing=missing)
    every, few = (grids(worksheet(table, recipe, max_rows=n))[1] for n in (99, 12))
    best = sorted(every, key=lambda cut: -float(every[cut][heading]))[:12]
    assert few == {cut: every[cut] for cut in best}


def test_the_chosen_threshold_is_listed_though_others_gain_more():
    table = mf.table([(i,) for i in range(12)], list("abbbbbbbbbbb"))
    assert list(grids(worksheet(table, mf.CART(min_samples_leaf=5), max_rows=1))[1]) == ["4.5 ✓"]


def test_leaves_say_why_they_are_leaves():
    assert "the same label, so this is a leaf: 否." in worksheet(MELONS, mf.ID3(), path=["模糊"])
    assert "No row comes here" in worksheet(MELONS, mf.ID3(), path=["清晰", "稍蜷", "浅白"])
    assert "a stopping rule" in worksheet(MELONS, mf.ID3(max_depth=1), path=["清晰"])
    with pytest.raises(mf.TreeError, match="no branch"):
        worksheet(MELONS, mf.ID3(), path=["青绿"])


@given(jobs(samples(task=None), criterion=st.sampled_from([*CRITERIA, "j48"])))
def test_the_sums_agree_with_the_search(job):
    sample, recipe = job
    table = sample.table()
    sheet = worksheet(table, recipe)
    records = [record for record in mf.candidates(table, recipe) if record.separates]
    heading = {"gini": "Fall in Gini", "j48": "J48 gain"}.get(recipe.criterion, "Gain")
    heading = "Fall in MSE" if sample.task == "regression" else heading
    rows = grids(sheet)[-1].items() if records else ()
    for record, (name, row) in zip(records, rows, strict=True):
        assert name.startswith(record.feature)
        assert (name[-1] == "✓", name[-1] in "✓=") == (record.winner, record.tied)
        assert float(row[heading]) == pytest.approx(record.gain, abs=1e-4, rel=1e-4)
        if heading in ("Gain", "Fall in Gini"):
            assert float(row["IV"]) == pytest.approx(record.intrinsic_value, abs=1e-4)
            assert float(row["Gini index"]) == pytest.approx(record.gini_index, abs=1e-4)


@given(jobs(samples(task=None), limited=False))
def test_a_node_below_the_root_is_the_grown_trees(job):
    sample, recipe = job
    for branch, child in enumerate(mf.grow(sample.table(), recipe).children):
        sheet = worksheet(sample.table(), recipe, path=[branch])
        assert (f"Split on **{child.feature}**" if child.children else " a leaf") in sheet


def test_large_tables_give_a_bounded_sheet():
    random = np.random.default_rng(0)
    rows = [(f"c{i % 50}", date(2024, 1, 1 + i % 28), *random.random(5)) for i in range(200)]
    sheet = worksheet(mf.table(rows, [i % 10 for i in range(200)]), mf.ID3(), max_rows=4)
    assert len(sheet.splitlines()) < 130
    for statement in "3 of 7 features", "46 of 50 values", "195 of 199 thresh", "6 of 10 classes":
        assert f"Not shown: {statement}" in sheet


def test_names_stay_text_and_columns_line_up():
    table = mf.table([("<b>|青",), ("$x$\n",)], ["*a*", "[b]"], columns=["_{f}_"])
    sheet = worksheet(table, mf.ID3(), language="zh")
    assert sheet._repr_markdown_() == sheet
    assert list(grids(sheet)[1]) == [r"\<b>\|青", r"\$x\$\\n"]
    assert r"### \_{f}\_" in sheet
    assert r"\*a\*" in sheet
    for block in sheet.split("\n\n"):
        assert not block.startswith("|") or len(set(map(cells, block.splitlines()))) == 1
