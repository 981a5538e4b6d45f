"""Multivariate trees: what they learn, and that all else treats them as any other tree."""

import sqlite3
import tracemalloc

import numpy as np
import pytest
from hypothesis import given

import melon_fp as mf
from examples import oblique_boundaries
from melon_fp.tiers import forced
from melon_fp.tree.packing import pack
from tests.strategies import samples
from tests.trees import nodes

MELONS = mf.datasets.watermelon("3.0-alpha", language="en")


def cloud(size=200, gaps=0.0, seed=0):
    """Three noisy classes with slanted borders, in five columns."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(size, 5))
    y = (x[:, :3] @ [[1, -1, 0], [1, 1, -2], [0, 1, 1]] + random.normal(0, 0.5, (size, 3))).argmax(
        1
    )
    x[random.random(x.shape) < gaps] = np.nan
    return x, y


def sums(tree):
    return [n.feature for n in nodes(tree) if n.children and isinstance(n.feature, mf.Linear)]


def weights(tree):
    return [node.weight for node in nodes(tree)]


def test_figure_4_13_by_hand_labels_every_melon():
    yes, no = mf.Leaf("yes"), mf.Leaf("no")
    below = mf.ThresholdSplit(mf.Linear({"density": -0.365, "sugar": 0.366}), -0.158, (no, yes))
    tree = mf.ThresholdSplit(mf.Linear({"density": -0.8, "sugar": -0.044}), -0.313, (below, no))
    assert mf.predict_many(tree, MELONS) == MELONS.labels


def test_the_melons_need_three_splits_instead_of_four():
    tree = mf.grow(MELONS, mf.Oblique())
    assert mf.accuracy(tree, MELONS) == 1
    assert len(mf.leaves(tree)) <= 4 < len(mf.leaves(mf.grow(MELONS, mf.ID3())))


@pytest.mark.parametrize("degrees", [10, 30, 45, 70, 120, 160])
@pytest.mark.parametrize("size", [100, 1000])
def test_a_rotated_half_plane_needs_one_split(degrees, size):
    x, angle = np.random.default_rng(degrees).uniform(-1, 1, (size, 2)), np.radians(degrees)
    table = mf.table(x, x @ [np.cos(angle), np.sin(angle)] > 0.1)
    tree = mf.grow(table, mf.Oblique())
    assert (mf.depth(tree), mf.accuracy(tree, table)) == (1, 1)


def test_one_feature_is_kept_where_it_does_as_well():
    x, _ = cloud()
    table = mf.table(x, x[:, 2] > 0)
    assert mf.grow(table, mf.Oblique()) == mf.grow(table, mf.CART(criterion="entropy"))
    assert mf.Oblique(max_terms=1) == mf.CART(criterion="entropy")


@pytest.mark.parametrize("limit", [{"max_terms": 2}, {"max_features": 2}])
def test_limits_bound_the_terms(limit):
    tree = mf.grow(mf.table(*cloud()), mf.Oblique(**limit))
    assert {len(linear.coefficients) for linear in sums(tree)} == {2}


@pytest.mark.parametrize("scales", [[2.54, 1e-3, 7, 1 / 3, 1e6], [1e100, 1e-100, 1, 3, 9]])
@pytest.mark.parametrize("whole", [False, True])
def test_rescaling_changes_no_prediction(scales, whole):
    x, y = cloud(gaps=0.03)
    x, recipe = x.round() if whole else x, mf.Oblique(max_depth=3)
    tree, rescaled = mf.grow(mf.table(x, y), recipe), mf.grow(mf.table(x * scales, y), recipe)
    assert sums(tree)
    assert mf.predict_proba_many(tree, x) == mf.predict_proba_many(rescaled, x * scales)


@pytest.mark.parametrize(
    "options",
    [{}, {"missing": "share"}, {"max_leaf_nodes": 6}, {"min_samples_leaf": 9, "criterion": "gini"}],
)
def test_prediction_routes_the_rows_as_growth_did(options):
    x, y = cloud(gaps=0.05)
    rows = [(*row, "ab"[i % 2]) for i, row in enumerate(x.tolist())]
    table = mf.table(rows, y)
    tree = mf.grow(table, mf.Oblique(**options))
    assert sums(tree)
    assert weights(mf.recount(tree, table)) == pytest.approx(weights(tree))
    assert tuple(mf.predict(tree, row) for row in rows) == mf.predict_many(tree, table)
    assert len(mf.leaves(tree)) <= options.get("max_leaf_nodes", 200)
    assert min(weights(tree)) >= options.get("min_samples_leaf", 0)


@given(samples())
def test_any_table_grows_a_tree_that_survives_saving(sample):
    tree = mf.grow(sample.table(), mf.Oblique(indicators=True))
    assert mf.from_json(mf.to_json(tree)) == tree


def test_weights_are_copies_and_neither_row_order_nor_tier_shows():
    x, y = cloud(80)
    counts = np.arange(80) % 3
    with forced("plain"):
        weighed = mf.grow(mf.table(x, y, weights=counts, classes=[0, 1, 2]), mf.Oblique())
    copies = mf.table(x.repeat(counts, 0)[::-1], y.repeat(counts)[::-1], classes=[0, 1, 2])
    with forced("compiled"):
        assert mf.grow(copies, mf.Oblique()) == weighed
    assert sums(weighed)


def test_repeated_constant_empty_and_infinite_columns_stay_out():
    x, _ = cloud()
    endless = np.append(np.inf, x[1:, 0] + x[1:, 1] + x[1:, 2])
    wide = np.column_stack([x[:, :2], 3 * x[:, 0], np.ones(200), np.full(200, np.nan), endless])
    tree = mf.grow(mf.table(wide, x[:, 0] + x[:, 1] > 0), mf.Oblique())
    assert [list(linear.coefficients) for linear in sums(tree)] == [["x0", "x1"]]


def test_regression_finds_the_slope():
    x, _ = cloud()
    table = mf.table(x, 2 * x[:, 0] - 3 * x[:, 3], task="regression")
    [linear] = sums(mf.grow(table, mf.Oblique(max_depth=1)))
    assert linear.coefficients == {"x0": 1, "x3": -1.5}


def test_pre_pruning_judges_the_sums():
    table, validation = mf.table(*cloud(gaps=0.03)), mf.table(*cloud(gaps=0.03, seed=1))
    tree = mf.grow(table, mf.Oblique(), validation=validation)
    made = [step for step in mf.pre_pruning_trace(table, mf.Oblique(), validation) if step.made]
    assert sums(tree)
    assert {step.feature for step in made} >= set(map(str, sums(tree)))
    assert made[-1].after == pytest.approx(mf.accuracy(tree, validation))


def test_a_pruned_tree_keeps_only_the_sums_it_tests():
    table = mf.table(*cloud(600))
    tree = mf.grow(table, mf.Oblique())
    for pruned in (
        mf.post_prune(tree, mf.table(*cloud(seed=1))),
        mf.prune_cost_complexity(tree, 0.05),
        mf.prune_pessimistic(tree, table, confidence=0.001),
    ):
        assert set(pack(pruned).combinations) == set(sums(pruned)) <= set(sums(tree))
        assert len(mf.leaves(pruned)) < len(mf.leaves(tree))


def exported_answers(tree, rows):
    """Return what the tree's SQL says, and what its Python does."""
    module, database = {}, sqlite3.connect(":memory:")
    exec(mf.to_python(tree), module)
    database.execute(f"create table t ({', '.join(rows[0])})")
    database.executemany(f"insert into t values (:{', :'.join(rows[0])})", rows)
    answers = database.execute(f"select {mf.to_sql(tree, dialect='sqlite')} from t").fetchall()
    database.close()
    return [answer for (answer,) in answers], list(map(module["predict"], rows))


