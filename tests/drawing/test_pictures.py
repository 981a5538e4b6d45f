"""What SVG, DOT and notebook output say."""

import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from attrs import evolve
from hypothesis import given
from hypothesis import strategies as st

import melon_fp as mf
from melon_fp.report.wording import name_of
from melon_fp.strategies import samples, tables, trees
from tests.drawing.pictures import (
    AWKWARD,
    FIGURE_4_4,
    KINDS,
    MELONS,
    cards,
    chain,
    fan,
    texts,
    title,
)
from tests.processes import run_python
from tests.trees import nodes


def outlined(svg, attribute, value):
    return [
        title(c) for c in cards(svg) if c.find(f"{{*}}rect[@{attribute}='{value}']") is not None
    ]


def on_path(svg):
    return outlined(svg, "stroke-width", "2.6")


def dashed(svg):
    return outlined(svg, "stroke-dasharray", "4 3")


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_tree_is_drawn_whole(kind):
    tree, words = KINDS[kind]
    svg, dot, size = mf.to_svg(tree, max_nodes=None), mf.to_dot(tree), len([*nodes(tree)])
    assert svg.count("<title>") == size
    assert dot.count(" -> ") == size - 1
    assert set(words) <= set(texts(svg))
    assert all(word in dot for word in words)
    assert not re.search(r'="[^"]*\b(nan|inf)\b', svg)


def test_a_node_shows_its_mix_and_count():
    root = cards(mf.to_svg(FIGURE_4_4))[0]
    whole, no, yes = (float(rect.get("width")) for rect in root.iterfind("{*}g/{*}rect"))
    assert [yes / whole, no / whole] == pytest.approx([8 / 17, 9 / 17], abs=0.002)
    assert "no 9, yes 8" in root.findtext("{*}title")
    assert "9 + 8 个样本" in texts(mf.to_svg(FIGURE_4_4, language="zh"))


def test_leaves_are_shaded_by_the_rate_of_the_positive_class():
    counts = [{"no": 100 - n, "yes": n} for n in (0, 10, 15, 15)]
    leaves = [mf.Leaf("no", weight=100, counts=own) for own in counts]
    counted = [evolve(leaf, distribution={"no": 0.9, "yes": 0.1}) for leaf in leaves]
    svg = mf.to_svg(mf.Split("x", [(name,) for name in "abcd"], counted))
    fills = [card.find("{*}rect[@rx='11']").get("fill") for card in cards(svg)[1:]]
    (red, _, blue), usual, (more_red, _, less_blue), _ = (bytes.fromhex(f[1:]) for f in fills)
    assert (red < blue, usual, more_red > less_blue) == (True, b"\xff\xff\xff", True)
    assert [texts(svg).count(text) for text in ("15% yes", "predicted 10%")] == [2, 3]


def test_a_mixed_leaf_is_shaded_paler_than_a_pure_one():
    _, _, mixed, pure = cards(mf.to_svg(mf.grow(MELONS, mf.ID3(max_depth=1))))
    assert title(mixed) == title(pure)
    fills = [card.find("{*}rect[@rx='11']").get("fill") for card in (mixed, pure)]
    assert fills[0] > fills[1]


def test_many_classes_have_their_own_colours_and_the_commonest_is_named():
    svg = mf.to_svg(fan("ABCDEFGHIJKLMNOPQRSTUVWXYZ"))
    assert len({rect.get("fill") for rect in cards(svg)[0].findall("{*}g/{*}rect")[1:]}) == 26
    assert "7.41% Z" in texts(svg)


@given(trees(samples(task=None)), st.integers(1, 12))
def test_shown_and_hidden_leaves_add_up(tree, max_nodes):
    svg = mf.to_svg(tree, max_nodes=max_nodes, language="en")
    hidden = sum(map(int, re.findall(r">\+ (\d+) lea", svg)))
    assert len(cards(svg)) <= max_nodes
    assert hidden + len(outlined(svg, "rx", "11")) == len(mf.leaves(tree))
    assert (f"leaves hidden: {hidden} of" in svg) == (hidden > 0)


def test_deep_and_wide_trees_are_cut():
    assert "Drawn to depth 99; leaves hidden: 4,902 of 5,001" in texts(mf.to_svg(chain(5000)))
    wide = texts(mf.to_svg(fan(range(3000), ["a"] * 3000)))
    assert {"2,980 more branches", "2999", "2980"} <= set(wide)
    assert "2979" not in wide


def test_a_rows_path_is_marked_with_its_shares():
    row = {"color": "green", "root": "curly", "texture": "clear", "touch": "hard"}
    assert on_path(mf.to_svg(FIGURE_4_4, row=row)) == ["texture", "root", "yes"]
    shared = mf.to_svg(FIGURE_4_4, row=row | {"texture": None})
    assert {"clear (52.9%)", "blurry (17.6%)", "The row's path → yes"} <= set(texts(shared))
    assert on_path(mf.to_svg(FIGURE_4_4, row=row | {"texture": "new"})) == ["texture"]


