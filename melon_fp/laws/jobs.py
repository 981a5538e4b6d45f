"""Cases with recipes, and ways to compare the library's own trees."""

from collections.abc import Callable, Hashable, Mapping
from typing import TypeAlias

import melon_fp as mf
from melon_fp.data.table import reweighted
from melon_fp.laws.cases import Case
from melon_fp.laws.stating import close, require
from melon_fp.strategies import Sample, recipes, validations
from melon_fp.tree.nodes import preorder

from hypothesis import strategies as st  # isort: skip

Tree: TypeAlias = mf.Tree[Hashable]
Table: TypeAlias = mf.Table[Hashable]
GrowTree: TypeAlias = Callable[[Table, mf.Recipe], Tree]


def jobs(
    of: st.SearchStrategy[Sample], *, limited: bool = True, validated: bool = False
) -> st.SearchStrategy[Case]:
    """Draw a case with a recipe, and with validation rows of every awkward sort if asked."""

    def completed(sample: Sample) -> st.SearchStrategy[Case]:
        validation = validations(sample) if validated else st.none()
        return st.builds(Case, st.just(sample), validation, recipes(sample, limited=limited))

    return of.flatmap(completed)


def recipe_of(case: Case) -> mf.Recipe:
    return case.recipe or mf.ID3()


def grown(case: Case, grow_tree: GrowTree = mf.grow) -> Tree:
    return grow_tree(case.training.table(), recipe_of(case))


def loss(tree: Tree, table: Table) -> float:
    """Return the share labelled wrongly, by class weights too, or the mean squared error."""
    if table.schema.task == "classification":
        boosts = tree.purpose.class_weights
        weights = [w * boosts.get(y, 1.0) for y, w in zip(table.labels, table.weights, strict=True)]
        return 1 - mf.accuracy(tree, reweighted(table, weights))
    return mf.rmse(tree, table) ** 2


def require_nested(inner: Tree, outer: Tree, *, thresholds: bool = True) -> None:
    """Require that cutting subtrees of `outer` gives `inner`, up to rounding in weights."""
    pending = [(inner, outer)]
    while pending:
        one, other = pending.pop()
        fields = ["label", "weight", "distribution"]
        if one.children:
            fields += ["feature", "groups", "shares", *["threshold"] * thresholds]
        for name in fields:
            a, b = getattr(one, name, None), getattr(other, name, None)
            require(
                _alike(a, b),
                f"A node's {name} is {a!r} in one tree and {b!r} in the other.",
                zh=f"某结点的 {name} 在一棵树中为 {a!r}，在另一棵中为 {b!r}。",
            )
        if one.children:
            pending += zip(one.children, other.children, strict=True)


def require_alike(one: Tree, other: Tree, *, thresholds: bool = True) -> None:
    require_nested(one, other, thresholds=thresholds)
    sizes = [sum(1 for _ in preorder(tree)) for tree in (one, other)]
    require(
        sizes[0] == sizes[1],
        f"One tree has {sizes[0]} nodes and the other {sizes[1]}.",
        zh=f"两棵树分别有 {sizes[0]} 和 {sizes[1]} 个结点。",
    )


def _alike(one: object, other: object) -> bool:
    if isinstance(one, Mapping) and isinstance(other, Mapping):
        return _alike(tuple(one.items()), tuple(other.items()))
    if isinstance(one, tuple) and isinstance(other, tuple):
        return len(one) == len(other) and all(map(_alike, one, other))
    return close(one, other)
