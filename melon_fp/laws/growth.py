"""Laws of the library's tables, trees and predictions, under every recipe and both tasks."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from math import ceil, fsum
from typing import cast

import melon_fp as mf
from melon_fp.laws.cases import Case
from melon_fp.laws.jobs import GrowTree, Table, Tree, grown, jobs, recipe_of, require_alike
from melon_fp.laws.stating import close, general_law, law, require, require_close, require_within
from melon_fp.strategies import NUMBERS, Sample, samples
from melon_fp.tree.nodes import preorder

_ANY = samples(task=None)


def _whole_weights(sample: Sample) -> Sample:
    return sample._replace(weights=sample.weights and tuple(map(ceil, sample.weights)))


def _every_third_weightless(sample: Sample) -> Sample:
    return sample._replace(weights=tuple((i + 1) % 3 for i in range(len(sample.rows))))


@general_law(_ANY, zh="无权样本构成的表，等于其前后两半各自构成的表之和。")
def tables_concatenate(case: Case, tabulate: Callable[[Sample], Table] = Sample.table) -> None:
    """The table of some unweighted rows is the sum of the tables of their two halves."""
    whole = case.training._replace(weights=None)
    if middle := len(whole.rows) // 2:
        upper, lower = (
            tabulate(whole._replace(rows=whole.rows[half], labels=whole.labels[half]))
            for half in (slice(middle), slice(middle, None))
        )
        require(
            upper + lower == tabulate(whole),
            "The halves add up to another table.",
            zh="两半相加得到另一张表。",
        )


@general_law(_ANY, zh="若某属性有权重为正的已知值，按它划分后，各子集的权重之和等于原表的权重。")
def partition_conserves_weight(
    case: Case,
    partition: Callable[[Table, str, float | None], Mapping[Hashable, Table]] = mf.partition,
) -> None:
    """Split by a column with a known value of some weight, the parts weigh what the table does."""
    table = mf.table(case.rows, case.labels, weights=case.training.weights, task=case.training.task)
    for name, column in zip(table.columns, zip(*case.rows, strict=True), strict=True):
        if known := [v for v, w in zip(column, table.weights, strict=True) if v is not None and w]:
            parts = partition(table, name, None if isinstance(known[0], str) else 0.5).values()
            total = fsum(weight for part in parts for weight in part.weights)
            require_close(
                f"The weight of the parts by {name}",
                total,
                fsum(table.weights),
                zh=f"按 {name} 划分的各子集的权重",
            )


@general_law(jobs(_ANY), zh="根结点的权重等于全表的权重；每次划分都把结点的权重分完，各类别亦然。")
def weight_is_conserved(case: Case, grow_tree: GrowTree = mf.grow) -> None:
    """The root holds the table's weight, and each split deals out all of its own, by class too."""
    tree, total = grown(case, grow_tree), fsum(case.training.table().weights)
    require_close(
        "The root's weight", fsum(tree.counts.values()) or tree.weight, total, zh="根结点的权重"
    )
    for node in preorder(tree):
        if not isinstance(node, mf.Leaf):
            require_close("The sum of the shares", fsum(node.shares), 1, zh="各分支比例之和")
            require_close(
                "The weight below",
                fsum(c.weight for c in node.children),
                node.weight,
                zh="子结点的权重",
            )
            for label, count in node.counts.items():
                below = fsum(child.counts[label] for child in node.children)
                require_close(
                    f"The weight of {label!r} below", below, count, zh=f"子结点中 {label!r} 的权重"
                )


@general_law(jobs(_ANY), zh="类别与属性值的次序给定后，打乱样本顺序仍生成同一棵树。")
def row_order_changes_nothing(case: Case, grow_tree: GrowTree = mf.grow) -> None:
    """Given the order of classes and categories, reordered rows grow the same tree."""
    table, tree, places = case.training.table(), grown(case, grow_tree), range(len(case.labels))
    for order in places[::-1], [*places[1::2], *places[::2]]:
        require_alike(grow_tree(table.take(order), recipe_of(case)), tree)


