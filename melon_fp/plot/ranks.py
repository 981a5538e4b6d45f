"""The critical-difference diagram (Demšar, 2006)."""

from collections.abc import Sequence

from matplotlib.axes import Axes

from melon_fp.drawing.paint import class_colour
from melon_fp.errors import OptionError
from melon_fp.evaluation.significance import Ranking
from melon_fp.plot.axes import axes_or_new, lettering, short
from melon_fp.report.wording import Language, name_of, say

_BAR_GAP = 0.4


def critical_difference(
    ranking: Ranking, *, ax: Axes | None = None, language: Language = "en"
) -> Axes:
    """Plot the learners' mean ranks, with a bar joining those that the tests cannot tell apart.

    Unless Friedman's test finds a difference, one bar joins them all.

    >>> from matplotlib.figure import Figure
    >>> from melon_fp import compare_scores
    >>> errors = {"iris": {"A": 0.06, "B": 0.04}, "wine": {"A": 0.1, "B": 0.1}}
    >>> ax = critical_difference(compare_scores(errors, better="lower"), ax=Figure().subplots())
    >>> [text.get_text() for text in ax.texts]
    ['B (1.25)', 'A (1.75)', 'CD = 1.39']
    """
    if not isinstance(ranking, Ranking):
        raise OptionError(
            f"The diagram needs a comparison on several tables, not {type(ranking).__name__}."
        )
    names = sorted(ranking.ranks, key=ranking.ranks.__getitem__)
    ranks, count, reach = sorted(ranking.ranks.values()), len(names), ranking.critical_difference
    bars = _runs(ranks, reach if ranking.friedman.p_value < ranking.level else count)
    labels = [f"{short(name_of(name))} ({ranking.ranks[name]:.2f})" for name in names]
    title, half = say(language, "mean rank", "平均序值"), (count + 1) // 2
    top = _BAR_GAP * (len(bars) + 2)
    font, ax = lettering([*labels, title]), axes_or_new(ax, (8.0, 0.9 + 0.36 * (top + half + 1)))
    margin = 0.04 * count
    for place, (label, rank) in enumerate(zip(labels, ranks, strict=True)):
        is_left = place < half
        x, y = (1 - margin, top + place) if is_left else (count + margin, top + count - 1 - place)
        ax.plot([rank, rank, x], [0, y, y], color="0.35", linewidth=1)
        offset, side = (-4, "right") if is_left else (4, "left")
        ax.annotate(
            label, (x, y), (offset, 0), textcoords="offset points", ha=side, va="center", **font
        )
    for row, bar in enumerate(bars, 1):
        y = _BAR_GAP * row
        ax.plot(bar, [y, y], "o-", color=class_colour(0), linewidth=4, markersize=5, gid="alike")
    # With few tables, the critical difference is longer than the axis.
    y = top + half + 0.2
    ax.plot([1, 1 + reach], [y, y], "|-", color="black")
    ax.text(1 + reach / 2, y - 0.12, f"CD = {reach:.2f}", ha="center", va="bottom", **font)
    ax.set(xlim=(1 - 2 * margin, max(count, 1 + reach) + 2 * margin), ylim=(y + 0.3, 0), yticks=[])
    ax.set_xticks(range(1, count + 1))
    ax.set_xlabel(title, **font)
    ax.xaxis.set(ticks_position="top", label_position="top")
    ax.spines[["left", "right", "bottom"]].set_visible(False)
    ax.spines["top"].set(visible=True, bounds=(1, count))
    return ax


def _runs(ranks: Sequence[float], reach: float) -> list[tuple[float, float]]:
    """Return the ends of the longest runs of sorted ranks that lie within reach of each other."""
    start_of: dict[int, int] = {}
    for start, low in enumerate(ranks):
        start_of.setdefault(sum(rank - low <= reach for rank in ranks) - 1, start)
    return [(ranks[start], ranks[end]) for end, start in start_of.items() if end > start]