def test_a_rows_path_goes_on_past_the_cut():
    assert on_path(mf.to_svg(chain(8), row={"x": 1}, max_nodes=10))[-1] == "end"
    assert on_path(mf.to_svg(fan(range(300), "ab" * 150), row={"x": 0})) == ["x", "a"]


def test_what_pruning_cut_is_dashed():
    train, validation = mf.datasets.watermelon_split("en")
    tree = mf.grow(train, mf.ID3())
    svg = mf.to_svg(tree, pruned=mf.post_prune(tree, validation))
    assert len(dashed(svg)) == 6
    assert texts(svg).count("pruned → yes") == 2
    assert "Dashed: cut by pruning, 11 → 7 leaves" in texts(svg)


def test_a_raised_subtree_is_kept_and_its_parent_is_cut():
    raised = fan("pq", "ab", "inner")
    tree = mf.ThresholdSplit("outer", 0, (mf.Leaf("c"), raised))
    assert dashed(mf.to_svg(tree, pruned=raised)) == ["outer", "c"]
    with pytest.raises(mf.TreeError, match="whole tree first"):
        mf.to_svg(fan("pqr", "abc"), pruned=tree)
    with pytest.raises(mf.TreeError, match="labels that the tree lacks"):
        mf.to_svg(tree, pruned=mf.Leaf(0.5))


@given(tables())
def test_pessimistic_pruning_can_always_be_shown(table):
    tree = mf.grow(table, mf.C45())
    pruned = mf.prune_pessimistic(tree, table)
    svg = mf.to_svg(tree, pruned=pruned, max_nodes=None)
    assert len(cards(svg)) - len(dashed(svg)) == len([*nodes(pruned)])


def test_users_text_stays_text_and_pictures_share_no_names():
    svg = mf.to_svg(fan(AWKWARD, feature=AWKWARD[0]))
    elements = list(ElementTree.fromstring(svg.encode()).iter())
    assert {e.tag.partition("}")[2] for e in elements} == {
        "svg",
        "g",
        "rect",
        "path",
        "text",
        "title",
    }
    assert not any({"id", "class", "style"} & set(e.attrib) for e in elements)
    for card, name in zip(cards(svg)[1:], AWKWARD, strict=True):
        assert name_of(name) in card.findtext("{*}title")


def test_a_shortened_label_keeps_its_end_and_its_tooltip():
    name = "word " * 200 + "finish"
    svg = mf.to_svg(fan([name, "b"], "ab"))
    assert any(text.endswith("…") for text in texts(svg))
    assert any(text.endswith("finish") for text in texts(svg))
    assert name in svg


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
def test_graphviz_shows_users_text_as_it_is():
    dot = mf.to_dot(fan([*AWKWARD, "纹理", "long " * 4000], [*AWKWARD, "a", "b"]))
    drawn = subprocess.run(["dot", "-Tsvg"], input=dot.encode(), capture_output=True, check=True)
    assert {*map(name_of, AWKWARD[:-1]), "纹理"} <= set(texts(drawn.stdout))


def test_dot_escapes_what_graphviz_would_read():
    assert r'label="\\N \"&amp;lt;"' in mf.to_dot(mf.Leaf('\\N "&lt;'))


@pytest.mark.parametrize(
    "option",
    [
        {"max_depth": -1},
        {"max_nodes": 0},
        {"max_nodes": 2.5},
        {"direction": "up"},
        {"language": "x"},
    ],
)
def test_bad_options_are_named(option):
    with pytest.raises(mf.OptionError, match=next(iter(option))):
        mf.to_svg(FIGURE_4_4, **option)


def test_a_notebook_shows_trees_and_the_ends_of_tables():
    svg = mf.to_svg(FIGURE_4_4)
    assert FIGURE_4_4._repr_svg_() == svg == svg._repr_svg_()
    assert FIGURE_4_4._repr_svg_() in FIGURE_4_4._repr_html_()
    rows = [(i, None if i else "<b>") for i in range(1000)]
    html = mf.table(
        rows, ["&"] * 1000, columns=["<i>", "y"], numeric=["<i>"], weights=[2] * 1000
    )._repr_html_()
    lines = [["".join(c.itertext()) for c in tr] for tr in ElementTree.fromstring(html).iter("tr")]
    assert lines[:2] == [["", "<i>", "y", "label", "weight"], ["0", "0", "<b>", "&", "2"]]
    assert (len(lines), lines[-1]) == (12, ["999", "999", "missing", "&", "2"])
    assert "0 × 0" in mf.table([], [])._repr_html_()


@pytest.mark.parametrize(("language", "suffix"), [("en", "svg"), ("zh", "zh.svg")])
def test_the_readmes_picture_is_current(tmp_path, language, suffix):
    run_python("examples/picture.py", str(tmp_path / "new.svg"), "--language", language)
    committed = Path(__file__).parents[2] / f"docs/images/watermelon.{suffix}"
    assert committed.read_text("utf-8") == (tmp_path / "new.svg").read_text("utf-8")