@general_law(
    jobs(samples(task=None, kinds=[NUMBERS])),
    zh="对连续值作严格递增变换（此处为 x³ + 1），只有划分点会改变。",
)
def increasing_rescaling_changes_nothing(case: Case, grow_tree: GrowTree = mf.grow) -> None:
    """A strictly increasing function of the numbers, here x³ + 1, moves only the thresholds."""
    rows = [[None if x is None else cast(float, x) ** 3 + 1 for x in row] for row in case.rows]
    rescaled = grow_tree(case.training._replace(rows=rows).table(), recipe_of(case))
    require_alike(rescaled, grown(case, grow_tree), thresholds=False)


@law(
    jobs(samples(task=None, gaps=False).map(_whole_weights), limited=False),
    numbers=True,
    zh="没有缺失值和规模限制时，权重为整数 k 的样本等同于它的 k 个副本。",
)
def weight_k_is_k_copies(case: Case, grow_tree: GrowTree = mf.grow) -> None:
    """With no gaps and no size limits, a row of whole weight k counts as k copies of it."""
    copies = [i for i, k in enumerate(case.training.table().weights) for _ in range(int(k))]
    copied = case.training._replace(weights=None).table().take(copies)
    require_alike(grown(case, grow_tree), grow_tree(copied, recipe_of(case)))


@general_law(
    jobs(_ANY.map(_every_third_weightless)),
    zh="类别与属性值的次序给定后，权重为 0 的样本可有可无。",
)
def weight_zero_is_no_row(case: Case, grow_tree: GrowTree = mf.grow) -> None:
    """Given the order of classes and categories, a row of weight 0 might as well be left out."""
    table = case.training.table()
    others = table.take([i for i, weight in enumerate(table.weights) if weight])
    require_alike(grown(case, grow_tree), grow_tree(others, recipe_of(case)))


@general_law(
    samples().map(lambda sample: Case(sample, None, mf.J48())),
    zh="在 `J48()` 下，每个划分的叶结点的训练错误少于把它当作叶结点时的错误。",
)
def a_j48_split_saves_errors(case: Case, grow_tree: GrowTree = mf.grow) -> None:
    """Under `J48()`, the leaves of a split make fewer training errors than it would as a leaf."""

    def errors(node: Tree, below: tuple[float, ...]) -> float:
        own = node.weight - node.counts[node.label]
        require(
            not below or fsum(below) < own,
            f"{node} saves none of {own:.10g} errors.",
            zh=f"{node} 未减少 {own:.10g} 个错误中的任何一个。",
        )
        return fsum(below) if below else own

    mf.fold_tree(grown(case, grow_tree), errors)


@general_law(
    samples(kinds=[NUMBERS]).map(lambda s: Case(s, None, mf.Oblique())),
    zh="在 `Oblique()` 下，把训练样本重新送入树中，各结点的权重不变。",
)
def an_oblique_tree_routes_rows_as_it_grew(case: Case, grow_tree: GrowTree = mf.grow) -> None:
    """Under `Oblique()`, the training rows, sent down again, give each node the weight it has."""
    tree = grown(case, grow_tree)
    require_alike(mf.recount(tree, case.training.table()), tree)


@general_law(
    jobs(samples(), validated=True),
    zh="即使有缺失值或未见过的取值，样本的各类概率也都非负且和为 1。",
)
def probabilities_sum_to_one(
    case: Case,
    predict_proba: Callable[[Tree, mf.Row], Mapping[Hashable, float]] = mf.predict_proba,
) -> None:
    """The class probabilities of a row, even with gaps or unseen values, are ≥ 0 and sum to 1."""
    tree = grown(case)
    for row in case.held_out.rows:
        chances = predict_proba(tree, row).values()
        require_within(
            f"The least probability for {row}", min(chances), 0, 1, zh=f"{row} 的最小概率"
        )
        require_close(f"The sum for {row}", fsum(chances), 1, zh=f"{row} 的概率之和")


@general_law(jobs(_ANY, validated=True), zh="批量预测与逐个预测的结果相同。")
def a_batch_predicts_as_its_rows_do(
    case: Case, predict_many: Callable[[Tree, mf.Rows], Sequence[Hashable]] = mf.predict_many
) -> None:
    """Predicting many rows at once gives what predicting each of them does."""
    tree, rows = grown(case), case.held_out.rows
    for row, said in zip(rows, predict_many(tree, rows), strict=True):
        alone = mf.predict(tree, row)
        require(
            close(said, alone),
            f"{row} gets {said!r} in a batch and {alone!r} alone.",
            zh=f"{row} 批量预测为 {said!r}，单独预测为 {alone!r}。",
        )
