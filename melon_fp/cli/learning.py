"""The learner that `--method` names."""

import sys
from argparse import Namespace
from collections.abc import Hashable, Sequence

from attrs import evolve

import melon_fp as mf
from melon_fp.cli.console import write
from melon_fp.fitting.fit import fit_within
from melon_fp.optimal.optimum import TIME_LIMIT, gap_text, optimal_within
from melon_fp.tree.purpose import Costs

METHODS = {
    "auto": mf.CART,
    "id3": mf.ID3,
    "c45": mf.C45,
    "cart": mf.CART,
    "j48": mf.J48,
    "optimal": mf.CART,
}
DEFAULT_METHOD = "auto"


def learn(
    table: mf.Table[object], held: mf.Table[object] | None, flags: Namespace
) -> mf.Tree[object]:
    """Return the tree that the chosen method grows, pre-pruned on `held` if there is one.

    "auto" is `fit`, or CART if the flags say how to prune the tree.
    """
    recipe = METHODS[flags.method](
        max_depth=flags.max_depth,
        max_leaf_nodes=flags.max_leaves,
        min_samples_leaf=flags.min_samples_leaf,
        class_weight=flags.class_weight,
        monotone=_monotone(flags, table.schema.classes),
    )
    pruners = flags.alpha, held, flags.post_prune, flags.pessimistic or None
    is_fit = flags.method == "auto" and all(flag is None for flag in pruners)
    recipe = evolve(
        recipe, criterion=flags.criterion or ("entropy" if is_fit else recipe.criterion)
    )
    costs = _costs(flags, table.schema.classes)
    if flags.method == "optimal":
        tree = _optimal(table, recipe, costs, flags)
    elif flags.leaf_cost is not None or flags.time_limit is not None:
        raise mf.OptionError("--leaf-cost and --time-limit need --method optimal.")
    elif is_fit:
        tree = fit_within(table, recipe, costs, flags.weights_are_counts)
    else:
        tree = mf.grow(table, recipe, validation=held)
    if flags.cutoff is None:
        return mf.relabel(tree, costs=costs) if costs and not is_fit else tree
    return mf.relabel(
        tree, positive=class_named(flags.positive, table.schema.classes), cutoff=flags.cutoff
    )


def _optimal(
    table: mf.Table[object], recipe: mf.Recipe, costs: Costs | None, flags: Namespace
) -> mf.Tree[object]:
    if flags.pre_prune:
        raise mf.OptionError("An optimal tree is not grown split by split. Use --post-prune.")
    seconds = TIME_LIMIT if flags.time_limit is None else flags.time_limit
    if not (
        found := optimal_within(table, recipe, costs, flags.leaf_cost or 0, seconds)
    ).is_optimal:
        write(sys.stderr, f"melon: {gap_text(found)}\n")
    return found.tree


def class_named(text: str | None, classes: Sequence[Hashable]) -> Hashable:
    """Return the class that prints as `text`. Other text is left for the library to refuse."""
    return next((label for label in classes if str(label) == text), text)


def _costs(
    flags: Namespace, classes: Sequence[Hashable]
) -> dict[tuple[Hashable, Hashable], float] | None:
    if not flags.costs:
        return None
    if not classes:
        raise mf.OptionError("--costs needs classes, but the task is regression.")
    try:
        return {
            (class_named(true, classes), class_named(said, classes)): float(cost)
            for true, said, cost in flags.costs
        }
    except ValueError:
        raise mf.OptionError("--costs takes two classes and a number: bad good 5.") from None


def _monotone(flags: Namespace, classes: Sequence[Hashable]) -> mf.Monotone | None:
    if not flags.monotone:
        return None
    up, down = ([name for name, way in flags.monotone if way == each] for each in ("up", "down"))
    return mf.Monotone(up=up, down=down, positive=class_named(flags.positive, classes))
