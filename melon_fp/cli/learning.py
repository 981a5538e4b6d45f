"""The learner that `--method` names."""

from argparse import Namespace

import melon_fp as mf

METHODS = {"id3": mf.ID3, "c45": mf.C45, "cart": mf.CART, "j48": mf.J48}
DEFAULT_METHOD = "cart"


def learn(
    table: mf.Table[object], held: mf.Table[object] | None, flags: Namespace
) -> mf.Tree[object]:
    """Return the tree that the chosen method grows, pre-pruned on `held` if there is one."""
    recipe = METHODS[flags.method](
        max_depth=flags.max_depth, max_leaf_nodes=flags.max_leaves, class_weight=flags.class_weight
    )
    return mf.grow(table, recipe, validation=held)
