"""Every way to predict agrees with a plain walk over the nodes."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import melon_fp as mf
from melon_fp import tiers
from tests.strategies import NUMBERS, jobs, queries, samples
from tests.trees import close


def stops(node, row, part=1.0):
    """Return the nodes at which a row comes to rest, each with the part of it that does."""
    if not node.children:
        return [(node, part)]
    value = row[node.feature]
    if value is None:
        ways = zip(node.children, node.shares, strict=True)
    elif isinstance(node, mf.ThresholdSplit):
        ways = [(node.children[value > node.threshold], 1)]
    else:
        ways = [
            (c, 1) for c, group in zip(node.children, node.groups, strict=True) if value in group
        ]
    return [stop for c, share in ways for stop in stops(c, row, part * share)] or [(node, part)]


def plain_probabilities(tree, row):
    ends = stops(tree, row)
    return {y: sum(p * node.distribution[y] for node, p in ends) for y in tree.schema.classes}


def plain_prediction(tree, row):
    if tree.schema.task == "regression":
        return sum(part * node.label for node, part in stops(tree, row))
    chances = plain_probabilities(tree, row)
    return next(y for y, p in chances.items() if p >= max(chances.values()) - 1e-9)


@pytest.mark.parametrize("tier", ["plain", "compiled"])
@given(jobs(), st.data())
def test_batch_equals_row_by_row_equals_a_plain_walk(tier, job, data):
    sample, recipe = job
    tree = mf.grow(sample.table(), recipe)
    rows = sample.rows + data.draw(queries(sample))
    named = [dict(zip(sample.columns, row, strict=True)) for row in rows]
    expected = close([plain_prediction(tree, row) for row in named])
    with tiers.forced(tier):
        for form in rows, named:
            assert [mf.predict(tree, row) for row in form] == expected
            assert list(mf.predict_many(tree, form)) == expected


@pytest.mark.parametrize("tier", ["plain", "compiled"])
@given(jobs(samples(task="classification")), st.data())
def test_probabilities_equal_those_of_a_plain_walk(tier, job, data):
    sample, recipe = job
    tree = mf.grow(sample.table(), recipe)
    rows = data.draw(queries(sample))
    with tiers.forced(tier):
        batch = mf.predict_proba_many(tree, rows)
    for row, from_batch in zip(rows, batch, strict=True):
        expected = plain_probabilities(tree, dict(zip(sample.columns, row, strict=True)))
        assert dict(from_batch) == close(expected)
        assert dict(mf.predict_proba(tree, row)) == close(expected)


@given(jobs(samples(kinds=[NUMBERS])), st.data())
def test_an_array_predicts_as_its_rows_do(job, data):
    sample, recipe = job
    tree = mf.grow(sample.table(), recipe)
    rows = data.draw(queries(sample))
    array = np.array(rows, dtype=float)
    expected = close([mf.predict(tree, row) for row in rows])
    assert list(mf.predict_many(tree, array)) == expected
    assert list(mf.predict_many(tree, np.asfortranarray(array, np.float32))) == expected
    assert [mf.predict(tree, row) for row in array] == expected


@given(jobs(samples(task="classification", weighted=False)), st.data())
def test_another_table_is_matched_by_name_and_value_not_by_position_or_code(job, data):
    sample, recipe = job
    tree = mf.grow(sample.table(), recipe)
    rows = data.draw(queries(sample))
    labels = [mf.predict(tree, row) for row in rows]
    other = mf.table([row[::-1] for row in rows], labels, columns=sample.columns[::-1])
    assert list(mf.predict_many(tree, other)) == labels
    assert mf.accuracy(tree, other) == 1


@given(jobs(), st.data())
def test_a_subtree_predicts_as_a_tree(job, data):
    sample, recipe = job
    rows = [dict(zip(sample.columns, r, strict=True)) for r in data.draw(queries(sample))]
    tree = mf.grow(sample.table(), recipe)
    for subtree in tree, *tree.children:
        expected = close([plain_prediction(subtree, row) for row in rows])
        assert list(mf.predict_many(subtree, rows)) == expected
        assert [mf.predict(subtree, row) for row in rows] == expected
