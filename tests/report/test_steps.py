"""The steps of growth lead to the grown tree, and show what the grower saw."""

from itertools import islice
from xml.etree import ElementTree

import pytest
from hypothesis import given

import melon_fp as mf
from melon_fp.errors import OptionError
from tests.strategies import jobs
from tests.test_own_criterion import MELONS, gini, mixed, tsallis
from tests.trees import close, nodes, splits


def check_steps(table, recipe):
    grown, steps = mf.grow(table, recipe), list(mf.growth_steps(table, recipe))
    assert steps[-1].tree == grown
    paths = [step.path for step in steps]
    assert paths == sorted(set(paths), key=lambda path: (len(path), path))
    assert len(paths) == len(list(nodes(grown)))
    made = 0
    for step in steps:
        node = mf.subtree_at(step.tree, step.path)
        made += bool(node.children)
        assert len(splits(step.tree)) == made
        if node.children:
            [winner] = [each for each in step.candidates if each.winner]
            assert winner.feature == node.feature
            assert winner.threshold == getattr(node, "threshold", None)
    return steps


@given(jobs())
def test_steps_lead_to_the_grown_tree(job):
    check_steps(job[0].table(), job[1])


@pytest.mark.parametrize(
    "recipe",
    [
        mf.ID3(min_samples_leaf=0.05, class_weight="balanced"),
        mf.ID3(criterion=tsallis, max_depth=2),
        mf.J48(),
        mf.C45(max_features=2, seed=1, max_depth=5),
        mf.CART(max_features=1, min_samples_leaf=3),
        mf.CART(max_leaf_nodes=7),
        mf.CART(monotone=mf.Monotone(up=["x0"], positive=2), max_depth=5),
        mf.CART(max_depth=0),
    ],
    ids=lambda recipe: repr(recipe).partition(" at ")[0],
)
def test_every_option_shows_in_the_steps(recipe):
    table = mixed(70, 5, gaps=0.15)
    for step in check_steps(table, recipe)[:8]:
        if isinstance(recipe.max_features, int):
            assert len(step.candidates) <= recipe.max_features
        elif (node := mf.subtree_at(step.tree, step.path)).children:
            assert f"Split on **{node.feature}**" in step.worksheet()


def test_candidates_are_those_of_the_rows_at_the_node():
    melons = mf.datasets.watermelon("2.0-alpha", language="en")
    first, second = islice(mf.growth_steps(melons, mf.ID3()), 2)
    assert first.candidates == mf.candidates(melons, mf.ID3())
    expected = mf.candidates(mf.partition(melons, "texture")["clear"], mf.ID3())
    for score in ("gain", "gain_ratio", "gini_index"):
        ours, theirs = ([getattr(c, score) for c in each] for each in (second.candidates, expected))
        assert ours == close(theirs)


def test_a_node_that_is_not_searched_has_no_candidates():
    steps = mf.growth_steps(MELONS, mf.ID3(max_depth=1))
    assert [len(step.candidates) for step in steps] == [8, 0, 0, 0]


def test_the_first_step_grows_no_more_than_it_needs():
    def calls(work):
        seen = []
        work(mixed(150, 6), mf.CART(criterion=lambda weights: seen.append(0) or gini(weights)))
        return len(seen)

    assert calls(mf.growth_steps) == 0
    stump = calls(mf.candidates)
    assert calls(lambda *job: next(mf.growth_steps(*job))) < 3.1 * stump < calls(mf.grow)


def test_steps_are_values():
    one, other = (list(mf.growth_steps(MELONS, mf.ID3())) for _ in range(2))
    assert one == other
    assert len({*one, *other}) == len(one)


def test_bad_arguments_are_refused_before_the_first_step():
    with pytest.raises(OptionError, match="max_terms"):
        mf.growth_steps(MELONS, mf.Oblique())
    with pytest.raises(OptionError, match="class"):
        mf.growth_steps(MELONS, mf.ID3)


@pytest.mark.parametrize("name", ["<script>&amp;", "a|b\\", "**x** _y_ $z$", "- #\n\n| '\""])
def test_a_notebook_shows_the_worksheet_beside_the_picture(name):
    table = mf.table([[name], ["other"]], [name, "b"], columns=[name])
    first, second, _ = (
        ElementTree.fromstring(step._repr_html_()) for step in mf.growth_steps(table, mf.ID3())
    )
    picture, sheet = first
    shown = name.replace("\n", "\\n")
    assert picture.find(".//{*}svg") is not None
    assert sheet.findtext(".//h3") == sheet.findtext(".//b") == shown
    assert [cell.text for cell in sheet.find(".//tr")][:3] == [None, shown, "b"]
    assert all(len({len(row) for row in grid.iter("tr")}) == 1 for grid in sheet.iter("table"))
    assert shown in second.findtext(".//h2")
    assert first.find(".//script") is None
