"""The size and place of every box, edge label and edge.

Each level has three bands: curves, edge labels, boxes. Edges bend only in the first, so they
cross neither each other nor any words.
"""

import math
from collections.abc import Iterator
from typing import Literal, NamedTuple, TypeAlias

from melon_fp.checks import one_of
from melon_fp.drawing.lettering import width_of, wrapped
from melon_fp.drawing.scene import Card
from melon_fp.drawing.tidy import centres

Point: TypeAlias = tuple[float, float]

# In pixels.
TITLE, TITLE_LINE = 14, 18
SMALL, SMALL_LINE = 12, 15
PAD, BAR = 8, 7
_BOX_ROOM, _LABEL_ROOM, _NARROWEST = 180, 170, 64
_GAP, _STEM = 12, 7
_PAGE = 1100
_MOST_LINES = 7


class Box(NamedTuple):
    """A rectangle, by its top left corner."""

    x: float
    y: float
    width: float
    height: float


class Placed(NamedTuple):
    """A card's lines of text, and where its parts go."""

    title: list[str]
    details: list[str]
    answer: list[str]
    box: Box
    label: Box
    edge: tuple[Point, ...]  # a line, a cubic curve and a line


class _Sized(NamedTuple):
    title: list[str]
    details: list[str]
    answer: list[str]
    box: Point
    label: Point


def arranged(
    cards: list[Card], direction: Literal["down", "right"] | None
) -> tuple[Iterator[Placed], float, float]:
    """Return the places of the cards, and the width and height that they take."""
    one_of(["down", "right", None]).check(direction=direction)
    sizes, parents = list(map(_sized, cards)), [card.parent for card in cards]
    drawing = _arranged(parents, sizes, down=direction != "right")
    if direction is None and drawing[1] > _PAGE:
        # Some more width is worth having the root in view.
        sideways = _arranged(parents, sizes, down=False)
        return sideways if sideways[1] < 1.5 * drawing[1] else drawing
    return drawing


def _sized(card: Card) -> _Sized:
    title = wrapped(card.title, TITLE, _BOX_ROOM, bold=True, most=_MOST_LINES)
    details = [line for text in card.details for line in wrapped(text, SMALL, _BOX_ROOM, most=2)]
    widths = [width_of(line, TITLE, bold=True) for line in title]
    width = max(widths + [width_of(line, SMALL) for line in details])
    height = 12 + TITLE_LINE * len(title) + (BAR + 2) * bool(card.mix) + SMALL_LINE * len(details)
    box = max(_NARROWEST, math.ceil(width) + 2 * PAD), height
    if card.parent < 0:
        return _Sized(title, details, [], box, (0, 0))
    answer = wrapped(card.answer, SMALL, _LABEL_ROOM, most=_MOST_LINES)
    width = max(width_of(line, SMALL) for line in answer)
    label = math.ceil(width) + 12, SMALL_LINE * len(answer) + 4
    return _Sized(title, details, answer, box, label)


def _arranged(
    parents: list[int], sizes: list[_Sized], *, down: bool
) -> tuple[Iterator[Placed], float, float]:
    across, along = (0, 1) if down else (1, 0)
    breadths = [max(size.box[across], size.label[across]) for size in sizes]
    # Growing to the right, a tree starts at the top left, where a reader does.
    middles = centres(parents, breadths, _GAP, centred=down)
    levels = [0]
    for parent in parents[1:]:
        levels.append(levels[parent] + 1)

    reach, labels, boxes = ([0.0] * (max(levels) + 1) for _ in range(3))
    for level, parent, middle, size in zip(levels, parents, middles, sizes, strict=True):
        reach[level] = max(reach[level], abs(middle - middles[max(parent, 0)]))
        labels[level] = max(labels[level], size.label[along])
        boxes[level] = max(boxes[level], size.box[along])
    # Where each level's curves start and end, and where its boxes start.
    bands, end = [(0.0, 0.0, 0.0)], boxes[0]
    for level in range(1, len(boxes)):
        straight = end + round(min(80, 22 + reach[level] / 10))
        bands.append((end, straight, straight + labels[level] + _STEM))
        end = bands[-1][2] + boxes[level]

    def point(breadth: float, depth: float) -> Point:
        return (breadth, depth) if down else (depth, breadth)

    def placed(level: int, parent: int, middle: float, size: _Sized) -> Placed:
        bend, straight, start = bands[level]
        box = Box(*point(middle - size.box[across] / 2, start), *size.box)
        corner = point(middle - size.label[across] / 2, start - _STEM - size.label[along])
        edge: tuple[Point, ...] = ()
        if level:
            source, half = middles[parent], (bend + straight) / 2
            leaves_at = bands[level - 1][2] + sizes[parent].box[along]
            edge = (
                *(point(source, depth) for depth in (leaves_at, bend, half)),
                *(point(middle, depth) for depth in (half, straight, start)),
            )
        label = Box(*corner, *size.label)
        return Placed(size.title, size.details, size.answer, box, label, edge)

    breadth = max(middle + own / 2 for middle, own in zip(middles, breadths, strict=True))
    # Lazily, since only one direction is drawn.
    return map(placed, levels, parents, middles, sizes), *point(breadth, end)
