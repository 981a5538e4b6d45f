"""The learner that `--method` names."""

import sys
from argparse import Namespace
from collections.abc import Hashable, Sequence

import melon_fp as mf
from melon_fp.cli.arguments import given
from melon_fp.cli.console import write
from melon_fp.methods import learn


def grown(
    table: mf.Table[object], held: mf.Table[object] | None, flags: Namespace
) -> mf.Tree[object]:
    """Return the tree that the chosen method grows, pre-pruned on `held` if there is one."""
    if flags.method == "optimal" and flags.pre_prune:
        raise mf.OptionError("An optimal tree is not grown split by split. Use --post-prune.")
    classes = table.schema.classes
    pruners = flags.alpha, held, flags.post_prune, flags.pessimistic or None
    fields = given(flags, ("criterion", "max_depth", "min_samples_leaf", "class_weight"))
    tree = learn(
        table,
        flags.method,
        {**fields, "max_leaf_nodes": flags.max_leaves, "monotone": _monotone(flags, classes)},
        will_be_pruned=any(flag is not None for flag in pruners),
        weights_are_counts=flags.weights_are_counts,
        leaf_cost=flags.leaf_cost,
        time_limit=flags.time_limit,
        warn=lambda text: write(sys.stderr, f"melon: {text}\n"),
        costs=_costs(flags, classes),
        validation=held,
    )
    if flags.cutoff is None:
        return tree
    return mf.relabel(tree, positive=class_named(flags.positive, classes), cutoff=flags.cutoff)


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
