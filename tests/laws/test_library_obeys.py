"""The public laws hold of the library, and the strategies reach what they promise."""

import re
from pathlib import Path

import pytest
from hypothesis import find, given, settings
from hypothesis import strategies as st

import melon_fp as mf
from melon_fp import laws, strategies


@pytest.mark.parametrize("law", laws.ALL, ids=lambda law: law.name)
@given(data=st.data())
def test_the_law_holds(law, data):
    law(data.draw(law.cases))


def test_every_law_is_stated_exported_and_taught():
    manual = (Path(__file__).parents[2] / "docs/laws.md").read_text(encoding="utf-8")
    listing = "".join(re.findall(r"^\| .*? \|(.*)", manual.partition("## The laws")[2], re.M))
    assert len(laws.ALL) >= 20
    for law in laws.ALL:
        assert law.statement.endswith(".")
        assert law.name in laws.__all__
    assert re.findall(r"`(\w+)`", listing) == [law.name for law in laws.ALL]


def test_a_failure_shrinks_to_the_rows_that_matter():
    quick = settings(phases=["generate", "shrink"])
    tree = find(strategies.trees(strategies.samples(weighted=False)), mf.depth, settings=quick)
    assert (sum(tree.counts.values()), len(tree.schema.columns)) == (2, 1)


@given(strategies.table_pairs())
def test_a_pair_of_tables_has_the_same_columns(pair):
    assert pair[0].columns == pair[1].columns


@pytest.mark.parametrize("options", [{"task": "ranking"}, {"max_columns": 0}, {"kinds": [()]}])
def test_impossible_samples_are_refused(options):
    with pytest.raises(mf.OptionError, match=next(iter(options))):
        strategies.samples(**options)
