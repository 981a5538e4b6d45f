"""Laws of the library's pruners, under every recipe and both tasks."""

from collections.abc import Callable, Sequence
from itertools import pairwise, product
from math import inf
from typing import Protocol, cast

from attrs import evolve

import melon_fp as mf
from melon_fp.laws.cases import Case
from melon_fp.laws.jobs import (
    GrowTree,
    Table,
    Tree,
    grown,
    jobs,
    loss,
    recipe_of,
    require_alike,
    require_nested,
)
from melon_fp.laws.stating import close, general_law, law, require, require_within
from melon_fp.pruning.reduced_error import Ties
from melon_fp.strategies import NUMBERS, samples


class PostPrune(Protocol):
    def __call__(self, tree: Tree, validation: Table, /, *, ties: Ties) -> Tree: ...


class GrowValidated(Protocol):
    def __call__(self, table: Table, recipe: mf.Recipe, /, *, validation: Table) -> Tree: ...


_ANY = samples(task=None)
_VALIDATED = jobs(_ANY, limited=False, validated=True)
_TIES: tuple[Ties, ...] = ("keep", "cut")


@general_law(
    _VALIDATED,
    zh="无论平局时是否剪枝，验证集精度都不下降，平方误差都不上升；"
    "有缺失值、权重、未见取值或类别时亦然。",
)
def post_pruning_never_lowers_validation_accuracy(
    case: Case, post_prune: PostPrune = mf.post_prune
) -> None:
    """Under either tie rule, validation accuracy never falls nor squared error rises, even with
    gaps, weights, unseen values and unseen classes."""
    tree, validation = grown(case), case.held_out.table()
    for ties in _TIES:
        after = loss(post_prune(tree, validation, ties=ties), validation)
        require_within(
            f"With ties={ties!r}, the error",
            after,
            0,
            loss(tree, validation),
            zh=f"ties={ties!r} 时的误差",
        )


@general_law(_VALIDATED, zh="后剪枝只把子树换成叶结点，叶结点保留训练时的类别和权重。")
def a_post_pruned_tree_is_nested_in_its_source(
    case: Case, post_prune: PostPrune = mf.post_prune
) -> None:
    """Post-pruning only turns subtrees into leaves, which keep their training label and weight."""
    tree = grown(case)
    for ties in _TIES:
        require_nested(post_prune(tree, case.held_out.table(), ties=ties), tree)


@general_law(
    jobs(samples(), limited=False, validated=True),
    zh="取 `ties='keep'` 时，后剪枝要么提高验证集精度，要么不改动树。",
)
def keeping_ties_cuts_only_for_a_gain(case: Case, post_prune: PostPrune = mf.post_prune) -> None:
    """With `ties="keep"`, post-pruning raises validation accuracy or leaves the tree as it was."""
    tree, validation = grown(case), case.held_out.table()
    pruned = post_prune(tree, validation, ties="keep")
    if close(loss(pruned, validation), loss(tree, validation)):
        require_alike(pruned, tree)


@general_law(_VALIDATED, zh="没有规模限制时，预剪枝的树就是把完整树的某些子树换成叶结点。")
def a_pre_pruned_tree_is_nested_in_the_full_one(
    case: Case, grow_validated: GrowValidated = mf.grow
) -> None:
    """With no size limits, pre-pruning gives the full tree with some subtrees turned to leaves."""
    table, validation = case.training.table(), case.held_out.table()
    require_nested(grow_validated(table, recipe_of(case), validation=validation), grown(case))


@general_law(
    jobs(_ANY), zh="代价复杂度路径从 alpha 为 0 走到只剩一个叶结点，每一步 alpha 更大、树更小。"
)
def alphas_rise_as_leaves_fall(
    case: Case, pruning_path: Callable[[Tree], Sequence[mf.PruningStep]] = mf.pruning_path
) -> None:
    """The cost-complexity path runs from alpha 0 to one leaf, each step dearer and smaller."""
    path = pruning_path(grown(case))
    require(
        path[0].alpha == 0 and path[-1].n_leaves == 1, f"The path is {path}.", zh=f"路径为 {path}。"
    )
    for one, after in pairwise(path):
        require(
            one.alpha < after.alpha and one.n_leaves > after.n_leaves,
            f"{after} after {one}.",
            zh=f"{one} 之后是 {after}。",
        )