def test_exports_predict_as_the_tree_does():
    x, y = cloud(gaps=0.03)
    tree = mf.grow(mf.table(x, y), mf.Oblique(min_samples_leaf=10))
    rows = [{f"x{i}": cell for i, cell in enumerate(row)} for row in x.tolist()]
    expected = list(mf.predict_many(tree, x))
    assert exported_answers(tree, rows) == (expected, expected)
    assert mf.from_json(mf.to_json(tree)) == tree
    assert "·x" in str(mf.to_rules(tree))
    assert "·x" in mf.to_svg(tree)


def shop(size, seed, colours):
    """Rows with gaps, whose label depends on a number and two categories together."""
    random, rows, labels = np.random.default_rng(seed), [], []
    for _ in range(size):
        row = {"x": random.normal(), "colour": colours[random.integers(len(colours))]}
        row["new"] = bool(random.integers(2))
        labels.append(int(row["x"] + 2 * (row["colour"] == colours[1]) - row["new"] > 0))
        rows.append({name: None if random.random() < 0.02 else row[name] for name in row})
    return rows, labels


@pytest.mark.parametrize("missing", ["learn", "share"])
@pytest.mark.parametrize("colours", [["red", "it's <b>", "blue"], [7, 3, 5]])
def test_indicators_predict_alike_in_every_form(missing, colours):
    table = mf.table(*shop(300, 0, colours), categorical=["colour"])
    recipe = mf.Oblique(indicators=True, missing=missing, max_depth=3)
    tree = mf.grow(table, recipe)
    assert {"x", ("colour", colours[1])} < set(tree.feature.coefficients)
    assert f"·[colour = {colours[1]}]" in mf.to_text(tree)
    assert weights(mf.recount(tree, table)) == pytest.approx(weights(tree))
    assert min(mf.importances(tree).values()) > 0.1
    assert mf.grow(table, recipe, validation=table).feature == tree.feature
    assert not sums(mf.grow(table, mf.Oblique()))

    rows, _ = shop(200, 1, [*colours, colours[0] * 2])  # The last is new to the tree.
    expected, loaded = list(mf.predict_many(tree, rows)), mf.from_json(mf.to_json(tree))
    assert (loaded, list(mf.predict_many(loaded, rows))) == (tree, expected)
    assert [mf.explain(tree, row).label for row in rows] == expected
    assert exported_answers(tree, rows) == (expected, expected)
    rules = mf.to_rules(tree)
    for row, label in zip(rows, expected, strict=True):
        if None not in row.values() and row["colour"] in colours:
            assert [rule.label for rule in rules if rule.matches(row)] == [label]


