"""The grower builds the tree that the book's recursion builds in exact fractions."""

from random import Random

import pytest
from hypothesis import given, reject
from hypothesis import strategies as st

import melon_fp as mf
from tests.plain_learner import PlainLearner, UnspecifiedError, weight
from tests.strategies import (
    CATEGORIES,
    CLASSES,
    CRITERIA,
    LIMITS,
    NUMBERS,
    Sample,
    class_weights,
    jobs,
    recipes,
    samples,
)
from tests.trees import close, question


def assert_same(node, plain, columns):
    cut = plain.cut
    asked = (columns[cut.column], cut.threshold, cut.groups) if cut else (None, None, None)
    assert question(node) == asked
    assert node.weight == close(float(weight(plain.examples)))
    assert node.label == (plain.label if plain.distribution else close(float(plain.label)))
    assert list(node.distribution) == list(plain.distribution)
    for label, share in plain.distribution.items():
        observed = sum(e.given * e.part for e in plain.examples if e.label == label)
        assert node.distribution[label] == close(float(share))
        assert node.counts[label] == close(float(observed))
    if plain.examples:
        assert node.impurity == close(float(plain.impurity))
    if cut:
        assert node.shares == close(tuple(map(float, cut.shares)))
    for child, plain_child in zip(node.children, plain.children, strict=True):
        assert_same(child, plain_child, columns)


def check(sample, recipe):
    tree = mf.grow(sample.table(), recipe)
    try:
        plain = PlainLearner(sample, recipe).grow(like=tree)
    except UnspecifiedError:
        reject()
    assert_same(tree, plain, sample.columns)


@pytest.mark.parametrize("missing", ["share", "learn"])
@pytest.mark.parametrize("branching", ["multiway", "binary"])
@pytest.mark.parametrize("criterion", [*CRITERIA, "regression"])
@given(data=st.data())
def test_full_trees_match(criterion, branching, missing, data):
    fields = {"branching": branching, "missing": missing, "class_weight": None}
    if criterion == "regression":
        of = samples(task="regression")
    else:
        of, fields["criterion"] = samples(task="classification"), criterion
    check(*data.draw(jobs(of, limited=False, **fields)))


@pytest.mark.parametrize("limit", LIMITS)
@given(data=st.data())
def test_limited_trees_match(limit, data):
    check(*data.draw(jobs(**{limit: LIMITS[limit]})))


@given(samples(task="classification"), st.data())
def test_trees_with_class_weights_match(sample, data):
    check(sample, data.draw(recipes(sample, class_weight=class_weights(sample))))


@pytest.mark.parametrize("seed", range(32))
def test_bushier_trees_under_several_limits_match(seed):
    random, n_rows = Random(seed), 36
    pools = NUMBERS, CATEGORIES, tuple(range(40))
    columns = [random.choices(pool + (None,) * random.randrange(3), k=n_rows) for pool in pools]
    task, labels = random.choice([("regression", NUMBERS), *[("classification", CLASSES[:3])] * 2])
    weights = random.choice([None, random.choices([0, 0.25, 1, 2], k=n_rows)])
    rows = list(zip(*columns, strict=True))
    sample = Sample(rows, random.choices(labels, k=n_rows), weights, task)
    recipe = mf.Recipe(
        criterion=random.choice(CRITERIA),
        branching=random.choice(["binary", "multiway"]),
        missing=random.choice(["share", "learn"]),
        max_depth=4,
        max_leaf_nodes=random.choice([None, 7, 12]),
        min_samples_leaf=random.choice([None, None, 1, 3]),
        min_samples_split=random.choice([None, 5]),
        min_impurity_decrease=random.choice([0, 0, 0.02]),
    )
    tree = mf.grow(sample.table(), recipe)
    assert_same(tree, PlainLearner(sample, recipe).grow(like=tree), sample.columns)


@given(jobs(samples(task="classification"), limited=False))
def test_candidates_score_each_feature_as_the_plain_learner_does(job):
    sample, recipe = job
    learner = PlainLearner(sample, recipe)
    records = mf.candidates(sample.table(), recipe)
    assert tuple(record.feature for record in records) == sample.columns
    pure = len({example.label for example in learner.examples}) == 1
    for column, record in enumerate(records):
        cuts = list(learner.cuts(learner.examples, column, learner.categories[column]))
        assert record.separates == (bool(cuts) and not pure)
        assert record.gain == close(float(max((cut.gain for cut in cuts), default=0)))
    if (tree := mf.grow(sample.table(), recipe)).children:
        (winner,) = (record for record in records if record.winner)
        assert winner.tied
        assert question(winner) == question(tree)


def test_the_plain_learner_itself_gives_the_books_numbers():
    melons = mf.datasets.watermelon("2.0-alpha")
    root = PlainLearner(Sample(list(melons.rows), list(melons.labels)), mf.ID3()).grow()
    assert melons.columns[root.cut.column] == "纹理"
    assert float(root.cut.gain) == pytest.approx(0.4236, abs=1e-4)
    assert [str(weight(child.examples)) for child in root.children] == ["119/15", "17/3", "17/5"]
