"""The numbers and figures of Zhou Zhihua's *Machine Learning*, chapter 4."""

from math import log2

import pytest

import melon_fp as mf
from tests.trees import close, outline

FEATURES = ("色泽", "根蒂", "敲声", "纹理", "脐部", "触感")
MULTIWAY_GINI = mf.ID3(criterion="gini")
watermelon = mf.datasets.watermelon


def about(expected):
    return pytest.approx(expected, abs=1e-4)


def scores(table, recipe, field="gain"):
    return {record.feature: getattr(record, field) for record in mf.candidates(table, recipe)}


def marked(table, recipe, field):
    return [feature for feature, mark in scores(table, recipe, field).items() if mark]


def under(table, *path):
    """Follow (feature, branch) or (feature, branch, threshold) steps down to a part of a table."""
    for feature, branch, *threshold in path:
        table = mf.partition(table, feature, *threshold)[branch]
    return table


def training():
    return mf.datasets.watermelon_split()[0]


@pytest.mark.parametrize(
    ("version", "recipe", "field", "expected"),
    [
        ("2.0", mf.ID3(), "gain", [0.1081, 0.1427, 0.1408, 0.3806, 0.2892, 0.0060]),
        ("2.0", mf.C45(), "intrinsic_value", [1.5799, 1.4021, 1.3328, 1.4466, 1.5486, 0.8740]),
        ("2.0", mf.C45(), "gain_ratio", [0.0684, 0.1018, 0.1056, 0.2631, 0.1867, 0.0069]),
        ("2.0", MULTIWAY_GINI, "gini_index", [0.4275, 0.4223, 0.4235, 0.2771, 0.3445, 0.4941]),
        ("2.0", mf.ID3(), "gini_index", [0.4275, 0.4223, 0.4235, 0.2771, 0.3445, 0.4941]),
        ("2.0", mf.CART(), "gini_index", [0.4373, 0.4392, 0.4392, 0.2859, 0.3620, 0.4941]),
        ("2.0-alpha", mf.ID3(), "gain", [0.2520, 0.1712, 0.1448, 0.4236, 0.2888, 0.0057]),
    ],
)
def test_scores_at_the_root(version, recipe, field, expected):
    table = watermelon(version)
    assert scores(table, recipe, field) == about(dict(zip(FEATURES, expected, strict=True)))
    assert marked(table, recipe, "winner") == marked(table, recipe, "tied") == ["纹理"]


def test_the_best_two_groups_set_one_category_apart():
    groups = scores(watermelon("2.0"), mf.CART(), "groups")
    for feature, alone in zip(
        FEATURES, ["浅白", "硬挺", "清脆", "清晰", "平坦", "硬滑"], strict=True
    ):
        assert (alone,) in groups[feature]


def test_impurities():
    melons = watermelon("2.0")
    assert mf.entropy(melons.labels) == about(0.9975)
    assert mf.gini(melons.labels) == about(0.4983)
    assert mf.grow(melons, mf.ID3()).impurity == about(0.9975)
    assert mf.grow(melons, mf.CART()).impurity == about(0.4983)
    by_colour = {c: mf.entropy(part.labels) for c, part in mf.partition(melons, "色泽").items()}
    assert by_colour == about({"青绿": 1.0, "乌黑": 0.9183, "浅白": 0.7219})
    assert mf.entropy(["是", "否"], [8, 9]) == about(0.9975)
    assert mf.entropy({"是": 8, "否": 9}) == mf.entropy(melons) == about(0.9975)
    assert mf.gini(["是", "否"], [8, 9]) == about(0.4983)


def test_class_counts_of_table_4_1():
    melons = watermelon("2.0")
    counts = {
        feature: " ".join(
            f"{list(part.labels).count('是')}/{list(part.labels).count('否')}"
            for part in mf.partition(melons, feature).values()
        )
        for feature in FEATURES
    }
    assert counts == {
        "色泽": "3/3 4/2 1/4",
        "根蒂": "5/3 3/4 0/2",
        "敲声": "6/4 2/3 0/2",
        "纹理": "7/2 1/4 0/3",
        "脐部": "5/2 3/3 0/4",
        "触感": "6/6 2/3",
    }