def test_an_indicator_by_hand_is_one_zero_or_missing():
    linear = mf.Linear({"x": 1, ("colour", "red"): 2})
    tree = mf.ThresholdSplit(linear, 1.5, (mf.Leaf("low"), mf.Leaf("high")), shares=(0.0, 1.0))
    rows = [{"x": 0, "colour": colour} for colour in ("red", "blue", None)]
    assert mf.predict_many(tree, rows) == ("high", "low", "high")
    with pytest.raises(mf.TreeError, match="pair"):
        mf.Linear({("colour",): 1})


def test_exercise_4_5_needs_fewer_leaves_with_indicators():
    melons = mf.datasets.watermelon("3.0")
    tree = mf.grow(melons, mf.Oblique(indicators=True))
    assert mf.accuracy(tree, melons) == 1
    assert len(mf.leaves(tree)) < len(mf.leaves(mf.grow(melons, mf.Oblique())))


def test_blocks_bound_the_memory_of_prediction():
    tree = mf.grow(mf.table(*cloud(1500, gaps=0.01)), mf.Oblique(missing="share"))
    rows = mf.table(*cloud(2000, gaps=0.01, seed=1))
    expected, rows = mf.predict_many(tree, rows), rows.take(np.arange(400_000) % 2000)
    tracemalloc.start()
    said = mf.predict_many(tree, rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert said == expected * 200
    assert peak < 8 * len(rows) * len(sums(tree)) / 2


@pytest.mark.parametrize(
    "options", [{"max_terms": 0}, {"criterion": "c45"}, {"thresholds": "observed"}]
)
def test_options_that_cannot_work_are_refused(options):
    with pytest.raises(mf.OptionError, match="max_terms"):
        mf.Oblique(**options)


@pytest.mark.parametrize("listing", [mf.candidates, mf.worksheet])
def test_lists_of_single_features_are_refused(listing):
    with pytest.raises(mf.OptionError, match="max_terms=1"):
        listing(MELONS, mf.Oblique())


def test_the_example_draws_both_kinds(tmp_path, capsys):
    oblique_boundaries.main([str(tmp_path / "both.png")])
    assert capsys.readouterr().out.endswith("Oblique(): 2 leaves\n")
    assert (tmp_path / "both.png").read_bytes().startswith(b"\x89PNG")
