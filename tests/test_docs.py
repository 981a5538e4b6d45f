"""The manual is current, its links lead somewhere, and all its Python is run as doctests."""

import re
from pathlib import Path

import pytest

import melon_fp as mf
from docs import make_reference

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def test_the_reference_is_current():
    assert make_reference.PAGE.read_text("utf-8") == make_reference.reference()


def test_every_public_name_is_grouped_and_imports():
    assert [name for _, names in make_reference.groups() for name in names] == mf.__all__
    assert all(getattr(mf, name) is not None for name in mf.__all__)
    assert not hasattr(mf, "pack")


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_snippet_is_a_doctest(page):
    assert re.findall(r"```python\n(?!>>> ).*", page.read_text("utf-8")) == []


@pytest.mark.parametrize("readme", ["README.md", "README.zh.md"])
def test_the_readme_lists_every_page(readme):
    listed = set(re.findall(r"\(docs/([\w.-]+\.md)", (ROOT / readme).read_text("utf-8")))
    assert listed == {page.name for page in ROOT.glob("docs/*.md")}