def test_gains_among_clear_melons():
    clear = under(watermelon("2.0"), ("纹理", "清晰"))
    assert list(scores(clear, mf.ID3()).values()) == about(
        [0.0431, 0.4581, 0.3309, 0, 0.4581, 0.4581]
    )
    assert "纹理" not in marked(clear, mf.ID3(), "separates")


def test_gains_of_table_4_2():
    expected = dict(zip(FEATURES, [0.2755, 0.1145, 0.1735, 0.1735, 0.2755, 0], strict=True))
    assert scores(training(), mf.ID3()) == about(expected)


def test_gain_falls_for_the_row_number_and_gain_ratio_does_not():
    melons = watermelon("2.0")
    rows = [(i, *row) for i, row in enumerate(melons.rows, 1)]
    table = mf.table(rows, melons.labels, columns=["编号", *FEATURES], categorical=["编号"])
    number = mf.candidates(table, mf.ID3())[0]
    assert [number.gain, number.intrinsic_value, number.gain_ratio] == about(
        [0.9975, 4.0875, 0.2440]
    )
    recipes = mf.ID3(), mf.C45(criterion="gain_ratio"), mf.C45()
    assert [mf.grow(table, recipe).feature for recipe in recipes] == ["编号", "纹理", "纹理"]


def test_continuous_values():
    melons = watermelon("3.0")
    density, sugar = mf.candidates(melons, mf.C45())[-2:]
    assert [density.threshold, density.gain, density.gain_ratio] == about([0.3815, 0.2624, 0.3334])
    assert [sugar.threshold, sugar.gain, sugar.gain_ratio] == about([0.1260, 0.3493, 0.3997])
    assert [len({row[i] for row in melons.rows}) - 1 for i in (-2, -1)] == [16, 16]
    assert mf.grow(melons, mf.C45()).feature == "含糖率"


def test_gain_with_gaps_is_that_of_the_known_rows_times_rho():
    melons = watermelon("2.0-alpha")
    known = [[i for i, row in enumerate(melons.rows) if row[j] is not None] for j in range(6)]
    assert list(map(len, known)) == [14, 15, 15, 15, 15, 15]
    coloured = melons.take(known[0])
    assert mf.entropy(coloured.labels) == about(0.9852)
    assert scores(coloured, mf.ID3())["色泽"] == about(0.3060)
    intrinsic_value = -sum(n / 14 * log2(n / 14) for n in (6, 4, 4))
    assert scores(melons, mf.C45(), "intrinsic_value")["色泽"] == about(intrinsic_value)
    falls = scores(melons, MULTIWAY_GINI)
    assert [falls[f] for f in ("纹理", "脐部", "色泽")] == about([0.2443, 0.1535, 0.1289])


def test_rows_8_and_10_enter_every_branch_with_part_of_their_weight():
    melons = watermelon("2.0-alpha")
    shares, weights = (7 / 15, 5 / 15, 3 / 15), (119 / 15, 17 / 3, 17 / 5)
    parts = mf.partition(melons, "纹理")
    assert list(parts) == ["清晰", "稍糊", "模糊"]
    for part, share, weight in zip(parts.values(), shares, weights, strict=True):
        shared = {row: w for row, w in zip(part.rows, part.weights, strict=True) if w != 1}
        assert shared == close({melons.rows[7]: share, melons.rows[9]: share})
        assert sum(part.weights) == close(weight)
    tree = mf.grow(melons, mf.ID3())
    assert tree.shares == close(shares)
    assert tuple(child.weight for child in tree.children) == close(weights)


@pytest.mark.parametrize(
    ("name", "target", "ignore", "expected", "root"),
    [
        ("melons-12", "好瓜", ["编号"], [0.0817, 0.3500, 0], "纹理"),
        ("melons-10", "好瓜", [], [0.2755, 0.4000, 0.4390], "敲声"),
        ("adult-stretch", "inflated", [], [0, 0, 0.4200, 0.4200], "act"),
    ],
)
def test_gains_of_other_small_tables(data_folder, name, target, ignore, expected, root):
    table = mf.read_csv(data_folder / "textbook" / f"{name}.csv", target, ignore=ignore)
    assert list(scores(table, mf.ID3()).values()) == about(expected)
    tree = mf.grow(table, mf.ID3())
    assert tree.feature == root
    assert mf.accuracy(tree, table) == close(11 / 12 if name == "melons-12" else 1)


