"""What the charts share: axes to draw on, and lettering that shows users' text as it is."""

from collections.abc import Iterable
from typing import Any

from matplotlib import rcParams
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from melon_fp.drawing.lettering import wrapped
from melon_fp.plot.fonts import families_for


def axes_or_new(ax: Axes | None, size: tuple[float, float] = (6.4, 4.2)) -> Axes:
    """Return the given axes, or those of a new figure."""
    if ax is None:
        from matplotlib import pyplot

        _, ax = pyplot.subplots(figsize=size, layout="constrained")
        ax.spines[["top", "right"]].set_visible(False)
    return ax


def lettering(texts: Iterable[str]) -> dict[str, Any]:
    """Return text properties under which every letter is drawn, and none is read as a formula."""
    families = [*rcParams["font.family"], *families_for(texts)]
    return {"fontfamily": families, "parse_math": False, "usetex": False}


def short(text: str) -> str:
    """Return a name that leaves room for the chart."""
    return "\n".join(wrapped(text, 1, 18, most=2))


def add_legend(
    ax: Axes, entries: list[tuple[Artist, str]], font: dict[str, Any], **options: Any
) -> None:
    """Add a legend whose names are taken as they are, even those that start with "_"."""
    handles = [handle for handle, _ in entries]
    legend = ax.legend(handles, ["-"] * len(entries), **options)
    for text, (_, name) in zip(legend.get_texts(), entries, strict=True):
        text.set(text=name, **font)
