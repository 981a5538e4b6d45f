"""What holds of every grown tree beyond the public laws: tiers, threads, ordinals and seeds."""

import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import attrs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import melon_fp as mf
from melon_fp import tiers
from melon_fp.arrays import read_only
from melon_fp.ensemble.members import resampled
from melon_fp.growth import frontier
from melon_fp.growth.grower import grow_together
from melon_fp.growth.job import prepare
from melon_fp.parallel import in_threads
from melon_fp.tree.packing import unpack
from tests.strategies import NUMBERS, jobs, samples
from tests.trees import assert_alike, nodes, question, splits


@given(jobs(), st.sampled_from([None, 1]), st.integers(0, 9))
def test_both_tiers_grow_equal_trees(job, max_features, seed):
    sample, recipe = job
    recipe = attrs.evolve(recipe, max_features=max_features, seed=seed)
    with tiers.forced("plain"):
        plain = mf.grow(sample.table(), recipe)
    with tiers.forced("compiled"):
        assert mf.grow(sample.table(), recipe) == plain


@given(jobs(samples(kinds=[NUMBERS])))
def test_an_ordinal_column_splits_as_its_ranks_do(job):
    sample, recipe = job
    order = sorted(NUMBERS)

    def recoded(code):
        return sample._replace(
            rows=[tuple(None if v is None else code(v) for v in row) for row in sample.rows]
        )

    ordinal = {name: list(map(str, order)) for name in sample.columns}
    by_name = mf.grow(recoded(str).table(ordinal=ordinal), recipe)
    by_rank = mf.grow(recoded(order.index).table(), recipe)
    for a, b in zip(nodes(by_name), nodes(by_rank), strict=True):
        assert (question(a)[0], a.weight, a.label) == (question(b)[0], b.weight, b.label)


def mixed_table(n_rows, task="classification"):
    """Return weighted rows of floats, small integers and categories, a twentieth of them blank."""
    rng = np.random.default_rng(n_rows)
    floats, codes = rng.normal(size=(n_rows, 3)), rng.integers(0, 12, (n_rows, 2))
    signal = floats[:, 0] * floats[:, 1] + codes[:, 1] % 3 + rng.normal(size=n_rows)
    rows = np.hstack([floats, codes])
    rows[rng.random(rows.shape) < 0.05] = np.nan
    labels = signal if task == "regression" else np.digitize(signal, [0, 1.5])
    weights = rng.uniform(0.1, 3, n_rows)
    return mf.table(rows, labels, categorical=["x4"], weights=weights, task=task)


JOBS = [
    ("classification", mf.CART()),
    ("classification", mf.C45(max_depth=5)),
    ("classification", mf.CART(criterion="entropy", max_features=2, seed=1, max_leaf_nodes=40)),
    ("regression", mf.CART(missing="share", min_samples_leaf=5)),
]


@pytest.mark.parametrize(("task", "recipe"), JOBS)
def test_the_thread_count_changes_nothing(task, recipe):
    table = mixed_table(40_000, task)
    assert mf.grow(table, recipe, threads=1) == mf.grow(table, recipe, threads=3)


@pytest.mark.parametrize(("task", "recipe"), JOBS)
def test_tier_and_row_order_change_nothing_in_larger_nodes(task, recipe):
    table = mixed_table(200, task)
    with tiers.forced("plain"):
        plain = mf.grow(table, recipe)
    with tiers.forced("compiled"):
        assert mf.grow(table, recipe) == plain
        assert_alike(mf.grow(table.take(range(199, -1, -1)), recipe), plain)


def test_max_features_draws_columns_by_the_seed():
    table = mixed_table(200)
    trees = [mf.grow(table, mf.CART(max_features=1, max_depth=3, seed=s)) for s in range(12)]
    assert len({tree.feature for tree in trees}) >= 3
    assert any(len({split.feature for split in splits(tree)}) > 1 for tree in trees)
    assert mf.grow(table, mf.CART(max_features=1, max_depth=3, seed=5)) == trees[5]
    assert mf.grow(table, mf.CART(max_features=5, seed=5)) == mf.grow(table, mf.CART())


@pytest.mark.parametrize("seed", range(5))
def test_max_features_looks_further_when_its_columns_cannot_split(seed):
    table = mf.table([(0, 0, 0, i, 0) for i in range(6)], list("aaabbb"))
    assert question(mf.grow(table, mf.CART(max_features=1, seed=seed))) == ("x3", 2.5, None)


@pytest.mark.parametrize("seed", range(4))
def test_max_features_looks_further_when_a_limit_forbids_its_columns(seed):
    rows = [(i == 0, i == 1, i == 2, i < 4) for i in range(8)]
    recipe = mf.CART(max_features=1, min_samples_leaf=2, seed=seed)
    assert mf.grow(mf.table(rows, [*"aaaabbbb"]), recipe).feature == "x3"


