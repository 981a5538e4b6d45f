"""What a tree predicts over the plane of two features."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import LinearSegmentedColormap, ListedColormap, Normalize

from melon_fp.arrays import Floats
from melon_fp.data.encoding import encode_targets
from melon_fp.data.schema import Column
from melon_fp.data.table import Arrays, Table, arrays, distinct_names, places_of
from melon_fp.data.values import decode
from melon_fp.drawing.paint import INK, N_COLOURS, SCALE, class_colours, tint
from melon_fp.errors import DataError, OptionError
from melon_fp.plot.axes import add_legend, axes_or_new, lettering, short
from melon_fp.report.wording import name_of, number
from melon_fp.tree.nodes import Tree
from melon_fp.tree.packed import Packed
from melon_fp.tree.packing import pack

_STEPS = 400
_MOST_TICKS = 30
_MOST_HELD = 4
_MARKERS = "os^DvP"  # A number prime to that of the hues, so the pairs differ.


class _Scale(NamedTuple):
    """One axis: the edges of the grid's cells, where the rows stand, and any ticks by name."""

    edges: Floats
    rows: Floats
    ticks: dict[float, str]


def decision_regions(
    tree: Tree[object],
    table: Table[object],
    *,
    features: Sequence[str] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Colour the plane of two features by the tree's prediction, and plot the table's rows on it.

    `features` may be left out if the table has two, or the tree tests two. Any other that the
    tree tests is held at its median or commonest category, and the title says so.

    >>> from matplotlib.figure import Figure
    >>> from melon_fp import ID3, datasets, grow
    >>> melons = datasets.watermelon("3.0-alpha", language="en")
    >>> decision_regions(grow(melons, ID3()), melons, ax=Figure().subplots()).get_xlabel()
    'density'
    """
    packed = pack(tree)
    if not isinstance(table, Table):
        raise DataError("decision_regions needs a table after the tree. Make one with table().")
    targets, pair = encode_targets(packed.schema, table), _pair(packed, table, features)
    others = [name for name in table.columns if name in packed.needed and name not in pair]
    table = table.select([*pair, *others])
    columns, cells = table.schema.columns, arrays(table).cells
    x, y = (_scale(packed, columns[i], cells[i], seed=i) for i in (0, 1))
    held = list(map(_typical, columns[2:], cells[2:]))
    regions = _predicted(packed, table, x.edges, y.edges, held)

    notes = [f"{name_of(c.name)} = {_text(c, v)}" for c, v in zip(columns[2:], held, strict=True)]
    title = ", ".join([*map(short, notes[:_MOST_HELD]), *["…"] * (len(notes) > _MOST_HELD)])
    # A tree written by hand has no order of classes, so it takes the table's colours.
    known = packed.schema.classes
    classes = dict.fromkeys((*known * packed.by_position, *table.schema.classes, *known))
    names, labels = [short(name_of(label)) for label in classes], [short(name_of(n)) for n in pair]
    font = lettering([title, *names, *labels, *x.ticks.values(), *y.ticks.values()])

    ax = axes_or_new(ax, (7.2, 4.8))
    dots: dict[str, Any] = {"s": float(np.clip(6000 / len(table), 6, 42)), "linewidths": 0.5}
    if classes:
        position = {label: i for i, label in enumerate(classes)}
        of_row = np.array([position[label] for label in table.labels])
        regions = np.array([position[label] for label in known], float)[regions.astype(int)]
        colours = class_colours(list(classes))
        tints, norm = ListedColormap([*map(tint, colours)]), Normalize(-0.5, len(classes) - 0.5)
        ax.pcolormesh(x.edges, y.edges, regions, cmap=tints, norm=norm, rasterized=True)
        entries: list[tuple[Artist, str]] = []
        for i, name in enumerate(names):
            own, marker = of_row == i, _MARKERS[i % len(_MARKERS)]
            style = {"color": colours[i], "marker": marker, "edgecolors": "white", **dots}
            entries.append((ax.scatter(x.rows[own], y.rows[own], **style), name))
        if len(entries) > N_COLOURS:
            entries[N_COLOURS:] = [(ax.scatter([], [], alpha=0), "…")]
        place = {"loc": "upper left", "bbox_to_anchor": (1, 1), "ncols": 1 + (len(entries) > 19)}
        add_legend(
            ax, entries, font, fontsize="small", markerscale=(42 / dots["s"]) ** 0.5, **place
        )
    else:
        scale = LinearSegmentedColormap.from_list("values", SCALE)
        norm = Normalize(min(regions.min(), targets.min()), max(regions.max(), targets.max()))
        mesh = ax.pcolormesh(x.edges, y.edges, regions, cmap=scale, norm=norm, rasterized=True)
        ax.scatter(x.rows, y.rows, c=targets, cmap=scale, norm=norm, edgecolors=INK, **dots)
        ax.figure.colorbar(mesh, ax=ax)
    for axis, label, ticks in (ax.xaxis, labels[0], x.ticks), (ax.yaxis, labels[1], y.ticks):
        _label(axis, label, ticks, font, slanted=axis is ax.xaxis)
    ax.set(xlim=x.edges[[0, -1]], ylim=y.edges[[0, -1]])
    if title:
        ax.set_title(title, fontsize="small", **font)
    return ax


def _pair(
    packed: Packed[object], table: Table[object], features: Sequence[str] | None
) -> tuple[str, ...]:
    if features is None:
        tested = [name for name in table.columns if name in packed.needed]
        features = table.columns if len(table.columns) == 2 else tested
    if len(pair := distinct_names(features, "features")) != 2:
        raise OptionError(
            f"Decision regions take two features, not {len(pair)}. Name them: features=(x, y)."
        )
    places_of(sorted(packed.needed), table.columns)
    return pair


def _scale(packed: Packed[object], column: Column, cells: Floats, *, seed: int) -> _Scale:
    known = cells[np.isfinite(cells)]
    if not known.size:
        raise DataError(f"Column {column.name!r} has no values to plot. Choose other features.")
    if levels := len(column.categories):
        # Rows of one category would hide each other.
        jitter = np.random.default_rng(seed).uniform(-0.3, 0.3, len(cells))
        ticked = range(0, levels, 1 + levels // _MOST_TICKS)
        ticks = {float(code): short(_text(column, code)) for code in ticked}
        # Past a few hundred, categories are thinner than a pixel, and one stands for several.
        edges = np.append(np.arange(0, levels, 1 + levels // _STEPS * 2), levels) - 0.5
        return _Scale(edges, cells + jitter, ticks)
    low, high = known.min(), known.max()
    margin = 0.06 * (high - low) or 0.06 * abs(low) or 0.5
    edges = np.linspace(low - margin, high + margin, _STEPS + 1)
    if column.name in packed.features:
        # An edge at each threshold puts the borders exactly where the tree has them.
        cuts = np.unique(
            packed.tests.threshold[packed.tests.column == packed.features.index(column.name)]
        )
        cuts = cuts[(edges[0] < cuts) & (cuts < edges[-1])]
        edges = np.union1d(edges, cuts[:: 1 + len(cuts) // _STEPS])
    moments = [] if column.kind == "numeric" else np.linspace(low, high, 5).round().tolist()
    return _Scale(edges, cells, {moment: _text(column, moment) for moment in moments})


def _typical(column: Column, cells: Floats) -> float:
    known = np.sort(cells[~np.isnan(cells)])
    if not known.size:
        return np.nan
    if column.kind == "categorical":
        return float(np.bincount(known.astype(int)).argmax())
    return float(known[len(known) // 2])


def _predicted(
    packed: Packed[object], table: Table[object], xs: Floats, ys: Floats, held: list[float]
) -> Floats:
    """Return the prediction in the middle of each cell of a grid."""
    across, up = ((edges[:-1] + edges[1:]) / 2 for edges in (xs, ys))
    # A strip at a time, so that many held columns do not fill the memory.
    strips = []
    for strip in np.array_split(up, 1 + len(up) // 50):
        x, y = (part.ravel() for part in np.meshgrid(across, strip))
        cells = np.array([x, y, *(np.full(len(x), value) for value in held)])
        grid = Table(table.schema, Arrays(cells, np.zeros(len(x)), np.ones(len(x))))
        strips.append(packed.apply(packed.verdicts, grid))
    return np.concatenate(strips).reshape(len(up), len(across))


def _text(column: Column, cell: float) -> str:
    value = decode(column, cell)
    return number(value) if isinstance(value, float) else name_of(value)


def _label(
    axis: Axis, label: str, ticks: dict[float, str], font: dict[str, Any], *, slanted: bool
) -> None:
    axis.set_label_text(label, **font)
    if ticks:
        is_crowded = slanted and sum(map(len, ticks.values())) > 35
        slant = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
        style: dict[str, Any] = {**font, **slant}
        axis.set_ticks(list(ticks), list(ticks.values()), **style)
