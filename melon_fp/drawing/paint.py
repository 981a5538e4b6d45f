"""What a node's figures look like, in colours that colour-blind readers can tell apart."""

import math
from collections.abc import Sequence
from functools import lru_cache, partial
from typing import Literal, NamedTuple, SupportsFloat, TypeAlias, cast

import numpy as np

from melon_fp.report.counting import Focus, counts_rows
from melon_fp.report.rates import rate_text, tags_of
from melon_fp.report.wording import Language, name_of, number, percent, say
from melon_fp.tree.packed import Packed

Mark: TypeAlias = Literal["plain", "path", "aside", "cut"]

# Okabe and Ito's set.
_HUES = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442")
# No larger set is safe, so further classes differ in lightness, and words name them as well.
_SHADES = (("#000000", 0.0), ("#000000", 0.42), ("#ffffff", 0.55), ("#000000", 0.68))
N_COLOURS = len(_HUES) * len(_SHADES)
SCALE = ("#e69f00", "#c9c9b8", "#0072b2")
WHITE = "#ffffff"
INK = "#1c2128"
_GREY = "#6e7885"
_ACCENT = "#d81b60"


class Style(NamedTuple):
    """How a node, its edge and the edge's label are painted."""

    fill: str
    outline: str
    pen: float
    ink: str
    edge: str
    plate: str
    vividness: float


@lru_cache(maxsize=1024)
def style_of(mark: Mark, colour: str | None = None, fill: str = WHITE) -> Style:
    """Return the style of a node, which has a colour if it predicts."""
    if mark == "plain":
        return Style(fill, colour or _GREY, 1.4, INK, "#98a2ae", "#eef1f4", 1)
    if mark == "path":
        return Style(fill, _ACCENT, 2.6, INK, _ACCENT, tint(_ACCENT), 1)
    return Style("#f3f4f6", "#a9b1bb", 1, "#636c77", "#b4bbc4", "#f3f4f6", 0.4)


def class_colour(position: int) -> str:
    """Return the colour at a position in the palette."""
    shade, hue = divmod(position % N_COLOURS, len(_HUES))
    return _mixed(_HUES[hue], *_SHADES[shade])


def palette_order(classes: Sequence[object], positive: object = None) -> list[int]:
    """Return the positions of the classes as they take colours: by name, with `positive` second.

    So no order of rows matters, and 1, True, "yes" and "是" are orange beside their opposites.

    >>> palette_order(["yes", "no"]), palette_order(["good", "bad"], "bad")
    ([1, 0], [0, 1])
    """
    order = sorted(range(len(classes)), key=lambda i: (name_of(classes[i]), repr(classes[i])))
    if positive is not None:
        order.insert(1, order.pop(order.index(classes.index(positive))))
    return order


def class_colours(classes: Sequence[object], positive: object = None) -> list[str]:
    """Return the colour of each class."""
    return list(map(class_colour, np.argsort(palette_order(classes, positive)).tolist()))


def value_colour(part: float) -> str:
    """Return the colour of a regression value, from 0 for the lowest to 1 for the highest."""
    low, middle, high = SCALE
    return _mixed(middle, low if part < 0.5 else high, round(abs(2 * part - 1), 2))


def tint(colour: str, strength: float = 1.0) -> str:
    """Return a pale form of a colour, on which dark text is easy to read up to a strength of 3."""
    return _mixed(colour, WHITE, round(1 - 0.22 * strength, 2))


@lru_cache(maxsize=1024)
def _mixed(colour: str, other: str, part: float) -> str:
    channels = zip(bytes.fromhex(colour[1:]), bytes.fromhex(other[1:]), strict=True)
    return "#" + bytes(round(a + (b - a) * part) for a, b in channels).hex()


# A colour, and the part of a node's bar that it fills.
Mix: TypeAlias = list[tuple[str, float]]

_MOST_ADDED_UP = 3


class Caption(NamedTuple):
    """What a box shows of the rows that reached it."""

    details: list[str]  # the lines under its title
    mix: Mix
    tally: str  # the mix in words


NO_FIGURES = Caption([], [], "")


class Paint:
    """What classification and regression share."""

    def __init__(self, packed: Packed[object], language: Language) -> None:
        self.statistics, self.counts_rows = packed.statistics, counts_rows(packed)
        self.language, self.say = language, partial(say, language)

    def rows(self, *weights: float) -> str:
        if not any(weights):
            return self.say("no rows", "无样本")
        text = " + ".join(map(count, weights))
        if not self.counts_rows:
            return self.say("weight ", "权重 ") + text
        return text + self.say(" row" if text == "1" else " rows", " 个样本")


