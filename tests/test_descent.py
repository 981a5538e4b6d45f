"""Many rows, which take shortcuts through the tree, end where one row at a time does."""

import numpy as np
import pytest
from attrs import evolve

import melon_fp as mf
from melon_fp.tiers import forced

LEVELS = [f"c{code}" for code in range(600)]


def rows(count, seed, strangers=0):
    random = np.random.default_rng(seed)
    pools = [[*LEVELS[: size + strangers], None] for size in (4, 65, 590)]
    pools += [[*LEVELS[:80], None], [*range(-3, 99), None]]
    return [tuple(pool[random.integers(len(pool))] for pool in pools) for _ in range(count)]


LABELS = np.random.default_rng(0).integers(2, size=600)
TABLE = mf.table(rows(600, 1), LABELS, ordinal={"x3": LEVELS[:80]})


@pytest.mark.parametrize("tier", ["plain", "compiled"])
@pytest.mark.parametrize("recipe", [mf.CART(), mf.CART(missing="share", max_depth=5), mf.C45()])
def test_a_batch_predicts_as_its_rows_do(recipe, tier):
    batch = rows(300, 2, strangers=1)
    with forced("compiled"):
        grown = mf.grow(TABLE, evolve(recipe, max_features=1))
    # Made from its nodes, a tree lists its groups in full and leaves some categories no branch.
    for tree in grown, evolve(grown), evolve(grown.children[0]):
        with forced(tier):
            together = mf.predict_proba_many(tree, batch)
        assert together == tuple(mf.predict_proba(tree, row) for row in batch)


@pytest.mark.parametrize("weight", [0.0, 8e307, np.inf, np.nan])
def test_weights_written_by_hand_do_not_stop_a_batch(weight):
    leaves = tuple(mf.Leaf(label, weight=weight) for label in "ab")
    tree = mf.Split("x", (("p",), ("q",)), leaves, shares=(0.5, 0.5))
    tree = mf.Split("y", (("r",),), (tree,), shares=(1.0,))
    with forced("plain"):
        assert mf.predict_many(tree, [{"x": x, "y": "r"} for x in "pq"]) == ("a", "b")


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_an_array_converted_in_blocks_predicts_as_a_whole(dtype):
    random = np.random.default_rng(0)
    cells = random.choice([0, 1, 2, 5, np.nan], (80, 3)).astype(dtype)
    tree = mf.grow(mf.table(cells, LABELS[:80], categorical=["x1"]), mf.ID3(max_depth=3))
    whole = mf.predict_proba_many(tree, cells)
    assert mf.predict_proba_many(tree, np.tile(cells, (1700, 1))) == whole * 1700
