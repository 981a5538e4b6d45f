"""A tree as SVG.

Every word lies on a fill of its own, so a picture reads the same on light and dark pages. There
are no ids, classes or style sheets, so any number of pictures can share a page.
"""

from html import escape
from typing import Literal, NamedTuple

from melon_fp.data.rows import Row
from melon_fp.display import Printer, framed
from melon_fp.drawing.geometry import (
    BAR,
    PAD,
    SMALL,
    SMALL_LINE,
    TITLE,
    TITLE_LINE,
    Box,
    Placed,
    arranged,
)
from melon_fp.drawing.lettering import width_of, wrapped
from melon_fp.drawing.paint import INK, Style, style_of
from melon_fp.drawing.scene import Card, Scene, scene_of
from melon_fp.report.wording import Language
from melon_fp.tree.nodes import Tree

_FONTS = (
    "Helvetica, Arial, 'Liberation Sans', 'PingFang SC', 'Microsoft YaHei', "
    "'Noto Sans CJK SC', sans-serif"
)
_MARGIN = 8
_KEY_LINE = 20
_KEY_ROOM = 420


class Picture(str):
    """SVG markup, which a notebook draws."""

    __slots__ = ()

    def _repr_svg_(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        # A notebook would shrink a wide picture until its words could not be read.
        return framed(f'<div style="width:max-content">{self}</div>')

    def _repr_pretty_(self, printer: Printer, _cycle: bool) -> None:
        printer.text(f"<SVG text of {len(self):,} characters>")


def to_svg(
    tree: Tree[object],
    *,
    positive: object = None,
    row: Row | None = None,
    pruned: Tree[object] | None = None,
    max_depth: int | None = None,
    max_nodes: int | None = 200,
    direction: Literal["down", "right"] | None = None,
    language: Language = "en",
) -> str:
    """Return a picture of a tree, marking the path of `row` or what is gone in `pruned`.

    Each box gives the observed rate of `positive`, or by default of one of two classes.
    A tree of more than `max_nodes` is cut at a depth, and says what it hides. Unless `direction`
    is given, one that is too wide for a page grows to the right, unless that is far wider.

    >>> from melon_fp import ID3, datasets, grow
    >>> tree = grow(datasets.watermelon("2.0", language="en"), ID3())
    >>> "leaves hidden: 8 of 9" in to_svg(tree, max_depth=1)
    True
    """
    scene = scene_of(tree, positive, max_depth, max_nodes, row, pruned, language)
    placed, width, height = arranged(scene.cards, direction)
    key = _key(scene, max(width, _KEY_ROOM))
    inner = max(width, key.width)
    left, top = _MARGIN + (inner - width) / 2, _MARGIN + key.height + 14
    across, down = round(inner + 2 * _MARGIN), round(top + height + _MARGIN)
    pairs = list(zip(scene.cards, placed, strict=True))
    # The row's path comes last, so that no other edge covers it.
    edges = sorted(pairs[1:], key=lambda pair: pair[0].mark == "path")
    markup = "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{across}" height="{down}" '
            f'viewBox="0 0 {across} {down}" aria-label="{scene.title}" '
            f'font-family="{_FONTS}" font-size="{SMALL}" fill="{INK}">',
            f'<g transform="translate({_MARGIN} {_MARGIN})">{key.markup}</g>',
            f'<g transform="translate({left:.1f} {top})" text-anchor="middle">',
            '<g fill="none">',
            *(_edge(card, place) for card, place in edges),
            "</g>",
            *(_node(card, place) for card, place in pairs),
            "</g>",
            "</svg>\n",
        ]
    )
    return Picture(markup)


def _edge(card: Card, place: Placed) -> str:
    style = card.style
    start, bend, *curve, end = (f"{x:.1f},{y:.1f}" for x, y in place.edge)
    thickness = (2.5 if card.mark == "path" else 1.3) + 6 * card.flow
    return (
        f'<path d="M{start}L{bend}C{" ".join(curve)}L{end}" stroke="{style.edge}" '
        f'stroke-width="{thickness:.1f}"{_dashes(card)}/>'
    )


