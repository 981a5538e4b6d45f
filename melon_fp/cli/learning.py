"""The learner that `--method` names."""

from argparse import Namespace
from collections.abc import Hashable, Sequence

from attrs import evolve

import melon_fp as mf
from melon_fp.fitting.fit import fit_within

METHODS = {"auto": mf.CART, "id3": mf.ID3, "c45": mf.C45, "cart": mf.CART, "j48": mf.J48}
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
    if is_fit:
        return fit_within(table, recipe, None, flags.weights_are_counts)
    return mf.grow(table, recipe, validation=held)


def _monotone(flags: Namespace, classes: Sequence[Hashable]) -> mf.Monotone | None:
    if not flags.monotone:
        return None
    up, down = ([name for name, way in flags.monotone if way == each] for each in ("up", "down"))
    positive = next((label for label in classes if str(label) == flags.positive), flags.positive)
    return mf.Monotone(up=up, down=down, positive=positive)
