"""The learner that `--method` names."""

from argparse import Namespace

import melon_fp as mf

METHODS = {"auto": mf.CART, "id3": mf.ID3, "c45": mf.C45, "cart": mf.CART, "j48": mf.J48}
DEFAULT_METHOD = "auto"


def learn(
    table: mf.Table[object], held: mf.Table[object] | None, flags: Namespace
) -> mf.Tree[object]:
    """Return the tree that the chosen method grows, pre-pruned on `held` if there is one.

    "auto" is `fit`, or CART if the flags say how to grow or prune the tree.
    """
    own_way = flags.max_depth, flags.alpha, held, flags.post_prune, flags.pessimistic or None
    if flags.method == "auto" and all(flag is None for flag in own_way):
        return mf.fit(table, max_leaves=flags.max_leaves, class_weight=flags.class_weight)
    recipe = METHODS[flags.method](
        max_depth=flags.max_depth, max_leaf_nodes=flags.max_leaves, class_weight=flags.class_weight
    )
    return mf.grow(table, recipe, validation=held)