@pytest.mark.parametrize("task", ["classification", "regression"])
@pytest.mark.parametrize(
    "recipe",
    [
        mf.CART(max_features=1, min_impurity_decrease=0.002),
        mf.J48(max_features=2),
        mf.ID3(max_leaf_nodes=9),
    ],
)
def test_trees_grown_side_by_side_are_those_grown_alone(task, recipe):
    random = np.random.default_rng(0)
    numbers, codes = random.normal(size=(60, 2)).round(1), random.integers(5, size=60)
    rows = [(*pair, [*"abcd", None][code]) for pair, code in zip(numbers, codes, strict=True)]
    job = prepare(mf.table(rows, (numbers.sum(axis=1) > codes / 4) * 1, task=task), recipe, 1)
    all_jobs = [resampled(job, random.poisson(1 + seed, 60) * 1.0, seed) for seed in range(3)]
    all_jobs[1] = attrs.evolve(all_jobs[1], targets=read_only(1 - job.targets))
    assert [unpack(tree) for tree in grow_together(all_jobs)] == [
        unpack(*grow_together([each])) for each in all_jobs
    ]


@pytest.mark.parametrize(
    ("recipe", "batch"), [(mf.Oblique(max_depth=1), 1 << 20), (mf.CART(max_depth=1), 1 << 11)]
)
def test_more_trees_on_a_wide_table_need_little_more_memory(recipe, batch, monkeypatch):
    monkeypatch.setattr(frontier, "_BATCH_FINDINGS", batch)
    cells = np.random.default_rng(0).normal(size=(40, 1000))
    job = prepare(mf.table(cells, cells[:, 0] > 0), attrs.evolve(recipe, max_features=5), 1)

    def peak(trees):
        tracemalloc.start()
        try:
            tuple(grow_together([job] * trees))
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    with tiers.forced("plain"):
        assert peak(24) < 3 * peak(3)


def test_threads_that_meet_a_kernel_together_share_its_compiled_form():
    kernel = tiers.Kernel(lambda: 1)
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(kernel.__getitem__, [10**6] * 4))) == 1


def test_a_forced_tier_holds_in_every_thread():
    kernel, used = tiers.Kernel(abs), []
    with tiers.forced("plain"):
        in_threads(lambda _: used.append(kernel[10**6]), [], 3)
        assert used == [kernel[0]] * 3


def test_a_level_too_large_for_one_batch_gives_the_same_tree():
    random = np.random.default_rng(0)
    cells = np.where(
        random.random((20_000, 2)) < 0.5, np.nan, random.integers(40, size=(20_000, 2))
    )
    table = mf.table(cells, random.integers(2, size=20_000), categorical=["x0", "x1"])
    tree = mf.grow(table, mf.ID3())  # Its 40 children hold 410,000 entries in all.
    for part, child in zip(mf.partition(table, tree.feature).values(), tree.children, strict=True):
        assert_alike(child, mf.grow(part, mf.ID3()))


@pytest.mark.parametrize("seed", range(8))
def test_of_two_equal_decreases_the_earlier_node_gets_the_last_leaf(seed):
    random = np.random.default_rng(seed)
    weights, order = random.random(60), random.permutation(60)
    rows = [(0, x // 20) for x in range(60)] + [(1, x // 20) for x in order]
    labels = [f"{side}{x == 0}" for side, x in rows]
    table = mf.table(rows, labels, weights=[*weights, *weights[order]])
    tree = mf.grow(table, mf.ID3(max_leaf_nodes=3))
    assert [len(child.children) for child in tree.children] == [2, 0]


@pytest.mark.parametrize("seed", range(8))
def test_a_small_intrinsic_value_does_not_make_rounding_a_gain(seed):
    by_class = np.random.default_rng(seed).random(2)
    rows = [(x, rare) for x in "ab" for rare in (False, True) for _ in range(2)]
    weights = [by_class[i % 2] * (1e-9 if rare else 1) for i, (_, rare) in enumerate(rows)]
    table = mf.table(rows, [0, 1] * 4, weights=weights)
    assert mf.grow(table, mf.ID3(criterion="gain_ratio")).feature == "x0"


def test_many_categories_are_grouped_by_more_than_the_heaviest_class():
    rows = [(f"c{level}",) for level in range(12) for _ in range(5)]
    labels = [y for level in range(12) for y in ("common",) * 3 + ("ab"[level % 2],) * 2]
    groups = mf.grow(mf.table(rows, labels), mf.CART()).groups
    assert groups == tuple(tuple(f"c{level}" for level in range(at, 12, 2)) for at in (0, 1))


@pytest.mark.parametrize("count", [1, 2, 3])
def test_a_node_draws_just_as_many_features_as_asked(count):
    # Each column is worse than the one before it, and so wins only if none of those is drawn.
    table = mf.table([(i < 6, i < 4, i < 2) for i in range(12)], [i < 6 for i in range(12)])
    recipes = (mf.CART(max_features=count, max_depth=1, seed=seed) for seed in range(20))
    assert {mf.grow(table, recipe).feature for recipe in recipes} == {*table.columns[: 4 - count]}


def test_classes_that_differ_by_rounding_tie():
    table = mf.table([(0,)] * 3, ["first", "second", "second"], weights=[0.3, 0.1, 0.2])
    assert mf.grow(table, mf.CART()).label == "first"
