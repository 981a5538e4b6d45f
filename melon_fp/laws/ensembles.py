"""Laws of forests and of boosting."""

from collections.abc import Callable, Hashable, Iterable
from concurrent.futures import ThreadPoolExecutor
from math import fsum, prod, sqrt
from typing import cast

from attrs import evolve

import melon_fp as mf
from melon_fp.laws.cases import Case
from melon_fp.laws.jobs import grown, jobs, recipe_of
from melon_fp.laws.stating import general_law, require, require_close, require_within
from melon_fp.strategies import samples

_ANY_JOB, _CLASSIFYING_JOB = jobs(samples(task=None)), jobs(samples())
_ROUNDS = 4


@general_law(_ANY_JOB, zh="不采样且只有一棵树的森林，就是该算法生成的树，预测也相同。")
def a_forest_of_one_unsampled_tree_is_that_tree(
    case: Case, random_forest: Callable[..., mf.Forest[Hashable]] = mf.random_forest
) -> None:
    """With no sampling of its own, a forest of one holds the recipe's tree and predicts as it."""
    table, recipe, tree = case.training.table(), recipe_of(case), grown(case)
    forest = random_forest(
        table, recipe, trees=1, bootstrap=False, max_features=recipe.max_features
    )
    require(forest.trees == (tree,), "The forest holds another tree.", zh="森林中是另一棵树。")
    said = mf.predict_many(forest, table)
    require(
        said == mf.predict_many(tree, table),
        "The forest predicts otherwise than its tree.",
        zh="森林与其中的树预测不同。",
    )


@general_law(_ANY_JOB, zh="多线程生成的森林与单线程生成的相同。")
def the_number_of_workers_changes_nothing(
    case: Case, random_forest: Callable[..., mf.Forest[Hashable]] = mf.random_forest
) -> None:
    """A forest grown by several workers equals the one grown by a single thread."""
    table, recipe = case.training.table(), recipe_of(case)
    with ThreadPoolExecutor(2) as pool:
        shared = random_forest(table, recipe, trees=3, executor=pool)
    require(
        shared == random_forest(table, recipe, trees=3, threads=1),
        "The forests differ.",
        zh="两个森林不同。",
    )


@general_law(_CLASSIFYING_JOB, zh="AdaBoost 每一轮的样本权重都非负且和为 1。")
def boosting_weights_stay_a_distribution(
    case: Case, adaboost_rounds: Callable[..., Iterable[mf.Round[Hashable]]] = mf.adaboost_rounds
) -> None:
    """In every round of AdaBoost the row weights are ≥ 0 and sum to 1."""
    for played in adaboost_rounds(case.training.table(), recipe_of(case), rounds=_ROUNDS):
        require_within("The least weight", min(played.weights), 0, 1, zh="最小权重")
        require_close("The sum of the weights", fsum(played.weights), 1, zh="权重之和")


@general_law(
    jobs(samples(), limited=False),
    zh="有 K 个类别时，若每轮错误率 e 都优于随机猜测，"
    "训练误差不超过各轮 K √(e (1 - e) / (K - 1)) 之积。",
)
def adaboost_stays_under_its_error_bound(
    case: Case, adaboost: Callable[..., mf.AdaBoost[Hashable]] = mf.adaboost
) -> None:
    """With K classes, training error is at most the product of K √(e (1 - e) / (K - 1)) over the
    rounds' errors e, if each beats chance."""
    table = case.training.table()
    stump = evolve(recipe_of(case), max_depth=1, class_weight=None)
    model = adaboost(table, stump, rounds=_ROUNDS)
    k = len({label for label, weight in zip(table.labels, table.weights, strict=True) if weight})
    if max(model.errors) < 1 - 1 / k:
        bound = prod(k * sqrt(e * (1 - e) / (k - 1)) for e in model.errors)
        require_within("The training error", 1 - mf.accuracy(model, table), 0, bound, zh="训练误差")


@general_law(_ANY_JOB, zh="各属性的贡献之和等于预测值减去基准值，缺失值也不例外。")
def contributions_add_up_to_the_prediction(
    case: Case, contributions: Callable[..., mf.Contributions] = mf.contributions
) -> None:
    """A row's contributions add up to a tree's or a forest's prediction less the base value."""
    table = case.training.table()
    for model in grown(case), mf.random_forest(table, recipe_of(case), trees=2):
        found = contributions(model, table)
        for row, parts in zip(table.rows, found, strict=True):
            whole = (
                mf.predict_proba(model, row)[found.positive]
                if table.schema.classes
                else mf.predict(model, row)
            )
            require_close(
                "The sum", found.base + fsum(parts.values()), cast(float, whole), zh="总和"
            )
