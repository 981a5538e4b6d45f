"""The words that pictures and notebook tables add to the data's own."""

from functools import lru_cache, partial

from melon_fp.report.wording import Language, number, say


class Phrases:
    """Templates in one language."""

    def __init__(self, language: Language) -> None:
        word = partial(say, language)
        self.title = word("Decision tree", "决策树")
        self.no_rows = word("no rows", "无样本")
        self.one_row = word("1 row", "1 个样本")
        self.rows = word("{} rows", "{} 个样本")
        self.weighing = word("weight {}", "权重 {}")
        self.predicted = word("predicted {}", "预测概率 {}")
        self.class_weighted = word("class-weighted {}", "类别加权后 {}")
        self.mean = word("mean {}", "均值 {}")
        self.one_leaf = word("+ 1 leaf", "+ 1 个叶结点")
        self.leaves = word("+ {} leaves", "+ {} 个叶结点")
        self.branches = word("{} more branches", "另有 {} 个分支")
        self.classes = word("+ {} more", "另有 {} 类")
        self.cut = word("pruned → {}", "剪枝 → {}")
        self.hidden = word(
            "Drawn to depth {}; leaves hidden: {} of {}",
            "画到第 {0} 层；{2} 个叶结点中有 {1} 个未画出",
        )
        self.pruned = word(
            "Dashed: cut by pruning, {} → {} leaves", "虚线为剪去的部分，叶结点 {} → {}"
        )
        self.shading = word(
            "Shading: the rate of {}, white at the overall {}",
            "底色表示“{}”的比例，白色为总体的 {}",
        )
        self.grounds = word(
            "Labels follow {}; counts and rates are as observed",
            "判定依据为{}；数量和比例均为实际值",
        )
        self.row = word("The row's path → {}", "该样本的路径 → {}")
        self.label = word("label", "标记")
        self.weight = word("weight", "权重")
        self.n_leaves = word("leaves", "叶结点数")
        self.accuracy = word("accuracy", "精度")
        self.error = word("root mean squared error", "均方根误差")
        self.deviance = word("mean Poisson deviance", "平均泊松偏差")
        self.training = word("training", "训练集")
        self.validation = word("validation", "验证集")
        self.unpruned = word("unpruned", "未剪枝")
        self.pre_pruning = word("pre-pruning", "预剪枝")
        self.post_pruning = word("post-pruning", "后剪枝")
        self.importance = word("importance", "重要性")
        self.largest = word("{} (the largest {} of {})", "{0}（{2} 个属性中最大的 {1} 个）")
        self.comma = word(", ", "，")
        self.id = word("id", "编号")
        self.missing = word("missing", "缺失")
        self.classification = word("classification", "分类")
        self.regression = word("regression", "回归")
        self.set_aside = word("row ids set aside: {}", "不作为属性的编号列：{}")
        self.tally = word("weight: {}, columns: {:,}", "总权重 {}，{:,} 个属性")
        self.all_rows = word("all rows", "全部样本")
        self.column = word("column", "属性")
        self.value = word("value", "取值")
        self.sum = word("sum", "总和")
        self.squares = word("squares", "平方和")
        self.top = word("(top)", "（根结点）")
        self.yes = word("yes", "是")
        self.no = word("no", "否")
        self.more = word("… and {:,} more", "……另有 {:,} 步")
        self.scored = word("Accuracy is weighted by {}.", "精度已按{}加权。")
        self.split_header = word(
            "node,tests,before,if split,split", "结点,属性,划分前,划分后,是否划分"
        )
        self.cut_header = word("node,tests,before,if cut,cut", "结点,属性,剪枝前,剪枝后,是否剪枝")


_PHRASES = {"en": Phrases("en"), "zh": Phrases("zh")}


def phrases(language: Language) -> Phrases:
    """Return the templates of a language."""
    return _PHRASES[say(language, "en", "zh")]


@lru_cache(maxsize=1024)
def count(weight: float) -> str:
    """Return a number of rows, which gaps and weights can make fractional.

    >>> count(24720.0), count(7 / 15)
    ('24,720', '0.47')
    """
    if not 0.01 <= weight < 1e15:
        return f"{weight:.1g}" if weight < 1 else number(weight)
    return f"{round(weight):,}" if weight >= 100 else f"{round(weight, 2 if weight < 10 else 1):g}"
