"""The words that pictures and notebook tables add to the data's own."""

from functools import lru_cache
from typing import NamedTuple

from melon_fp.report.wording import Language, number, say


class Phrases(NamedTuple):
    """Templates in one language."""

    title: str = "Decision tree"
    no_rows: str = "no rows"
    one_row: str = "1 row"
    rows: str = "{} rows"
    weighing: str = "weight {}"
    predicted: str = "predicted {}"
    class_weighted: str = "class-weighted {}"
    mean: str = "mean {}"
    one_leaf: str = "+ 1 leaf"
    leaves: str = "+ {} leaves"
    branches: str = "{} more branches"
    classes: str = "+ {} more"
    cut: str = "pruned → {}"
    hidden: str = "Drawn to depth {}; leaves hidden: {} of {}"
    pruned: str = "Dashed: cut by pruning, {} → {} leaves"
    shading: str = "Shading: the rate of {}, white at the overall {}"
    grounds: str = "Labels follow {}; counts and rates are as observed"
    row: str = "The row's path → {}"
    label: str = "label"
    weight: str = "weight"
    n_leaves: str = "leaves"
    accuracy: str = "accuracy"
    error: str = "root mean squared error"
    deviance: str = "mean Poisson deviance"
    training: str = "training"
    validation: str = "validation"
    unpruned: str = "unpruned"
    pre_pruning: str = "pre-pruning"
    post_pruning: str = "post-pruning"
    importance: str = "importance"
    largest: str = "{} (the largest {} of {})"
    comma: str = ", "
    id: str = "id"
    missing: str = "missing"
    classification: str = "classification"
    regression: str = "regression"
    set_aside: str = "row ids set aside: {}"
    tally: str = "weight: {}, columns: {:,}"
    all_rows: str = "all rows"
    column: str = "column"
    value: str = "value"
    sum: str = "sum"
    squares: str = "squares"
    top: str = "(top)"
    yes: str = "yes"
    no: str = "no"
    more: str = "… and {:,} more"
    scored: str = "Accuracy is weighted by {}."
    split_header: str = "node,tests,before,if split,split"
    cut_header: str = "node,tests,before,if cut,cut"


_PHRASES = {
    "en": Phrases(),
    "zh": Phrases(
        title="决策树",
        no_rows="无样本",
        one_row="1 个样本",
        rows="{} 个样本",
        weighing="权重 {}",
        predicted="预测概率 {}",
        class_weighted="类别加权后 {}",
        mean="均值 {}",
        one_leaf="+ 1 个叶结点",
        leaves="+ {} 个叶结点",
        branches="另有 {} 个分支",
        classes="另有 {} 类",
        cut="剪枝 → {}",
        hidden="画到第 {0} 层；{2} 个叶结点中有 {1} 个未画出",
        pruned="虚线为剪去的部分，叶结点 {} → {}",
        shading="底色表示“{}”的比例，白色为总体的 {}",
        grounds="判定依据为{}；数量和比例均为实际值",
        row="该样本的路径 → {}",
        label="标记",
        weight="权重",
        n_leaves="叶结点数",
        accuracy="精度",
        error="均方根误差",
        deviance="平均泊松偏差",
        training="训练集",
        validation="验证集",
        unpruned="未剪枝",
        pre_pruning="预剪枝",
        post_pruning="后剪枝",
        importance="重要性",
        largest="{0}（{2} 个属性中最大的 {1} 个）",
        comma="，",
        id="编号",
        missing="缺失",
        classification="分类",
        regression="回归",
        set_aside="不作为属性的编号列：{}",
        tally="总权重 {}，{:,} 个属性",
        all_rows="全部样本",
        column="属性",
        value="取值",
        sum="总和",
        squares="平方和",
        top="（根结点）",
        yes="是",
        no="否",
        more="……另有 {:,} 步",
        scored="精度已按{}加权。",
        split_header="结点,属性,划分前,划分后,是否划分",
        cut_header="结点,属性,剪枝前,剪枝后,是否剪枝",
    ),
}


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
