"""The quick descent over categories agrees with the general one."""

import numpy as np
import pytest

import melon_fp as mf
from melon_fp.tiers import forced
from melon_fp.tree.masks import descend
from melon_fp.tree.packing import pack

LEVELS = [f"c{code}" for code in range(90)]


def rows(count, seed, strangers=0):
    random = np.random.default_rng(seed)
    pools = [[*LEVELS[: size + strangers], None] for size in (4, 62, 63)]
    pools += [[*LEVELS[:80], None], [*range(-3, 99), None]]
    return [tuple(pool[random.integers(len(pool))] for pool in pools) for _ in range(count)]


LABELS = np.random.default_rng(0).integers(2, size=600)
TABLE = mf.table(rows(600, 1), LABELS, ordinal={"x3": LEVELS[:80]})


@pytest.mark.parametrize("recipe", [mf.CART(), mf.CART(missing="share", max_depth=5), mf.C45()])
def test_a_large_batch_predicts_as_the_trees_do(recipe):
    batch = rows(1200, 2, strangers=1)
    with forced("compiled"):
        forest = mf.random_forest(TABLE, recipe, trees=2, max_features=1)
        each = [[p[1] for p in mf.predict_proba_many(tree, batch)] for tree in forest.trees]
        together = [p[1] for p in mf.predict_proba_many(forest, batch)]
    assert together == pytest.approx(np.mean(each, axis=0))


def test_rows_reach_their_leaves_on_both_tiers():
    table = TABLE.select(["x0", "x1", "x3", "x4"])
    tree = pack(mf.grow(table, mf.CART(max_depth=6)))
    cells = tree.encode(table)
    cells = cells[~np.isnan(cells).any(axis=1)][:150]
    with forced("plain"):
        stops = descend(tree, cells)
    with forced("compiled"):
        assert (descend(tree, cells) == stops).all()
    assert not tree.tests.width[stops].any()
