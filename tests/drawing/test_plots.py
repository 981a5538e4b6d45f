"""The charts show the numbers that the library computes, and never a box for a letter."""

import io
from datetime import date

import numpy as np
import pytest

import melon_fp as mf
from tests.drawing.pictures import AWKWARD, FIGURE_4_4, KINDS, MELONS, chain, fan

plot = pytest.importorskip("melon_fp.plot")
matplotlib = pytest.importorskip("matplotlib")
PLANE = mf.datasets.watermelon("3.0-alpha", language="en")


def settings():
    return {key: matplotlib.rcParams[key] for key in matplotlib.rcParams if key != "backend"}


@pytest.fixture
def ax():
    """Axes that must render without a warning, such as one about a missing glyph."""
    from matplotlib.figure import Figure

    before, figure = settings(), Figure(dpi=40)
    yield figure.subplots()
    figure.savefig(io.BytesIO(), format="raw")
    assert settings() == before


def pixels(png):
    from matplotlib.image import imread

    return imread(io.BytesIO(png))


def region_at(ax, x, y):
    mesh = ax.collections[0]
    corners = mesh.get_coordinates()
    column, row = np.searchsorted(corners[0, :, 0], x), np.searchsorted(corners[:, 0, 1], y)
    return mesh.get_array()[row - 1, column - 1]


def test_regions_change_exactly_at_the_thresholds(ax):
    tree = mf.grow(PLANE, mf.ID3())
    plot.decision_regions(tree, PLANE, ax=ax)
    for row in [*PLANE.rows, (0.38149, 0.3), (0.38151, 0.3), (0.5, 0.12599), (0.5, 0.12601)]:
        assert tree.schema.classes[int(region_at(ax, *row))] == mf.predict(tree, row)
    assert [len(dots.get_offsets()) for dots in ax.collections[1:]] == [8, 9]


def test_regions_of_categories_hold_the_other_features(ax):
    plot.decision_regions(FIGURE_4_4, MELONS, features=["texture", "touch"], ax=ax)
    assert ax.get_title() == "color = green, root = curly"
    assert [[region_at(ax, x, y) for x in range(3)] for y in range(2)] == [[0, 1, 1], [0, 0, 1]]
    with pytest.raises(mf.OptionError, match="two features"):
        plot.decision_regions(FIGURE_4_4, MELONS, ax=ax)


def test_regions_of_a_regression_on_dates(ax):
    table = mf.table([(date(2020, 1, 1), 1), (date(2021, 1, 1), 1)], [1.5, 4], task="regression")
    plot.decision_regions(mf.grow(table, mf.CART()), table, ax=ax)
    assert np.unique(ax.collections[0].get_array()).tolist() == [1.5, 4]
    assert ax.get_xticklabels()[0].get_text() == "2020-01-01"


@pytest.mark.parametrize("tree", [KINDS["linear"][0], mf.Leaf("a"), chain(5000)], ids="slc")
def test_regions_of_trees_written_by_hand(tree, ax):
    names = ["x", "y"] if getattr(tree, "feature", "") == "x" else ["u", "v"]
    rows = [(-6000, 1), (3, 0)]
    table = mf.table(rows, AWKWARD[2:4], columns=names, classes=[*AWKWARD[2:4], tree.label])
    plot.decision_regions(tree, table, ax=ax)
    legend = [text.get_text() for text in ax.get_legend().get_texts()]
    assert tuple(legend[int(region_at(ax, *row))] for row in rows) == mf.predict_many(tree, table)
    assert legend[:2] == AWKWARD[2:4]


def test_a_tree_written_by_hand_takes_the_tables_colours(ax):
    tree = mf.ThresholdSplit("sugar", 0.2, (mf.Leaf("no"), mf.Leaf("yes")))
    plot.decision_regions(tree, PLANE, ax=ax)
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["yes", "no"]
    assert [region_at(ax, 0.5, y) for y in (0.3, 0.1)] == [0, 1]


def test_the_pruning_path_of_a_regression_shows_its_error(ax):
    table = mf.table([(1,), (2,)], [0.0, 4.0], task="regression")
    plot.pruning_path(mf.grow(table, mf.CART()), table.take([0]), training=table, ax=ax)
    assert [line.get_xydata().tolist() for line in ax.lines] == [[[1, 2], [2, 0]]] * 2


def test_pre_and_post_pruning_end_at_the_books_figures(ax):
    plot.pre_and_post_pruning(*mf.datasets.watermelon_split(), mf.ID3(), ax=ax)
    sevenths = [(line.get_xydata() * [1, 7]).round(9).tolist() for line in ax.lines]
    assert sevenths == [[[1, 3], [3, 5]], [[11, 3], [9, 4], [7, 5]], [[11, 3]]]


def test_importances_come_largest_first(ax):
    plot.importances(FIGURE_4_4, ax=ax)
    expected = sorted(mf.importances(FIGURE_4_4).values(), reverse=True)
    assert [bar.get_width() for bar in ax.patches] == expected


def test_names_are_not_read_as_formulas(ax):
    plot.importances(dict.fromkeys(["$x^$", "$$"], 0.5), ax=ax)
    assert [label.get_text() for label in ax.get_yticklabels()] == ["$x^$", "$$"]


def test_new_axes_are_made_when_none_are_given():
    from matplotlib import pyplot

    ax = plot.importances({"a": 1.0})
    assert ax.figure is pyplot.gcf()
    pyplot.close(ax.figure)


def test_a_png_has_its_words_and_its_scale():
    one, other = (pixels(plot.to_png(mf.Leaf(name), scale=1)) for name in ("bd", "db"))
    assert one.shape == other.shape
    assert (one != other).any()
    assert len(pixels(plot.to_png(mf.to_svg(mf.Leaf("bd"))))) == 2 * len(one)
    assert plot.to_png(fan(AWKWARD), scale=0.5).startswith(b"\x89PNG")
    with pytest.raises(mf.OptionError, match="Lower scale"):
        plot.to_png(FIGURE_4_4, scale=1000)
    with pytest.raises(mf.OptionError, match="from to_svg"):
        plot.to_png("tree.png")


def test_chinese_uses_an_installed_font(ax):
    try:
        yes, no = (pixels(plot.to_png(mf.Leaf(name))) for name in "是否")
    except plot.FontError:
        pytest.skip("needs a CJK font")
    assert (yes != no).any()  # Two empty boxes would be alike.
    melons = mf.datasets.watermelon("2.0")
    plot.decision_regions(mf.grow(melons, mf.ID3()), melons, features=["纹理", "触感"], ax=ax)


def test_without_a_font_chinese_is_refused(ax, monkeypatch):
    from matplotlib.font_manager import fontManager

    own = [
        font for font in fontManager.ttflist if font.fname.startswith(matplotlib.get_data_path())
    ]
    monkeypatch.setattr(fontManager, "ttflist", own)
    monkeypatch.setattr("melon_fp.plot.fonts.findSystemFonts", list)
    with pytest.raises(plot.FontError, match="fonts-noto-cjk"):
        plot.to_png(mf.Leaf("是"))
    with pytest.raises(plot.FontError, match="纹"):
        plot.importances({"纹理": 1.0}, ax=ax)
    assert not ax.patches
