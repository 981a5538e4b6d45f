"""Nothing in a picture overlaps, and every word stays in its box."""

import re
from functools import cache
from itertools import combinations, pairwise
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import melon_fp as mf
from melon_fp.drawing.lettering import wrapped
from melon_fp.drawing.tidy import centres
from melon_fp.strategies import samples, trees
from tests.drawing.pictures import bounds, cards, fan

WORDS = st.text("iW纹 -", max_size=40)
SPLITS = st.recursive(
    st.builds(mf.Leaf, WORDS),
    lambda below: st.builds(
        lambda feature, branches: mf.Split(feature, [(a,) for a in branches], [*branches.values()]),
        WORDS,
        st.dictionaries(WORDS, below, min_size=1, max_size=5),
    ),
    max_leaves=25,
)


@settings(max_examples=60)
@given(SPLITS | trees(samples(task=None)), st.sampled_from(["down", "right"]), st.integers(3, 40))
def test_boxes_labels_and_edges_keep_clear_of_each_other(tree, direction, max_nodes):
    svg = mf.to_svg(tree, direction=direction, max_nodes=max_nodes)
    root = ElementTree.fromstring(svg)
    rects = [(i, bounds(r)) for i, card in enumerate(cards(svg)) for r in card.iterfind("{*}rect")]
    for (i, a), (j, b) in combinations(rects, 2):
        assert i == j or a[2] < b[0] or b[2] < a[0] or a[3] < b[1] or b[3] < a[1]

    shift = np.array(re.findall(r"[\d.]+", root[1].get("transform")) * 2, float)
    corners = np.array([box for _, box in rects]) + shift
    assert corners.min() >= 0
    assert (corners[:, 2:] <= [float(root.get("width")), float(root.get("height"))]).all()

    t = np.linspace(0, 1, 20)[:, None]
    for child, edge in enumerate(root.iterfind(".//{*}path"), 1):
        start, a, b, c, d, end = np.array(re.findall(r"-?[\d.]+", edge.get("d")), float).reshape(
            6, 2
        )
        curve = (1 - t) ** 3 * a + 3 * t * (1 - t) ** 2 * b + 3 * t**2 * (1 - t) * c + t**3 * d
        x, y = np.vstack([curve, d + t * (end - d)]).T
        for owner, (left, top, right, bottom) in rects:
            inside = (left + 5 < x) & (x < right - 5) & (top + 5 < y) & (y < bottom - 5)
            assert owner == child or not inside.any()
        assert any(left <= start[0] <= right for _, (left, _, right, _) in rects)


@given(st.lists(st.tuples(st.integers(1, 4), st.integers(1, 90)), min_size=20, max_size=80))
def test_a_parent_stands_midway_and_each_level_keeps_its_order(nodes):
    parents = [-1, *(max(0, i - back) for i, (back, _) in enumerate(nodes[1:], 1))]
    breadths = [breadth for _, breadth in nodes]
    places, level = centres(parents, breadths, 5), [0]
    while level:
        for a, b in pairwise(level):
            assert places[b] - places[a] >= (breadths[a] + breadths[b]) / 2 + 5 - 1e-9
        families = [[i for i, parent in enumerate(parents) if parent == node] for node in level]
        for node, family in zip(level, families, strict=True):
            if family:
                assert places[node] == pytest.approx((places[family[0]] + places[family[-1]]) / 2)
        level = [child for family in families for child in family]


@given(st.text("aW纹、 -_", max_size=80))
def test_wrapping_loses_only_spaces(text):
    assert "".join(wrapped(text, 10, 60)).replace(" ", "") == text.replace(" ", "")


def test_lines_end_between_names_and_before_signs():
    assert wrapped("Car, Home improvement", 10, 110) == ["Car,", "Home improvement"]
    assert wrapped("密度 - 1.49·含糖率", 10, 70) == ["密度", "- 1.49·含糖率"]


@cache
def advance(letter, bold):
    """Return a letter's width in ems in DejaVu Sans, which is wider than most fonts."""
    from matplotlib import get_data_path
    from matplotlib.ft2font import FT2Font

    font = FT2Font(f"{get_data_path()}/fonts/ttf/DejaVuSans{'-Bold' * bold}.ttf")
    font.set_size(100, 72)
    if not font.get_char_index(ord(letter)):
        return 1.0
    return font.load_char(ord(letter)).linearHoriAdvance / 65536 / 100


def test_runs_of_any_letter_fit_their_boxes():
    pytest.importorskip("matplotlib")
    names = [letter * 30 for letter in [*map(chr, range(33, 127)), *"纹ÉЖщж≤…"]]
    for card in cards(mf.to_svg(fan(names), max_nodes=None)):
        boxes = list(map(bounds, card.iterfind("{*}rect")))
        for text in card.iterfind("{*}text"):
            x, y, size = float(text.get("x")), float(text.get("y")), int(text.get("font-size", 12))
            half = size * sum(advance(c, "font-weight" in text.attrib) for c in text.text) / 2
            assert any(
                left <= x - half and x + half <= right and top <= y - size < y < bottom
                for left, top, right, bottom in boxes
            ), text.text