def _node(card: Card, place: Placed) -> str:
    style, (x, y, width, height) = card.style, place.box
    outline = f'fill="{style.fill}" stroke="{style.outline}" stroke-width="{style.pen}"'
    outline += f' rx="{11 if card.predicts else 4}"{_dashes(card)}'
    whole = "\n".join(filter(None, (card.answer, card.title, card.tally, *card.details)))
    parts = [f'<g fill="{style.ink}"><title>{escape(whole)}</title>']
    if place.answer:
        parts.append(_label(place, style))
    if card.hides:
        parts.append(_rect(Box(x + 4, y + 4, width, height), outline))
    parts.append(_rect(place.box, outline))
    middle, y = x + width / 2, y + 5
    bold = f' font-size="{TITLE}" font-weight="bold"'
    parts.append(_lines(place.title, middle, y, TITLE_LINE, bold))
    y += TITLE_LINE * len(place.title) + 2
    if card.mix:
        parts.append(_bar(card, Box(x + PAD, y, width - 2 * PAD, BAR), style))
        y += BAR + 2
    parts.append(_lines(place.details, middle, y, SMALL_LINE))
    return "".join(parts) + "</g>"


def _label(place: Placed, style: Style) -> str:
    x, y, width, _ = place.label
    plate = _rect(place.label, f'rx="9" fill="{style.plate}"')
    return plate + _lines(place.answer, x + width / 2, y + 2, SMALL_LINE)


def _bar(card: Card, box: Box, style: Style) -> str:
    parts, x = [_rect(box, 'fill="#dfe3e8"')], box.x
    for colour, share in card.mix:
        if (width := share * box.width) >= 0.1:
            parts.append(_rect(Box(x, box.y, width, box.height), f'fill="{colour}"'))
        x += width
    return f'<g opacity="{style.vividness}">{"".join(parts)}</g>'


class _Key(NamedTuple):
    markup: str
    width: float
    height: float


def _key(scene: Scene, room: float) -> _Key:
    """Draw the legend and the captions on one plate."""
    parts, room = [], min(room, 1000) - PAD
    x, y, widest = float(PAD), 4, 0.0
    for colour, name in scene.legend:
        [text] = wrapped(name, SMALL, 260, most=1)
        width = 16 * bool(colour) + width_of(text, SMALL)
        if x + width > room:
            x, y = PAD, y + _KEY_LINE
        if colour:
            parts.append(_rect(Box(x, y + 4, 12, 12), f'rx="3" fill="{colour}"'))
        parts.append(_lines([text], x + 16 * bool(colour), y, _KEY_LINE))
        widest, x = max(widest, x + width), x + width + 12
    lines = [line for text in scene.captions for line in wrapped(text, SMALL, room - PAD, most=3)]
    parts.append(_lines(lines, PAD, y + _KEY_LINE, _KEY_LINE))
    width = max([widest, *(PAD + width_of(line, SMALL) for line in lines)]) + PAD
    height = y + _KEY_LINE * (1 + len(lines)) + 4
    plate = _rect(Box(0, 0, width, height), f'rx="6" fill="{style_of("plain").plate}"')
    return _Key(plate + "".join(parts), width, height)


def _dashes(card: Card) -> str:
    return ' stroke-dasharray="4 3"' if card.mark == "cut" else ""


def _rect(box: Box, paint: str) -> str:
    x, y, width, height = box
    return f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.0f}" {paint}/>'


def _lines(lines: list[str], x: float, top: float, step: int, font: str = "") -> str:
    return "".join(
        f'<text x="{x:.1f}" y="{top + step * (i + 0.5) + 4.5:.1f}"{font}>{escape(line)}</text>'
        for i, line in enumerate(lines)
    )