# The book prints this split with its leaves swapped, against its own data.
BY_TOUCH = ("触感", {"硬滑": "否", "软粘": "是"})
# Figures 4.4 and 4.9 share this subtree.
BY_COLOUR = ("色泽", {"青绿": "是", "乌黑": ("触感", {"硬滑": "是", "软粘": "否"}), "浅白": "是*"})
CLEAR = ("根蒂", {"蜷缩": "是", "稍蜷": BY_COLOUR, "硬挺": "否"})


@pytest.mark.parametrize("recipe", [mf.ID3(), MULTIWAY_GINI], ids=["gain", "gini"])
class TestFiguresThatGainAndGiniShare:
    def test_figure_4_4(self, recipe):
        tree = mf.grow(watermelon("2.0"), recipe)
        assert outline(tree) == ("纹理", {"清晰": CLEAR, "稍糊": BY_TOUCH, "模糊": "否"})
        assert tree.groups == (("清晰",), ("稍糊",), ("模糊",))
        assert (mf.depth(tree), len(mf.leaves(tree))) == (4, 9)

    def test_figure_4_5(self, recipe):
        train, validation = mf.datasets.watermelon_split()
        node_6 = ("纹理", {"清晰": "否", "稍糊": "是", "模糊": "是*"})
        node_5 = ("色泽", {"青绿": "是", "乌黑": node_6, "浅白": "是*"})
        node_3 = ("根蒂", {"蜷缩": "否", "稍蜷": node_5, "硬挺": "是*"})
        node_2 = ("色泽", {"青绿": "是", "乌黑": "是", "浅白": "否"})
        tree = mf.grow(train, recipe)
        assert outline(tree) == ("脐部", {"凹陷": node_2, "稍凹": node_3, "平坦": "否"})
        assert mf.accuracy(tree, validation) == close(3 / 7)

    def test_figure_4_8(self, recipe):
        by_density = ("密度", {"≤0.3815": "否", ">0.3815": "是"})
        expected = ("纹理", {"清晰": by_density, "稍糊": BY_TOUCH, "模糊": "否"})
        assert outline(mf.grow(watermelon("3.0"), recipe)) == expected


def test_figure_4_9():
    muffled = ("脐部", {"凹陷": "否", "稍凹": "是", "平坦": "是*"})
    slightly_blurry = ("敲声", {"浊响": muffled, "沉闷": "否", "清脆": "否"})
    blurry = ("色泽", {"乌黑": "是", "青绿": "否", "浅白": "否"})
    tree = mf.grow(watermelon("2.0-alpha"), mf.ID3())
    assert outline(tree) == ("纹理", {"清晰": CLEAR, "稍糊": slightly_blurry, "模糊": blurry})
    assert leaf_weights(tree) == close(
        {
            "清晰 蜷缩": 5,
            "清晰 硬挺": 7 / 15,
            "清晰 稍蜷 青绿": 1,
            "清晰 稍蜷 浅白": 0,
            "清晰 稍蜷 乌黑 硬滑": 7 / 15,
            "清晰 稍蜷 乌黑 软粘": 1,
            "稍糊 沉闷": 3,
            "稍糊 清脆": 1 / 3,
            "稍糊 浊响 凹陷": 1,
            "稍糊 浊响 稍凹": 4 / 3,
            "稍糊 浊响 平坦": 0,
            "模糊 乌黑": 1 / 5,
            "模糊 青绿": 1 / 5,
            "模糊 浅白": 3,
        }
    )


def leaf_weights(tree):
    def combine(node, below):
        if not below:
            return {"": node.weight}
        return {
            f"{category} {path}".strip(): weight
            for (category,), paths in zip(node.groups, below, strict=True)
            for path, weight in paths.items()
        }

    return mf.fold_tree(tree, combine)


def test_figure_4_10():
    last = ("密度", {"≤0.56": "是", ">0.56": "否"})
    dense = ("含糖率", {"≤0.2045": last, ">0.2045": "是"})
    sweet = ("密度", {"≤0.3815": "否", ">0.3815": dense})
    tree = mf.grow(watermelon("3.0-alpha"), mf.ID3())
    assert outline(tree) == ("含糖率", {"≤0.126": "否", ">0.126": sweet})


