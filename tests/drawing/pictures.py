"""Trees to draw, and ways to read a picture back from its markup."""

from datetime import date
from xml.etree import ElementTree

import melon_fp as mf

MELONS = mf.datasets.watermelon("2.0", language="en")
FIGURE_4_4 = mf.grow(MELONS, mf.ID3())
AWKWARD = ['</text><script>&amp;"', "a\x00\x1b\n\ud800\uffff", "\\N $x^$ {0} %s\\", "_under", ""]


def chain(depth):
    tree = mf.Leaf("end")
    for i in range(depth):
        tree = mf.ThresholdSplit("x", -i, (mf.Leaf("out"), tree))
    return tree


def fan(names, labels=None, feature="x"):
    leaves = [mf.Leaf(label, weight=i + 1) for i, label in enumerate(labels or names)]
    return mf.Split(feature, [(name,) for name in names], leaves)


def _grown(cells, labels="ab", **options):
    return mf.grow(mf.table([(cell,) for cell in cells], list(labels), **options), mf.CART())


_PAIR = mf.Leaf("a"), mf.Leaf("b")
# Each kind of tree, with words that its picture must hold.
KINDS = {
    "leaf": (mf.Leaf("alone"), ["alone"]),
    "value": (mf.Leaf(2.5), ["2.5"]),
    "weightless": (mf.Leaf("a", weight=0), ["no rows"]),
    "multiway": (FIGURE_4_4, ["texture", "slightly blurry", "9 + 8 rows"]),
    "groups": (_grown("pqr", "aab"), ["p, q"]),
    "ordinal": (_grown("SL", ordinal={"x0": ["S", "L"]}), ["≤ S"]),
    "date": (_grown([date(2020, 1, 1), date(2020, 1, 3)]), ["≤ 2020-01-02"]),
    "gaps": (_grown([1.0, None]), ["known", "missing"]),
    "linear": (mf.ThresholdSplit(mf.Linear({"u": 2, "v": -1}), 0.5, _PAIR), ["2·u - v", "> 0.5"]),
    "regression": (_grown([1, 2], [10.0, 30.0], task="regression"), ["mean 20", "30"]),
    "infinite": (fan("ab", [float("inf"), 1.0]), ["inf"]),
    "chain": (chain(5000), ["≤ -4999"]),
}


def texts(svg):
    return [text.text or "" for text in ElementTree.fromstring(svg).iterfind(".//{*}text")]


def cards(svg):
    """Return the group of elements that each node is drawn with."""
    groups = ElementTree.fromstring(svg).iterfind(".//{*}g")
    return [group for group in groups if group.find("{*}title") is not None]


def title(card):
    return "".join(text.text for text in card.iterfind("{*}text[@font-weight]"))


def bounds(rect):
    x, y, width, height = (float(rect.get(name)) for name in ("x", "y", "width", "height"))
    return x, y, x + width, y + height
