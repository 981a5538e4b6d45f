"""Charts of segments: how well a tree ranks rows, and whether its predictions come true."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from melon_fp.drawing.paint import class_colour
from melon_fp.errors import DataError, OptionError
from melon_fp.plot.axes import add_legend, axes_or_new, lettering, short
from melon_fp.report.wording import Language, class_heading, say
from melon_fp.review.segment_text import predicted_heading
from melon_fp.review.segments import Segments
from melon_fp.tree.packing import pack

# Draws the line of the first or second table, and returns it with a note for the legend.
_Draw: TypeAlias = Callable[[Axes, Segments[object], int], tuple[Artist, str]]


def gains(found: Segments[object], *, ax: Axes | None = None, language: Language = "en") -> Axes:
    """Plot the part of the positives that is caught, as segments are taken from the highest down.

    >>> from matplotlib.figure import Figure
    >>> from melon_fp import ID3, datasets, grow, segments
    >>> train, test = datasets.watermelon_split(language="en")
    >>> ax = gains(segments(grow(train, ID3(max_depth=1)), train), ax=Figure().subplots())
    >>> ax.lines[0].get_xydata().round(2).tolist()
    [[0.0, 0.0], [0.4, 0.6], [0.8, 1.0], [1.0, 1.0]]
    """

    def draw(ax: Axes, own: Segments[object], turn: int) -> tuple[Artist, str]:
        if own[0].gain is None:
            raise DataError("Gains need rows of the positive class, or values from 0 up.")
        taken, points = 0.0, {np.inf: (0.0, 0.0)}
        for each in sorted(own, key=lambda each: -each.predicted):
            points[each.predicted] = (taken := taken + each.share), each.gain or 0.0
        return _line(ax, list(points.values()), turn), ""

    across = say(language, "share of rows, highest predictions first", "样本占比（预测值从高到低）")
    return _chart(found, draw, across, say(language, "cumulative gain", "累计增益"), ax, language)


def roc(found: Segments[object], *, ax: Axes | None = None, language: Language = "en") -> Axes:
    """Plot the true against the false positive rate, with AUC and KS in the legend.

    >>> from matplotlib.figure import Figure
    >>> from melon_fp import ID3, datasets, grow, segments
    >>> train, test = datasets.watermelon_split(language="en")
    >>> ax = roc(segments(grow(train, ID3(max_depth=1)), test), ax=Figure().subplots())
    >>> ax.get_legend().get_texts()[0].get_text()
    'AUC 0.792, KS 0.500'
    """

    def draw(ax: Axes, own: Segments[object], turn: int) -> tuple[Artist, str]:
        if not own.roc:
            raise DataError("A ROC curve needs rows of the positive class and of another class.")
        return _line(ax, own.roc, turn), f"AUC {own.auc:.3f}, KS {own.ks:.3f}"

    across = say(language, "false positive rate", "假正例率")
    return _chart(
        found, draw, across, say(language, "true positive rate", "真正例率"), ax, language
    )


def calibration(
    found: Segments[object], *, ax: Axes | None = None, language: Language = "en"
) -> Axes:
    """Plot what was observed against what was predicted, with 95% intervals.

    >>> from matplotlib.figure import Figure
    >>> from melon_fp import ID3, datasets, grow, segments
    >>> train, test = datasets.watermelon_split(language="en")
    >>> ax = calibration(segments(grow(train, ID3(max_depth=1)), test), ax=Figure().subplots())
    >>> ax.lines[0].get_xdata().tolist()
    [0.0, 0.5, 0.75]
    """

    def draw(ax: Axes, own: Segments[object], turn: int) -> tuple[Artist, str]:
        predicted, rate, low, high, _ = np.array(own.calibration, np.float64).T
        ax.vlines(predicted, low, high, color=class_colour(turn), alpha=0.5)
        return _line(ax, [*zip(predicted, rate, strict=True)], turn), ""

    names = predicted_heading(_checked(found).tree, language), say(language, "observed", "实际")
    return _chart(found, draw, *names, ax, language, of_shares=False)


def _checked(found: Segments[object]) -> Segments[object]:
    if not isinstance(found, Segments):
        raise OptionError(f"Pass what segments(tree, table) returns; got {type(found).__name__}.")
    return found


def _line(ax: Axes, points: Sequence[tuple[float, float]], turn: int) -> Artist:
    form, colour = ("o-", "s--")[turn], class_colour(turn)
    return ax.plot(*np.transpose(points), form, color=colour, markersize=4 * (len(points) < 40))[0]


def _chart(
    found: Segments[object],
    draw: _Draw,
    across: str,
    up: str,
    ax: Axes | None,
    language: Language,
    *,
    of_shares: bool = True,
) -> Axes:
    schema, ax = pack(_checked(found).tree).schema, axes_or_new(ax, (4.8, 4.6))
    tables = {"": found}
    if found.later is not None:
        tables = {
            say(language, "first", "前期"): found,
            say(language, "later", "后期"): found.later,
        }
    entries: list[tuple[Artist, str]] = []
    for i, (name, own) in enumerate(tables.items()):
        line, note = draw(ax, own, i)
        entries += [(line, ": ".join(filter(None, [name, note])))] * bool(name or note)
    title = short(class_heading(schema, found.positive)) if schema.classes else ""
    font = lettering([across, up, title, *tables])
    if entries:
        add_legend(ax, entries, font, loc="lower right")
    ends = min(ax.dataLim.min), max(ax.dataLim.max)
    ax.plot(ends, ends, ":", color="grey", linewidth=1, zorder=0)
    ax.set_title(title, **font)
    ax.set_xlabel(across, **font)
    ax.set_ylabel(up, **font)
    for axis in (ax.xaxis, ax.yaxis) if schema.classes or of_shares else ():
        axis.set_major_formatter(PercentFormatter(1))
    ax.grid(alpha=0.3)
    return ax
