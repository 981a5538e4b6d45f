"""Pre- and post-pruning: the book's figures, and a slow judge that predicts afresh each time."""

import numpy as np
import pytest
from attrs import evolve
from hypothesis import given
from hypothesis import strategies as st

import melon_fp as mf
from melon_fp import tiers
from melon_fp.data.mismatch import inside_a_fold
from tests.strategies import jobs, queries
from tests.trees import close, outline

FIGURE_4_6 = ("脐部", {"凹陷": "是", "稍凹": "是", "平坦": "否"})
COLOR = ("色泽", {"青绿": "是", "乌黑": "是", "浅白": "是*"})
ROOT = ("根蒂", {"蜷缩": "否", "稍蜷": COLOR, "硬挺": "是*"})
FIGURE_4_7 = ("脐部", {"凹陷": "是", "稍凹": ROOT, "平坦": "否"})

train, validation = mf.datasets.watermelon_split()


def sevenths(trace):
    return [(d.feature, round(7 * d.before), round(7 * d.after), d.made) for d in trace]


def test_pre_pruning_gives_figure_4_6():
    assert outline(mf.grow(train, mf.ID3(), validation=validation)) == FIGURE_4_6
    assert sevenths(mf.pre_pruning_trace(train, mf.ID3(), validation)) == [
        ("脐部", 3, 5, True),
        ("色泽", 5, 4, False),
        ("根蒂", 5, 5, False),
    ]


def test_post_pruning_gives_figure_4_7():
    tree = mf.grow(train, mf.ID3())
    assert outline(mf.post_prune(tree, validation)) == FIGURE_4_7
    assert outline(mf.post_prune(tree, validation, ties="cut")) == FIGURE_4_6
    assert sevenths(mf.post_pruning_trace(tree, validation)) == [
        ("纹理", 3, 4, True),
        ("色泽", 4, 4, False),
        ("色泽", 4, 5, True),
        ("根蒂", 5, 5, False),
        ("脐部", 5, 3, False),
    ]


def test_in_file_order_pruning_raises_two_sevenths_to_four():
    tree = mf.grow(train.select(mf.datasets.watermelon("2.0").columns), mf.ID3())
    assert mf.accuracy(tree, validation) == close(2 / 7)
    assert mf.accuracy(mf.post_prune(tree, validation), validation) == close(4 / 7)


@st.composite
def cases(draw):
    """Draw a table, a recipe, and validation rows with gaps, weights and strangers."""
    sample, recipe = draw(jobs())
    rows = draw(queries(sample)) + draw(queries(sample))
    stranger = 3.5 if sample.task == "regression" else "stranger"
    exactly = {"min_size": len(rows), "max_size": len(rows)}
    labels = draw(st.lists(st.sampled_from([*sample.labels, stranger]), **exactly))
    weights = draw(st.lists(st.sampled_from([1.0, 3.0, 0.1]), **exactly))
    held_out = sample._replace(rows=rows, labels=labels, weights=weights)
    return sample.table(), recipe, held_out.table()


def loss(tree, table):
    if tree.schema.task == "classification":
        boosts = [tree.purpose.class_weights.get(label, 1) for label in table.labels]
        wrong = [a != b for a, b in zip(mf.predict_many(tree, table), table.labels, strict=True)]
        return np.average(wrong, weights=np.multiply(table.weights, boosts))
    errors = np.subtract(mf.predict_many(tree, table), table.labels)
    return np.average(errors**2, weights=table.weights)


def score(tree, table):
    return 1 - loss(tree, table) if tree.schema.classes else loss(tree, table) ** 0.5


def split_paths(tree, path=()):
    """Yield the paths to the splits, children first."""
    for branch, child in enumerate(tree.children):
        yield from split_paths(child, (*path, branch))
    if tree.children:
        yield path


def post_prune_slowly(tree, table, ties, paths=None):
    scores = []
    for path in paths or list(split_paths(tree)):
        cut = mf.cut_at(tree, path)
        scores += [score(tree, table), score(cut, table)]
        before, after = loss(tree, table), loss(cut, table)
        if ties == "cut" if after == pytest.approx(before, rel=1e-11) else after < before:
            tree = cut
    return tree, scores


@pytest.fixture(autouse=True, scope="module")
def any_number_of_new_categories():
    token = inside_a_fold.set(True)
    yield
    inside_a_fold.reset(token)


@pytest.mark.parametrize("tier", ["plain", "compiled"])
@pytest.mark.parametrize("ties", ["keep", "cut"])
@given(cases())
def test_post_pruning_judges_each_cut_by_the_real_predictions(tier, ties, case):
    table, recipe, held_out = case
    tree = mf.grow(table, recipe)
    expected, _ = post_prune_slowly(tree, held_out, ties)
    with tiers.forced(tier):
        assert mf.post_prune(tree, held_out, ties=ties) == expected
        trace = mf.post_pruning_trace(tree, held_out, ties=ties)
    paths, depth_first = [d.path for d in trace], list(split_paths(tree))
    assert paths in (depth_first, sorted(depth_first, key=len, reverse=True))
    by_trace, scores = post_prune_slowly(tree, held_out, ties, paths)
    assert by_trace == expected
    assert [x for d in trace for x in (d.before, d.after)] == pytest.approx(scores, abs=1e-6)


