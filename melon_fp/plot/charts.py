"""Charts of pruning and of importances."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from typing import Any, TypeAlias

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, PercentFormatter

from melon_fp.arrays import Floats
from melon_fp.data.table import Table
from melon_fp.drawing.paint import class_colour
from melon_fp.errors import OptionError
from melon_fp.growth.grower import grow, pre_pruning_trace
from melon_fp.growth.recipe import Recipe
from melon_fp.plot.axes import add_legend, axes_or_new, lettering, short
from melon_fp.pruning import cost_complexity
from melon_fp.pruning.editing import cut_at, subtree_at
from melon_fp.pruning.reduced_error import post_pruning_trace
from melon_fp.report.importance import importances as importances_of
from melon_fp.report.wording import Language, name_of, say
from melon_fp.tree.judge import ALWAYS, judge_cuts, score
from melon_fp.tree.nodes import Tree
from melon_fp.tree.packing import pack
from melon_fp.tree.prediction import Model
from melon_fp.tree.trace import Decision

_Course: TypeAlias = tuple[Sequence[int], Sequence[float] | Floats]  # leaves, and scores

_MOST_STEPS = 60
_MOST_BARS = 30


def pruning_path(
    tree: Tree[object],
    validation: Table[object],
    *,
    training: Table[object] | None = None,
    ax: Axes | None = None,
    language: Language = "en",
) -> Axes:
    """Plot leaves against accuracy for the trees that cost-complexity pruning gives.

    Regression shows the root mean squared error. Of a long path, up to 60 trees are scored.

    >>> from matplotlib.figure import Figure
    >>> from melon_fp import CART, datasets, grow
    >>> melons = datasets.watermelon("3.0-alpha")
    >>> ax = pruning_path(grow(melons, CART()), melons, ax=Figure().subplots())
    >>> ax.lines[0].get_xdata().tolist()
    [1, 2, 3, 5]
    """
    tables = {say(language, "validation", "验证集"): validation}
    if training is not None:
        tables[say(language, "training", "训练集")] = training
    steps = cost_complexity.pruning_path(tree)[::-1]
    if len(steps) > _MOST_STEPS:
        places = np.unique(np.geomspace(1, len(steps), _MOST_STEPS).round().astype(int)) - 1
        steps = tuple(steps[place] for place in places)
    trees = (cost_complexity.prune_cost_complexity(tree, step.alpha) for step in steps)
    scores = np.array([[_score(each, table) for table in tables.values()] for each in trees])
    sizes = [step.n_leaves for step in steps]
    courses = {name: (sizes, scores[:, i]) for i, name in enumerate(tables)}
    return _by_leaves(courses, tree, ax, language, markersize=4)


def pre_and_post_pruning(
    training: Table[object],
    validation: Table[object],
    recipe: Recipe,
    *,
    ax: Axes | None = None,
    language: Language = "en",
) -> Axes:
    """Plot leaves against validation accuracy as pre-pruning splits and as post-pruning cuts.

    One line starts from a lone leaf and the other from the whole tree. Each ends at a large mark.

    >>> from matplotlib.figure import Figure
    >>> from melon_fp import ID3, datasets
    >>> ax = pre_and_post_pruning(*datasets.watermelon_split(), ID3(), ax=Figure().subplots())
    >>> [line.get_xdata().tolist() for line in ax.lines]
    [[1, 3], [11, 9, 7], [11]]
    """
    whole = grow(training, recipe)
    early = grow(training, recipe, validation=validation)
    splits = [step for step in pre_pruning_trace(training, recipe, validation) if step.made]
    cuts = [step for step in post_pruning_trace(whole, validation) if step.made]
    gained = [len(subtree_at(early, step.path).children) - 1 for step in splits]
    n_leaves, unpruned = int((pack(whole).tests.width == 0).sum()), _score(whole, validation)
    stump = _score(cut_at(whole, []), validation)

    def course(changes: list[int], start: float, steps: list[Decision]) -> _Course:
        return list(accumulate(changes)), [start, *(step.after for step in steps)]

    lost = _leaves_lost(whole, cuts)
    courses = {
        say(language, "pre-pruning", "预剪枝"): course([1, *gained], stump, splits),
        say(language, "post-pruning", "后剪枝"): course([n_leaves, *lost], unpruned, cuts),
        say(language, "unpruned", "未剪枝"): course([n_leaves], unpruned, []),
    }
    return _by_leaves(courses, whole, ax, language, markersize=9, markevery=[-1])


def importances(
    source: Model[object] | Mapping[str, float],
    *,
    ax: Axes | None = None,
    language: Language = "en",
) -> Axes:
    """Plot a bar for each of the 30 largest importances of a model, or values of a mapping.

    >>> from matplotlib.figure import Figure
    >>> ax = importances({"touch": 0.2, "texture": 0.8}, ax=Figure().subplots())
    >>> [label.get_text() for label in ax.get_yticklabels()]
    ['texture', 'touch']
    """
    values = source if isinstance(source, Mapping) else importances_of(source)
    if not all(map(math.isfinite, values.values())):
        raise OptionError("Importances must be finite numbers. Leave out those that are not.")
    ranked = sorted(values, key=lambda name: -values[name])[:_MOST_BARS]
    names, title = [short(name_of(name)) for name in ranked], say(language, "importance", "重要性")
    if len(ranked) < len(values):
        form = say(language, "{} (the largest {} of {})", "{0}（{2} 个属性中最大的 {1} 个）")
        title = form.format(title, len(ranked), len(values))
    font, ax = lettering([*names, title]), axes_or_new(ax, (6.4, 1.2 + 0.34 * len(ranked)))
    bars = ax.barh(range(len(ranked)), [values[name] for name in ranked], color=class_colour(0))
    ax.bar_label(bars, fmt="%.3f", padding=3)
    ax.set_yticks(range(len(ranked)), names, **font)
    ax.set_xlabel(title, **font)
    ax.margins(x=0.14, y=0.02)
    ax.yaxis.set_inverted(True)
    return ax


def _score(tree: Tree[object], table: Table[object]) -> float:
    judge, loss, _, _ = judge_cuts(pack(tree), table, np.empty(0, np.int64), ALWAYS)
    return score(judge, loss)


def _leaves_lost(tree: Tree[object], cuts: Sequence[Decision]) -> Iterator[int]:
    """Yield the change in the number of leaves that each cut makes, after those before it."""
    gone: set[int] = set()
    for cut in cuts:
        pending, change = [subtree_at(tree, cut.path)], 0
        for node in pending:
            if node.children and id(node) not in gone:
                gone.add(id(node))
                pending += node.children
                change -= len(node.children) - 1
        yield change


def _by_leaves(
    courses: Mapping[str, _Course],
    tree: Tree[object],
    ax: Axes | None,
    language: Language,
    **marks: Any,
) -> Axes:
    """Draw named lines of scores against numbers of leaves."""
    across = say(language, "leaves", "叶结点数")
    up = say(language, "root mean squared error", "均方根误差")
    if classifies := bool(pack(tree).schema.classes):
        up = say(language, "accuracy", "精度")
    elif tree.purpose.criterion == "poisson":
        up = say(language, "mean Poisson deviance", "平均泊松偏差")
    font, ax = lettering([across, up, *courses]), axes_or_new(ax)
    entries: list[tuple[Artist, str]] = []
    for i, (name, course) in enumerate(courses.items()):
        [line] = ax.plot(*course, ("o-", "s--", "D")[i], color=class_colour(i), **marks)
        entries.append((line, name))
    add_legend(ax, entries, font)
    ax.set_xlabel(across, **font)
    ax.set_ylabel(up, **font)
    if classifies:
        ax.yaxis.set_major_formatter(PercentFormatter(1))
    if ax.dataLim.xmax > 50:
        ax.set_xscale("log")
        ax.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
        ax.xaxis.set_major_formatter("{x:,g}")
        ax.xaxis.set_minor_formatter(NullFormatter())
    else:
        ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.grid(alpha=0.3)
    return ax
