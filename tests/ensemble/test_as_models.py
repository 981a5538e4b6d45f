"""Whatever takes a tree as a model takes an ensemble."""

import json
import pickle
from enum import Enum
from functools import partial
from pathlib import Path

import pytest
from attrs.exceptions import FrozenInstanceError
from hypothesis import given, settings

import melon_fp as mf
from melon_fp import strategies
from melon_fp.errors import FormatError

MELONS = mf.datasets.watermelon("3.0", language="en")
FORMAT_1 = Path(__file__).parent / "format_1"
LEARNERS = {
    "random_forest": partial(mf.random_forest, trees=3),
    "adaboost": partial(mf.adaboost, rounds=3),
    "gradient_boost": partial(mf.gradient_boost, rounds=3, subsample=0.8),
}
Ripe = Enum("Ripe", "YES NO")
each_learner = pytest.mark.parametrize("learn", LEARNERS.values(), ids=LEARNERS)


@each_learner
def test_it_is_a_value(learn):
    model = learn(MELONS)
    copy = pickle.loads(pickle.dumps(model))
    assert len({model, copy, learn(MELONS)}) == 1
    assert mf.predict_many(copy, MELONS) == mf.predict_many(model, MELONS)
    recipe = mf.CART(max_depth=1, max_features=1)
    assert learn(MELONS, recipe, seed=1) != learn(MELONS, recipe, seed=2)
    with pytest.raises(FrozenInstanceError):
        model.trees = ()


@each_learner
@settings(max_examples=15)
@given(sample=strategies.samples(task=None))
def test_awkward_tables_give_models_that_predict_and_save(learn, sample, tmp_path_factory):
    table = sample.table()
    if learn.func is mf.adaboost and not table.schema.classes:
        return
    model, path = learn(table, mf.C45(max_depth=2)), tmp_path_factory.mktemp("m") / "m.json"
    assert mf.predict_many(model, table) == tuple(mf.predict(model, row) for row in table.rows)
    for chances in mf.predict_proba_many(model, table) if table.schema.classes else ():
        assert sum(chances.values()) == pytest.approx(1)
    mf.save(model, path)
    assert mf.load_ensemble(path) == model


@each_learner
def test_reports_and_evaluation_take_it(learn):
    table = mf.table([(n % 2, n) for n in (*range(10), *range(20, 30))], [*"a" * 10, *"b" * 10])
    learn = partial(learn, recipe=mf.CART(max_depth=1, max_features=1.0))
    model = learn(table)
    assert mf.importances(model) == {"x0": 0, "x1": 1}
    harm = mf.permutation_importances(model, table)
    assert harm["x0"] == 0 < harm["x1"]
    assert mf.predict(model, {"x1": 25}) == "b"
    assert mf.accuracy(model, table) == mf.auc(model, table, positive="b") == 1
    assert mf.cross_validate(learn, table, folds=2).mean == 1


@each_learner
def test_labels_come_back_with_their_type(learn, tmp_path):
    model = learn(mf.table([(n,) for n in range(12)], [Ripe.YES] * 6 + [Ripe.NO] * 6))
    mf.save(model, tmp_path / "m.json")
    assert mf.load_ensemble(tmp_path / "m.json", label_type=Ripe) == model
    assert mf.predict(model, (0,)) is Ripe.YES
    with pytest.raises(FormatError, match="load_ensemble"):
        mf.load(tmp_path / "m.json")


@pytest.mark.parametrize("name", LEARNERS)
def test_files_in_format_1_go_on_opening(name):
    model = mf.load_ensemble(FORMAT_1 / f"{name}.json", label_type=str)
    chances = [each["yes"] for each in mf.predict_proba_many(model, MELONS)]
    assert chances == pytest.approx(json.loads((FORMAT_1 / "chances.json").read_text())[name])


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("adaboost", {"method": []}),
        ("adaboost", {"votes": [1]}),
        ("adaboost", {"votes": [1, -1, 1]}),
        ("adaboost", {"errors": None}),
        ("random_forest", {"trees": []}),
        ("random_forest", {"out_of_bag": "high"}),
        ("random_forest", {"schema": {"task": "regression", "classes": [], "columns": []}}),
        ("gradient_boost", {"start": [0, 0]}),
        ("gradient_boost", {"start": [10**400]}),
    ],
)
def test_a_damaged_file_is_refused(name, damage, tmp_path):
    document = json.loads((FORMAT_1 / f"{name}.json").read_text("utf-8"))
    (tmp_path / "m.json").write_text(json.dumps(document | damage))
    with pytest.raises(FormatError, match="Cannot load"):
        mf.load_ensemble(tmp_path / "m.json")
