"""Memory and text stay bounded, however deep, wide or many-classed a tree is."""

import tracemalloc
from unittest.mock import Mock

import numpy as np
import pytest

import melon_fp as mf


def peak_of(work):
    tracemalloc.start()
    try:
        return work(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def chain(depth, *, deep_side):
    tree = mf.Leaf("a")
    for x in range(depth):
        children = mf.Leaf("ab"[x % 2]), tree
        tree = mf.ThresholdSplit(
            "x0", x if deep_side else depth - x, children[:: 1 - 2 * deep_side]
        )
    return tree


@pytest.mark.parametrize("deep_side", [0, 1])
def test_post_pruning_a_chain_takes_memory_by_rows_plus_nodes(deep_side):
    table = mf.table(np.arange(4000.0)[:, None], ["a"] * 4000)
    mf.post_prune(chain(20, deep_side=deep_side), table)  # It loads the kernels.
    tree = chain(4000, deep_side=deep_side)
    pruned, peak = peak_of(lambda: mf.post_prune(tree, table))
    assert mf.accuracy(pruned, table) > 0.99 > mf.accuracy(tree, table)
    assert peak < 1000 * (4000 + 8001)


def test_thousands_of_classes_take_no_room_at_nodes_that_lack_them():
    labels = np.arange(12_000) // 4
    table = mf.table(np.arange(12_000.0)[:, None], labels, classes=range(3000))
    mf.grow(table[:400], mf.ID3())
    tree, peak = peak_of(lambda: mf.grow(table, mf.ID3(), threads=1))
    assert peak < 16 * 3000 * 6000  # A share and a count for each node and class.
    assert mf.predict_many(mf.from_json(mf.to_json(tree)), table) == table.labels


def test_a_multiway_tree_with_too_many_nodes_is_refused():
    random = np.random.default_rng(0)
    cells, labels = random.integers(5000, size=(20_000, 3)), random.integers(2, size=20_000)
    table = mf.table(cells, labels, categorical=["x0", "x1", "x2"])
    with pytest.raises(mf.DataError, match=r"5,000,000 nodes.*branching='binary'"):
        mf.grow(table, mf.ID3())
    assert mf.depth(mf.grow(table, mf.ID3(max_depth=1))) == 1


@pytest.mark.parametrize("shown", [lambda tree: tree, mf.to_text, mf.to_rules])
def test_a_notebook_gets_bounded_text(shown):
    shown(chain(1500, deep_side=0))._repr_pretty_(printer := Mock(), False)
    [text] = printer.text.call_args.args
    assert len(text) < 21_000
    assert "more characters" in text
