"""Colours that readers with any common colour blindness can tell apart."""

from functools import lru_cache
from typing import Literal, NamedTuple, TypeAlias

Mark: TypeAlias = Literal["plain", "path", "aside", "cut"]

# Okabe and Ito's set.
_HUES = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442")
# No larger set is safe, so further classes differ in lightness, and words name them as well.
_SHADES = (("#000000", 0.0), ("#000000", 0.42), ("#ffffff", 0.55), ("#000000", 0.68))
N_COLOURS = len(_HUES) * len(_SHADES)
SCALE = ("#e69f00", "#c9c9b8", "#0072b2")
WHITE = "#ffffff"
INK = "#1c2128"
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
        return Style(fill, colour or "#6e7885", 1.4, INK, "#98a2ae", "#eef1f4", 1)
    if mark == "path":
        return Style(fill, _ACCENT, 2.6, INK, _ACCENT, tint(_ACCENT), 1)
    return Style("#f3f4f6", "#a9b1bb", 1, "#636c77", "#b4bbc4", "#f3f4f6", 0.4)


def class_colour(position: int) -> str:
    """Return the colour of the class at a position in the class order."""
    shade, hue = divmod(position % N_COLOURS, len(_HUES))
    return _mixed(_HUES[hue], *_SHADES[shade])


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