class ClassPaint(Paint):
    """Counts of classes, with the observed rate of one."""

    def __init__(
        self, packed: Packed[object], language: Language, focus: Focus | None, positive: object
    ) -> None:
        super().__init__(packed, language)
        classes, self.focus = packed.schema.classes, focus
        self.names, self.tags = list(map(name_of, classes)), tags_of(classes)
        self.order, self.hues = palette_order(classes, positive), class_colours(classes, positive)
        self.chance = self.say("predicted ", "预测概率 ")
        if packed.purpose.class_weights:
            self.chance = self.say("class-weighted ", "类别加权后 ")
        self.position = {label: i for i, label in enumerate(classes)}
        # Most nodes of a large tree are small, and many have the same counts.
        self.described: dict[tuple[object, ...], Caption] = {}

    def colour(self, label: object) -> str:
        return self.hues[self.position[label]]

    def fill(self, index: int, label: object) -> str:
        """Shade a leaf by how pure it is, or by how one class's odds compare with the root's."""
        counts, own = self.statistics.counts.row(index).tolist(), self.position[label]
        if not (total := sum(counts)):
            return tint(self.hues[own])
        if self.focus is None:
            return tint(self.hues[own], (counts[own] / total) ** 2)
        place, rate = self.focus
        above, below = counts[place] * (1 - rate), (total - counts[place]) * rate
        doublings = math.log2(above / below) if above and below else 9 * (bool(above) - bool(below))
        if doublings > 0:
            return tint(self.hues[place], min(3.0, doublings * 0.6))
        others = self.hues[1 - place] if len(counts) == 2 else _GREY
        return tint(others, min(1.0, -doublings * 0.4))

    def figures(self, index: int, is_leaf: bool) -> Caption:
        counts = self.statistics.counts.row(index)
        chances = self.statistics.distribution.row(index)
        if (key := (is_leaf, counts.tobytes(), chances.tobytes())) not in self.described:
            self.described[key] = self._figures(counts.tolist(), chances.tolist(), is_leaf)
        return self.described[key]

    def _figures(self, counts: list[float], chances: list[float], is_leaf: bool) -> Caption:
        present = {place: counts[place] for place in self.order if counts[place] > 0}
        if not present:
            return Caption([self.rows()], [], "")
        total, is_mixed = sum(counts), len(present) > _MOST_ADDED_UP
        details = [self.rows(total) if is_mixed else self.rows(*present.values())]
        if self.focus or is_mixed or (len(counts) > _MOST_ADDED_UP and not is_leaf):
            named = self.focus.position if self.focus else max(present, key=present.__getitem__)
            details.append(rate_text(self.tags[named], counts[named] / total, self.language))
            if is_leaf and not math.isclose(chances[named], counts[named] / total, rel_tol=1e-3):
                details.append(self.chance + percent(chances[named]))
        tally = ", ".join([self.tags[place] + count(n) for place, n in present.items()])
        mix = [(self.hues[place], n / total) for place, n in present.items()]
        return Caption(details, mix, tally)

    def legend(self) -> list[tuple[str | None, str]]:
        keys = [(self.hues[place], self.names[place]) for place in self.order[:N_COLOURS]]
        rest = len(self.hues) - N_COLOURS
        return [*keys, *[(None, self.say(f"+ {rest} more", f"另有 {rest} 类"))] * (rest > 0)]


class ValuePaint(Paint):
    """Regression values, on a scale from the tree's lowest to its highest."""

    def __init__(self, packed: Packed[object], language: Language) -> None:
        super().__init__(packed, language)
        finite = self.statistics.target[np.isfinite(self.statistics.target)].tolist()
        self.low: float = min(finite, default=0.0)
        self.high: float = max(finite, default=0.0)

    def part(self, value: float) -> float:
        # Halves, so that the span of huge values does not overflow.
        span = self.high / 2 - self.low / 2
        return min(1.0, max(0.0, (value / 2 - self.low / 2) / span)) if span else 0.5

    def colour(self, label: object) -> str:
        return value_colour(self.part(float(cast(SupportsFloat, label))))

    def fill(self, index: int, label: object) -> str:
        return tint(self.colour(label))

    def figures(self, index: int, is_leaf: bool) -> Caption:
        value = self.statistics.target.item(index)
        details = [self.rows(self.statistics.weight.item(index))]
        if not is_leaf:
            details.append(self.say("mean ", "均值 ") + number(value))
        return Caption(details, [(self.colour(value), max(0.04, self.part(value)))], "")

    def legend(self) -> list[tuple[str | None, str]]:
        values = dict.fromkeys((self.low, self.low / 2 + self.high / 2, self.high))
        return [(self.colour(value), number(value)) for value in values]


@lru_cache(maxsize=1024)
def count(weight: float) -> str:
    """Return a number of rows, which gaps and weights can make fractional.

    >>> count(24720.0), count(7 / 15)
    ('24,720', '0.47')
    """
    if not 0.01 <= weight < 1e15:
        return f"{weight:.1g}" if weight < 1 else number(weight)
    return f"{round(weight):,}" if weight >= 100 else f"{round(weight, 2 if weight < 10 else 1):g}"
