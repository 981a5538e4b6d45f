"""New rows that do not match the model are refused, and an occasional new category is not."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import KFold, cross_val_score

import melon_fp as mf
from melon_fp.cli.main import main
from melon_fp.sklearn import TreeClassifier


def tree_on(*values):
    rows = [{"a": value, "unused": "u"} for value in values]
    return mf.grow(mf.table(rows, range(len(values)), categorical=["a"]), mf.ID3())


def ways(tree, cells):
    """Yield calls that take `unseen`, one for each way to apply a tree to a column."""
    frame = pd.DataFrame({"a": cells, "unused": "U"})
    table = mf.table(frame, [0] * len(cells), categorical=["a"])
    yield partial(mf.predict_many, tree, frame)
    yield partial(mf.predict_proba_many, tree, iter(frame.to_dict("records")))
    yield partial(mf.accuracy, tree, table)
    yield partial(mf.log_loss, tree, table)


@pytest.mark.parametrize(
    ("known", "new"),
    [
        (["Private", "State"], " Private"),
        (["yes", "no"], "YES"),
        (["yes", "no"], "Y"),
        ([True, False], 1),
        ([True, False], "TRUE"),
        (["1", "2"], 1),
        ([1, 2], "1"),
        (["007", "x"], "7"),
        (["Zürich", "Bern"], "ZÃ¼rich"),
    ],
)
def test_a_known_value_in_another_spelling_is_refused(known, new):
    tree = tree_on(*known)
    of_one_row = [partial(way, tree, {"a": new}) for way in (mf.predict, mf.explain)]
    for way in (*ways(tree, [new]), *of_one_row):
        with pytest.raises(mf.DataError, match=f"has {new!r}, beside {known[0]!r}"):
            way()
    assert all(way(unseen="allow") is not None for way in (*ways(tree, [new]), *of_one_row))


def test_a_batch_that_is_mostly_unseen_is_refused():
    tree = tree_on("owner", "tenant")
    for way in ways(tree, ["O", "T", "owner"] * 3):
        with pytest.raises(mf.DataError, match=r"6 of 9 rows.*\['O', 'T'\].*\['owner', 'tenant'\]"):
            way()
    with pytest.raises(mf.DataError, match="6 of 6 rows"):
        mf.post_prune(tree, mf.table([{"a": "O"}] * 6, [0] * 6))


def test_an_occasional_new_category_stops_at_its_split():
    tree, cells = tree_on("owner", "tenant"), ["tenant"] * 8 + ["guest"]
    assert next(ways(tree, cells))() == (1,) * 8 + (0,)
    assert mf.predict(tree, {"a": "guest"}) == 0
    for way in (*ways(tree, cells), partial(mf.predict, tree, {"a": "guest"})):
        with pytest.raises(mf.DataError, match="has 'guest'"):
            way(unseen="error")
    for way in (*ways(tree, cells), partial(mf.predict, tree, {"a": "owner"})):
        with pytest.raises(mf.OptionError, match="unseen"):
            way(unseen="never")


def test_a_model_that_tells_spellings_apart_takes_another_for_new():
    assert mf.predict(tree_on("a", "A", "b"), {"a": "B"}) == 0


def test_labels_in_another_spelling_are_not_scored_as_mistakes():
    tree = mf.grow(mf.table([(1,), (2,)], ["<=50K", ">50K"]), mf.CART())
    with pytest.raises(mf.DataError, match=r"'>50K.', beside '>50K'"):
        mf.accuracy(tree, mf.table([(1,), (2,)], ["<=50K", ">50K."]))


@pytest.fixture
def write(tmp_path):
    def run(*cells):
        lines = (f"{cell},{'ab'[place % 2]}\n" for place, cell in enumerate(cells))
        (path := tmp_path / "data.csv").write_text("".join(["a,y\n", *lines]), "utf-8")
        return path

    return run


@pytest.mark.parametrize(("old", "new"), [("{}%", "{}"), ("${}", "¥{}"), ("{}", "{}%")])
def test_another_unit_is_refused(write, old, new):
    tree = mf.grow(mf.read_csv(write(old.format(5), old.format(9)), "y"), mf.CART())
    tree = mf.from_json(mf.to_json(tree))
    assert mf.predict_many(tree, mf.read_rows(write(old.format(9)), schema=tree)) == ("b",)
    path = write(new.format(9))
    for rows in mf.read_rows(path, schema=tree), mf.read_csv(path, "y"):
        with pytest.raises(mf.DataError, match="but was learnt"):
            mf.predict_many(tree, rows)
        assert len(mf.predict_many(tree, rows, unseen="allow")) == 1


def test_a_percentage_is_given_as_a_fraction_or_with_its_sign(write):
    tree = mf.grow(mf.read_csv(write("5%", "9%"), "y"), mf.CART())
    assert mf.predict_many(tree, [(0.05,), ("9%",)]) == ("a", "b")
    for way in partial(mf.predict, tree, (5,)), partial(mf.predict_many, tree, np.array([[5.0]])):
        with pytest.raises(mf.DataError, match=r"5% is 0\.05"):
            way()


def test_the_command_counts_the_rows_with_a_new_category(write, tmp_path, capsys):
    mf.save(tree_on("owner", "tenant"), model := tmp_path / "tree.json")
    assert main(["predict", str(model), str(write("owner", "guest", "tenant"))]) == 0
    assert "1 of 3 rows have a new category in 'a'" in capsys.readouterr().err
    assert main(["predict", str(model), str(write("Owner"))]) == 1
    assert "'Owner', beside 'owner'" in capsys.readouterr().err
    assert main(["predict", str(model), str(write("Owner")), "--unseen", "allow"]) == 0


def test_cross_validation_never_trips_it():
    frame, labels = pd.DataFrame({"a": np.repeat(list("pqrstu"), 10)}), np.arange(60) // 10 % 2

    def learner(fold):
        return mf.grow(mf.table(fold.rows, fold.labels, columns=["a"]), mf.ID3())

    table = mf.table(frame, labels)
    assert (
        len(mf.cross_validate(learner, table, folds=mf.k_folds(table, 3, groups=frame.a)).per_fold)
        == 3
    )
    model = TreeClassifier(method="cart")
    assert np.isfinite(cross_val_score(model, frame, labels, cv=KFold(3))).all()
    with pytest.raises(mf.DataError, match="60 of 60 rows"):
        model.fit(frame, labels).predict(frame + "x")
