"""The SVG picture as PNG."""

import math
from numbers import Real
from xml.etree import ElementTree

from resvg_py import svg_to_bytes

from melon_fp.drawing.svg import to_svg
from melon_fp.errors import OptionError
from melon_fp.plot.fonts import families_for, files_of
from melon_fp.tree.nodes import Tree

_MOST_PIXELS = 200_000_000


def to_png(picture: Tree[object] | str, *, scale: float = 2.0) -> bytes:
    """Return a tree, or what `to_svg` made of one, as PNG on white.

    >>> from melon_fp import Leaf
    >>> to_png(Leaf("yes"))[1:4]
    b'PNG'
    """
    if not isinstance(scale, Real) or not 0.1 <= float(scale) < math.inf:
        raise OptionError(f"scale must be a number from 0.1 up; got {scale!r}.")
    svg = picture if isinstance(picture, str) else to_svg(picture)
    try:
        root = ElementTree.fromstring(svg)
        width, height = (float(root.attrib[side]) * scale for side in ("width", "height"))
    except (ElementTree.ParseError, KeyError, ValueError):
        raise OptionError(
            f"to_png takes a tree or the text from to_svg; got {svg[:40]!r}."
        ) from None
    if width * height > _MOST_PIXELS:
        raise OptionError(
            f"The picture would be {width:,.0f} × {height:,.0f} pixels, and the limit is "
            f"{_MOST_PIXELS:,} in all. Lower scale, or max_nodes in to_svg."
        )
    families = families_for(text.text or "" for text in root.iterfind(".//{*}text"))
    return svg_to_bytes(
        svg,
        background="#ffffff",
        zoom=float(scale),
        skip_system_fonts=True,
        font_files=files_of(families),
        sans_serif_family=families[0],
    )
