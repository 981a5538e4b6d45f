"""A model records what it was learnt for, and every transform and export obeys that."""

import sqlite3
from contextlib import closing

import numpy as np
import pytest

import melon_fp as mf
from tests.trees import close, nodes


def patients(count, seed, gaps=0.0):
    """Return rows whose risk rises with x0, but never to a half."""
    random = np.random.default_rng(seed)
    cells = random.random((count, 2)).round(2)
    ill = random.random(count) < np.where(cells[:, 0] > 0.7, 0.35, 0.01)
    cells[random.random(cells.shape) < gaps] = np.nan
    return mf.table(cells, np.where(ill, "ill", "well"), classes=["well", "ill"])


TABLE, LATER, GAPPY = patients(1500, 0), patients(1500, 1), patients(300, 2, gaps=0.3)
RECIPE = mf.CART(min_samples_leaf=60, missing="share")
PLAIN = mf.grow(TABLE, RECIPE)
MODELS = {
    "cutoff": mf.relabel(PLAIN, positive="ill", cutoff=0.1),
    "costs": mf.relabel(PLAIN, costs={("ill", "well"): 9}),
    "weights": mf.grow(TABLE, mf.CART(min_samples_leaf=60, class_weight={"ill": 9})),
}
TRANSFORMS = {
    "recount": lambda tree: mf.recount(tree, LATER),
    "pessimistic": lambda tree: mf.prune_pessimistic(tree, TABLE),
    "post_prune": lambda tree: mf.post_prune(tree, LATER, ties="cut"),
    "cost_complexity": lambda tree: mf.prune_cost_complexity(tree, 0.005),
    "simplify": mf.simplify,
    "cut_at": lambda tree: mf.cut_at(tree, [1]),
    "force_root": lambda tree: mf.force_split(tree, [], TABLE, RECIPE, feature="x0", threshold=0.7),
    "force_below": lambda tree: mf.force_split(
        tree, [1], TABLE, mf.ID3(max_depth=2), feature="x1", threshold=0.5
    ),
    "save": lambda tree: mf.from_json(mf.to_json(tree)),
}


@pytest.mark.parametrize("transform", TRANSFORMS.values(), ids=TRANSFORMS)
@pytest.mark.parametrize("tree", MODELS.values(), ids=MODELS)
def test_every_transform_keeps_the_purpose_and_so_the_recall(tree, transform):
    assert mf.recall(PLAIN, LATER, positive="ill") < 0.1
    changed = transform(tree)
    assert {node.purpose for node in nodes(changed)} == {tree.purpose}
    assert mf.recall(changed, LATER, positive="ill") > 0.85


@pytest.mark.parametrize("name", ["cutoff", "costs"])
def test_a_decision_rule_changes_no_probability_and_decides_the_blend(name):
    chances = mf.predict_proba_many(MODELS[name], GAPPY)
    assert chances == mf.predict_proba_many(PLAIN, GAPPY)
    expected = tuple("ill" if each["ill"] >= 0.1 else "well" for each in chances)
    assert mf.predict_many(MODELS[name], GAPPY) == expected
    assert tuple(mf.explain(MODELS[name], row).label for row in GAPPY.rows) == expected
    assert "missing" not in mf.to_text(MODELS[name])
    assert mf.relabel(MODELS[name]) == PLAIN


@pytest.mark.parametrize(
    "rule", [{"positive": "c", "cutoff": 0.25}, {"costs": {("c", "a"): 3, ("b", "c"): 0.2}}]
)
def test_exports_obey_the_rule_among_three_classes(rule):
    random = np.random.default_rng(0)
    cells = random.integers(4, size=(400, 3)).astype(float)
    table = mf.table(cells, random.choice([*"abc"], 400, p=[0.45, 0.3, 0.25]))
    plain = mf.grow(table, mf.ID3(max_depth=4))
    tree, module = mf.relabel(plain, **rule), {}
    rows = mf.table(np.where(random.random(cells.shape) < 0.4, np.nan, cells), table.labels).rows
    expected = list(mf.predict_many(tree, rows))
    assert expected != list(mf.predict_many(plain, rows))
    exec(mf.to_python(tree), module)
    assert [module["predict"](dict(zip(table.columns, r, strict=True))) for r in rows] == expected
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE TABLE t (x0, x1, x2)")
        database.executemany("INSERT INTO t VALUES (?, ?, ?)", rows)
        said = database.execute(f"SELECT {mf.to_sql(tree, dialect='sqlite')} FROM t")
        assert [label for (label,) in said] == expected


def test_a_probability_just_at_the_cutoff_is_positive():
    tree = mf.grow(mf.table([(0,)] * 10, [*"aaaaaaabbb"]), mf.CART())
    assert [mf.relabel(tree, positive="b", cutoff=c).label for c in (0.3, 0.300001)] == ["b", "a"]


def test_an_ensemble_takes_a_rule_and_saves_it():
    forest = mf.relabel(mf.random_forest(TABLE, RECIPE, trees=5), positive="ill", cutoff=0.1)
    loaded = mf.ensemble_from_json(mf.to_json(forest))
    assert loaded == forest
    assert mf.recall(loaded, LATER, positive="ill") > 0.85


def test_recount_keeps_a_class_that_the_tree_never_met():
    table = mf.table([(n,) for n in range(9)], [*"aaabbbccc"])
    assert mf.recount(mf.grow(table.take(range(6)), mf.CART()), table).counts["c"] == 3


def test_a_graft_is_labelled_by_the_trees_rule():
    grafted = mf.replace_at(MODELS["cutoff"], [1], PLAIN.children[1])
    assert grafted == MODELS["cutoff"]


@pytest.mark.parametrize(("label", "shares"), [("a", (1, 0)), ("b", (0, 1))])
def test_a_forced_threshold_learns_its_gaps(label, shares):
    table = mf.table([(1,), (2,), (3,), (4,), (None,)], [*"aabb", label])
    tree = mf.grow(table, mf.CART(max_depth=0))
    assert mf.force_split(tree, [], table, mf.CART(), feature="x0", threshold=2).shares == shares
    assert mf.force_split(tree, [], table, mf.ID3(), feature="x0", threshold=2).shares == (0.5, 0.5)


def test_a_file_of_format_1_tells_its_criterion_and_class_weights_by_its_root():
    tree = mf.grow(TABLE, mf.ID3(max_depth=2, class_weight={"ill": 9}))
    head, _, rest = mf.to_json(tree).partition('"purposes":')
    text = head.replace('"version":2', '"version":1') + rest[rest.index('"nodes":') :]
    assert mf.from_json(text) == tree
    assert mf.recount(mf.from_json(text), TABLE).weight == close(tree.weight)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"positive": "sick", "cutoff": 0.1}, "positive is 'sick'"),
        ({"positive": "ill"}, "cutoff"),
        ({"cutoff": 0.1}, "positive is None"),
        ({"positive": "ill", "cutoff": 0.1, "costs": {("ill", "well"): 2}}, "one decision rule"),
    ],
)
def test_a_bad_rule_is_refused(options, cause):
    with pytest.raises(mf.OptionError, match=cause):
        mf.relabel(PLAIN, **options)
