"""Turning chosen nodes into leaves, which is what most pruners come down to."""

from collections.abc import Callable

import numpy as np
from attrs import evolve

from melon_fp.arrays import Flags, Floats
from melon_fp.data.schema import Y
from melon_fp.tree.nodes import Tree, recast
from melon_fp.tree.packed import keep_splits, with_figures
from melon_fp.tree.packing import pack, remember


def cut_all(tree: Tree[Y], cuts: Flags, targets: Floats | None = None) -> Tree[Y]:
    """Replace the splits marked in `cuts`, by their place in `pack(tree)`, with leaves.

    `targets` may give those leaves other labels. Only the nodes above a cut are made anew.
    """
    packed = pack(tree)
    splits, own = packed.tests.width > 0, packed.statistics.target
    if not (cuts := cuts & splits).any():
        return tree
    kept = splits & (packed.above(cuts) == 0)
    cuts, kept = cuts & kept, kept & ~cuts
    targets = own if targets is None else np.where(cuts, targets, own)

    def leaf(index: int, node: Tree[Y]) -> Tree[Y]:
        if targets.item(index) == own.item(index):
            return recast(node, ())
        label, known = packed.labels_of(targets[[index]])[0], node.distribution
        classes = {**known, label: known.get(label, 0.0)} if known else known
        return evolve(recast(node, ()), label=label, distribution=classes)

    pruned = replaced(tree, cuts, leaf)
    if packed.schema is not tree.schema or packed.by_hand:
        return pruned  # A cut may take columns or classes away.
    return remember(pruned, keep_splits(with_figures(packed, target=targets), kept))


def replaced(tree: Tree[Y], marked: Flags, new: Callable[[int, Tree[Y]], Tree[Y]]) -> Tree[Y]:
    """Put `new(index, node)` for each marked node, of which none may lie below another."""
    packed, nodes = pack(tree), {0: tree}
    above = ((packed.within(marked) > 0) & ~marked).nonzero()[0]
    places = list(zip(above.tolist(), packed.first[above].tolist(), strict=True))
    for index, first in places:
        nodes.update(enumerate(nodes[index].children, first))
    for index in marked.nonzero()[0].tolist():
        nodes[index] = new(index, nodes[index])
    for index, first in reversed(places):
        children = range(first, first + len(nodes[index].children))
        nodes[index] = recast(nodes[index], tuple(map(nodes.__getitem__, children)))
    return nodes[0]


def simplify(tree: Tree[Y]) -> Tree[Y]:
    """Replace each subtree whose leaves all have one label with a leaf of that label.

    Complete rows with known categories keep their predictions. Probabilities get coarser, so a row
    with a gap may change its label, which is why nothing calls this for you.

    >>> from melon_fp import Leaf, ThresholdSplit
    >>> simplify(ThresholdSplit("x", 0.5, (Leaf("yes"), Leaf("yes"))))
    Leaf('yes')
    """
    packed = pack(tree)
    (start, stop), leaves = packed.spans, (packed.tests.width == 0).nonzero()[0]
    # Listed depth first, a subtree's leaves are a run, within which the label must not change.
    leaves = leaves[start[leaves].argsort()]
    first, after = start[leaves].searchsorted([start, stop])
    labels = packed.statistics.target[leaves]
    changes = np.append(0, (labels[1:] != labels[:-1]).cumsum())
    return cut_all(tree, changes[first] == changes[after - 1], labels[first])