def test_figure_4_13_built_by_hand_gets_every_melon_right():
    yes, no = mf.Leaf("是"), mf.Leaf("否")
    inner = mf.ThresholdSplit(mf.Linear({"密度": -0.365, "含糖率": 0.366}), -0.158, (no, yes))
    tree = mf.ThresholdSplit(mf.Linear({"密度": -0.8, "含糖率": -0.044}), -0.313, (inner, no))
    melons = watermelon("3.0-alpha")
    rows = [dict(zip(melons.columns, row, strict=True)) for row in melons.rows]
    assert [mf.predict(tree, row) for row in rows] == list(melons.labels)
    assert mf.accuracy(tree, melons) == 1


NODE_5 = [("脐部", "稍凹"), ("根蒂", "稍蜷")]
LAST = [("含糖率", ">", 0.126), ("密度", ">", 0.3815), ("含糖率", "≤", 0.2045)]


@pytest.mark.parametrize(
    ("version", "path", "tied"),
    [
        ("2.0", [("纹理", "清晰")], ["根蒂", "脐部", "触感"]),
        ("2.0", [("纹理", "清晰"), ("根蒂", "稍蜷")], ["色泽", "触感"]),
        ("training", [], ["脐部", "色泽"]),
        ("training", [("脐部", "凹陷")], ["色泽", "根蒂", "纹理"]),
        ("training", NODE_5[:1], ["根蒂", "敲声", "触感"]),
        ("training", NODE_5, ["色泽", "纹理"]),
        ("3.0", [("纹理", "稍糊")], ["触感", "密度"]),
        ("2.0-alpha", [("纹理", "模糊")], ["色泽", "根蒂", "脐部"]),
        ("3.0-alpha", LAST, ["密度", "含糖率"]),
    ],
)
def test_the_earliest_of_tied_columns_wins(version, path, tied):
    table = under(training() if version == "training" else watermelon(version), *path)
    assert marked(table, mf.ID3(), "tied") == tied
    assert marked(table, mf.ID3(), "winner") == tied[:1]


def test_the_thresholds_that_lose_ties():
    blurry = under(watermelon("3.0"), ("纹理", "稍糊"))
    assert scores(blurry, mf.ID3(), "threshold")["密度"] == about(0.56)
    last = under(watermelon("3.0-alpha"), *LAST)
    assert scores(last, mf.ID3(), "threshold")["含糖率"] == about(0.155)


def test_file_order_gives_another_tree_than_figure_4_5():
    train, validation = mf.datasets.watermelon_split()
    tree = mf.grow(train.select(FEATURES), mf.ID3())
    assert (tree.feature, mf.accuracy(tree, validation)) == ("色泽", close(2 / 7))


def test_gini_does_not_give_figure_4_10():
    tree = mf.grow(watermelon("3.0-alpha"), MULTIWAY_GINI)
    assert (tree.feature, tree.threshold) == ("含糖率", about(0.2045))


def test_c45_does_not_give_figure_4_4():
    melons = watermelon("2.0")
    ratios = scores(under(melons, ("纹理", "清晰")), mf.C45(), "gain_ratio")
    assert [ratios["触感"], ratios["根蒂"]] == about([0.4989, 0.3389])
    assert mf.grow(melons, mf.C45()).children[0].feature == "触感"


@pytest.mark.parametrize(
    ("values", "labels", "limits", "threshold", "gain"),
    [
        ([1, 2, 2], "AAB", {}, 1.5, 0.2516),
        ([1, 2, 3, 4], "AAAB", {"min_samples_leaf": 2}, 2.5, 0.3113),
    ],
)
def test_a_cut_between_equal_labels_can_be_the_only_one(values, labels, limits, threshold, gain):
    table = mf.table([(value,) for value in values], list(labels))
    (record,) = mf.candidates(table, mf.ID3(**limits))
    assert [record.threshold, record.gain] == about([threshold, gain])
    assert mf.grow(table, mf.ID3(**limits)).threshold == threshold