def noisy(seed, n_rows, blank):
    rng = np.random.default_rng(seed)
    rows = rng.normal(size=(n_rows, 4))
    labels = (rows[:, :3] + rng.normal(size=(n_rows, 3))).argmax(axis=1)
    return mf.table(np.where(rng.random(rows.shape) < blank, np.nan, rows), labels)


@pytest.mark.parametrize("ties", ["keep", "cut"])
def test_post_pruning_a_larger_tree_on_half_blank_rows(ties):
    tree, held_out = mf.grow(noisy(0, 200, 0), mf.CART()), noisy(1, 150, 0.5)
    expected, scores = post_prune_slowly(tree, held_out, ties)
    assert mf.post_prune(tree, held_out, ties=ties) == expected
    assert [d.after for d in mf.post_pruning_trace(tree, held_out, ties=ties)] == close(
        scores[1::2]
    )


def assert_pre_pruned_slowly(table, recipe, held_out):
    full = mf.grow(table, recipe)
    tree, paths, scores = mf.cut_at(full, ()), [()], []
    for path in paths:  # Level by level.
        if not (stump := mf.subtree_at(full, path)).children:
            continue
        for branch in range(len(stump.children)):
            stump = mf.cut_at(stump, [branch])
        split = mf.replace_at(tree, path, stump)
        scores += [score(tree, held_out), score(split, held_out)]
        if loss(split, held_out) < loss(tree, held_out) * (1 - 1e-11):
            tree = split
            paths += [(*path, branch) for branch in range(len(stump.children))]
    assert mf.grow(table, recipe, validation=held_out) == tree
    trace = mf.pre_pruning_trace(table, recipe, held_out)
    assert [x for d in trace for x in (d.before, d.after)] == pytest.approx(scores, abs=1e-6)


@pytest.mark.parametrize("tier", ["plain", "compiled"])
@given(cases())
def test_pre_pruning_judges_each_split_by_the_real_predictions(tier, case):
    table, recipe, held_out = case
    with tiers.forced(tier):
        assert_pre_pruned_slowly(table, evolve(recipe, max_leaf_nodes=None), held_out)


def test_pre_pruning_a_larger_tree_with_gaps():
    assert_pre_pruned_slowly(noisy(0, 400, 0.1), mf.ID3(max_depth=7), noisy(1, 2000, 0.3))


def test_a_refused_split_does_not_use_up_the_budget_of_leaves():
    table, held_out = noisy(0, 2000, 0), noisy(1, 2000, 0)
    free = mf.grow(table, mf.CART(), validation=held_out)
    budget = len(mf.leaves(free))
    assert mf.grow(table, mf.CART(max_leaf_nodes=budget), validation=held_out) == free
    fewer = mf.grow(table, mf.CART(max_leaf_nodes=budget - 1), validation=held_out)
    assert len(mf.leaves(fewer)) == budget - 1


def test_unchanged_subtrees_are_shared():
    tree = mf.grow(train, mf.ID3())
    pruned = mf.post_prune(tree, validation)
    assert pruned.children[2] is tree.children[2]
    assert pruned.children[1].children[0] is tree.children[1].children[0]
    assert mf.post_prune(pruned, validation) is pruned
    assert tree == mf.grow(train, mf.ID3())


def test_a_label_set_by_hand_is_judged_as_it_predicts():
    stump = mf.ThresholdSplit("x", 0, (mf.Leaf("a", weight=9), mf.Leaf("b")), label="b")
    held_out = mf.table([(-1,)], ["b"], columns=["x"])
    assert mf.post_prune(stump, held_out).label == "b"
    assert mf.post_prune(stump, held_out).children == ()


def test_a_chain_5000_deep():
    rows = [(x,) for x in range(5001)]
    chain = mf.grow(mf.table(rows, [x % 2 for x in range(5001)]), mf.CART())
    held_out = mf.table(rows[4000:], [x % 2 if x < 4500 else 0 for x in range(4000, 5001)])
    pruned = mf.post_prune(chain, held_out, ties="keep")  # The split at 4500 is a tie.
    assert (mf.depth(pruned), mf.accuracy(pruned, held_out)) == (4501, 1)
    assert mf.simplify(chain) is chain
    assert mf.pruning_path(chain)[-1].n_leaves == 1
    assert mf.recount(chain, held_out).weight == 1001


@pytest.mark.parametrize(
    ("held_out", "message"),
    [
        (validation.take([]), "no rows"),
        (validation.rows, "Expected a Table"),
        (validation.select(["色泽"]), "no column"),
        (mf.table(validation, range(7), task="regression"), "task="),
    ],
)
def test_bad_validation_tables(held_out, message):
    with pytest.raises(mf.MelonError, match=message):
        mf.post_prune(mf.grow(train, mf.ID3()), held_out)
    with pytest.raises(mf.MelonError, match=message):
        mf.grow(train, mf.ID3(), validation=held_out)


def test_a_bad_tie_rule():
    with pytest.raises(mf.OptionError, match="'keep', 'cut'"):
        mf.post_prune(mf.grow(train, mf.ID3()), validation, ties="prune")