@general_law(jobs(_ANY), zh="代价复杂度路径上的每棵树都嵌套于前一棵，因而也嵌套于原树。")
def a_greater_alpha_gives_a_nested_tree(
    case: Case, prune_cost_complexity: Callable[[Tree, float], Tree] = mf.prune_cost_complexity
) -> None:
    """Each tree on the cost-complexity path is nested in the one before, and so in the source."""
    tree = grown(case)
    chain = [tree, *(prune_cost_complexity(tree, step.alpha) for step in mf.pruning_path(tree))]
    for outer, inner in pairwise(chain):
        require_nested(inner, outer)


@law(
    jobs(samples(gaps=False)), numbers=True, zh="对由训练取值组成的完整样本，化简不改变预测的类别。"
)
def simplifying_keeps_complete_predictions(
    case: Case, simplify: Callable[[Tree], Tree] = mf.simplify
) -> None:
    """Simplifying changes the class of no complete row of training values."""
    tree, rows = grown(case), case.grid
    labels = mf.predict_many(tree, rows), mf.predict_many(simplify(tree), rows)
    for row, before, after in zip(rows, *labels, strict=True):
        require(
            before == after,
            f"{row} gets {before!r} before and {after!r} after.",
            zh=f"{row} 化简前为 {before!r}，化简后为 {after!r}。",
        )


@general_law(jobs(_ANY), zh="剪枝处留下一个叶结点；把子树放回去，便得到原树。")
def a_cut_can_be_undone(
    case: Case, cut_at: Callable[[Tree, Sequence[int]], Tree] = mf.cut_at
) -> None:
    """A cut leaves a leaf at its path, and putting the subtree back there gives the tree again."""
    tree = grown(case)
    for branch, child in enumerate(tree.children):
        cut = cut_at(tree, [branch])
        require(
            not cut.children[branch].children,
            f"Branch {branch} is no leaf after its cut.",
            zh=f"分支 {branch} 剪枝后不是叶结点。",
        )
        require_nested(cut, tree)
        require(
            mf.replace_at(cut, [branch], child) == tree,
            f"More than branch {branch} changed.",
            zh=f"分支 {branch} 以外也有改动。",
        )


@general_law(
    jobs(samples(), limited=False), zh="在训练集上对分类树作悲观剪枝，叶结点数和深度都不增加。"
)
def pessimistic_pruning_adds_no_leaf(
    case: Case, prune_pessimistic: Callable[[Tree, Table], Tree] = mf.prune_pessimistic
) -> None:
    """Pessimistic pruning of a classifier on its training rows adds neither leaves nor depth."""
    tree = grown(case)
    pruned = prune_pessimistic(tree, case.training.table())
    require_within(
        "The number of leaves", len(mf.leaves(pruned)), 1, len(mf.leaves(tree)), zh="叶结点数"
    )
    require_within("The depth", mf.depth(pruned), 0, mf.depth(tree), zh="深度")


@general_law(
    jobs(samples(task=None, kinds=[NUMBERS]), validated=True),
    zh="在 `monotone` 下，无论其他属性是否缺失、是否剪枝，`up` 属性增大时预测值都不下降。",
)
def monotone_columns_never_turn_back(case: Case, grow_tree: GrowTree = mf.grow) -> None:
    """Under `monotone`, a row's prediction never falls as an `up` column rises, whatever gaps its
    other columns have, before pruning and after."""
    table, validation = case.training.table(), case.held_out.table()
    positive, name = (None, *table.schema.classes)[-1], table.columns[0]
    if table.schema.columns[0].kind != "numeric":
        return
    monotone = mf.Monotone(up=[name], positive=positive)
    full = grow_tree(table, evolve(recipe_of(case), monotone=monotone))
    for tree, row in product([full, mf.post_prune(full, validation)], case.held_out.rows):
        rising = [(value, *row[1:]) for value in sorted(NUMBERS)]
        said = [cast(float, value) for value in mf.predict_many(tree, rising)]
        if table.schema.classes:
            said = [chances[positive] for chances in mf.predict_proba_many(tree, rising)]
        for before, after in pairwise(said):
            require_within(
                f"Further up {name} from {row}, the prediction",
                after,
                before,
                inf,
                zh=f"从 {row} 起增大 {name} 后的预测值",
            )
