"""Monotone columns, in every learner and through every transform."""

from functools import cache, partial

import numpy as np
import pytest

import melon_fp as mf
from melon_fp.sklearn import TreeClassifier, TreeRegressor

STEPS = np.linspace(-3, 3, 41)


@cache
def wavy(task, seed=0):
    """Return a table whose target rises with x0 and falls with x1, but neither of them steadily."""
    rng = np.random.default_rng(seed)
    rows = np.column_stack([rng.normal(size=(600, 3)), rng.integers(4, size=600)])
    score = rows[:, 0] + np.sin(5 * rows[:, 0]) - rows[:, 1] * rows[:, 2] ** 2 + rows[:, 3] % 2
    score += rng.normal(size=600) / 2
    labels = {"regression": score, "two": score > 0.5, "three": np.digitize(score, [0, 1])}[task]
    rows[rng.random(rows.shape) < 0.15] = np.nan
    kind = task if task == "regression" else "classification"
    return mf.table(rows, labels, task=kind, categorical=["x3"])


def constraint(task):
    return mf.Monotone(up=["x0"], down=["x1"], positive={"two": True, "three": 2}.get(task))


def worst_turn(model, task):
    """Return the greatest step against a constraint, over new rows with gaps."""
    positive, turns = constraint(task).positive, []
    for column, sign in (0, 1), (1, -1):
        rows = np.array(wavy(task, 1).rows[:60], float).repeat(len(STEPS), axis=0)
        rows[:, column] = np.tile(STEPS, 60)
        if positive is None:
            said = mf.predict_many(model, rows)
        else:
            said = [chances[positive] for chances in mf.predict_proba_many(model, rows)]
        turns.append((-sign * np.diff(np.reshape(said, (60, -1)))).max())
    return max(turns)


LEARNERS = {
    "cart": lambda table, m: mf.grow(table, mf.CART(monotone=m)),
    "c45": lambda table, m: mf.grow(table, mf.C45(monotone=m, max_depth=6)),
    "best first": lambda table, m: mf.grow(table, mf.CART(monotone=m, max_leaf_nodes=30)),
    "oblique": lambda table, m: mf.grow(table, mf.Oblique(monotone=m, max_depth=5)),
    "fit": lambda table, m: mf.fit(table, monotone=m),
    "forest": lambda table, m: mf.random_forest(table, mf.CART(monotone=m), trees=5),
    "boosted": lambda table, m: mf.gradient_boost(
        table, mf.CART(monotone=m, max_depth=4), rounds=10
    ),
}


@pytest.mark.parametrize("task", ["regression", "two"])
@pytest.mark.parametrize("learner", LEARNERS)
def test_every_learner_obeys_and_still_learns(learner, task):
    learn, score = partial(LEARNERS[learner], wavy(task)), mf.accuracy if task == "two" else mf.r2
    model = learn(constraint(task))
    assert worst_turn(model, task) < 1e-9 < worst_turn(learn(None), task)
    assert score(model, wavy(task, 1)) > (0.62 if task == "two" else 0.15)
    read = mf.ensemble_from_json if learner in ("forest", "boosted") else mf.from_json
    assert read(mf.to_json(model)) == model


@pytest.mark.parametrize("learner", ["cart", "fit", "forest"])
def test_one_of_several_classes_can_be_monotone(learner):
    assert worst_turn(LEARNERS[learner](wavy("three"), constraint("three")), "three") < 1e-9


@pytest.mark.parametrize("learner", ["cart", "c45"])
@pytest.mark.parametrize(
    "transform",
    [
        lambda tree: mf.post_prune(tree, wavy("two", 2)),
        lambda tree: mf.prune_cost_complexity(tree, 0.002),
        lambda tree: mf.prune_pessimistic(tree, wavy("two")),
        lambda tree: mf.recount(tree, wavy("two", 2)),
        lambda tree: mf.cut_at(tree, [0, 1]),
        mf.simplify,
    ],
)
def test_transforms_keep_it(learner, transform):
    tree = transform(LEARNERS[learner](wavy("two"), constraint("two")))
    assert tree.purpose.monotone == constraint("two")
    assert worst_turn(tree, "two") < 1e-9


def test_clipping_keeps_the_total():
    table = wavy("regression")
    tree = mf.grow(table, mf.CART(monotone=constraint("regression")))
    assert sum(mf.predict_many(tree, table)) == pytest.approx(sum(table.labels))


@pytest.mark.parametrize("signs", [[1, -1, 0, 0], {"x1": -1, "x0": 1}])
@pytest.mark.parametrize(("task", "kind"), [("two", TreeClassifier), ("regression", TreeRegressor)])
def test_the_estimators_take_monotonic_cst(task, kind, signs):
    rows, labels = np.array(wavy(task).rows, float), wavy(task).labels
    model = kind(method="cart", monotonic_cst=signs).fit(rows, labels)
    assert model.tree_.purpose.monotone == constraint(task)


@pytest.mark.parametrize("signs", [[1, 0], [2, 0, 0, 0], 1, "up"])
def test_bad_monotonic_cst(signs):
    with pytest.raises(mf.OptionError, match="monotonic_cst"):
        TreeRegressor(monotonic_cst=signs).fit(np.eye(4), range(4))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"up": ["x0"]}, "positive"),
        ({"up": ["x3"], "positive": True}, "no order"),
        ({"up": ["age"], "positive": True}, "age"),
        ({"up": ["x0"], "down": ["x0"], "positive": True}, "x0"),
    ],
)
def test_bad_constraints(options, message):
    with pytest.raises(mf.MelonError, match=message):
        mf.fit(wavy("two"), monotone=mf.Monotone(**options))
