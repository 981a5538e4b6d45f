"""Putting numbered bands in place of each column that has many categories."""

import math
from itertools import compress
from typing import Generic, NamedTuple

import numpy as np
from attrs import evolve

from melon_fp.arrays import Flags, Floats, Ints
from melon_fp.data.schema import Column, Schema, Y
from melon_fp.data.table import Table, arrays
from melon_fp.fitting.bands import Bands, Observations, effects_on, share_foretold
from melon_fp.fitting.sample import Sample, tells_rows_apart
from melon_fp.growth.grower import grow
from melon_fp.growth.ranks import ranks_of
from melon_fp.growth.recipe import CART
from melon_fp.tree.packing import pack

# With no more categories than this, a split gains little by chance.
_FEW_CATEGORIES = 16
# A column that foretells this share of what the others leave unexplained needs no bands.
_PLAIN = 0.5


class Source(NamedTuple):
    """Where a column of the pooled table comes from."""

    place: int
    bands: Ints | None = None  # by category, or None for a column that is as it was


class Pooling(NamedTuple, Generic[Y]):
    """A sample in new columns, which are named by their positions."""

    sample: Sample[Y]  # in which no row's band depends on its own label
    sources: tuple[Source, ...]
    newcomers: float  # the share of cases that are alone in their category

    @property
    def banded(self) -> Flags:
        """Which of the columns hold bands."""
        return np.array([source.bands is not None for source in self.sources], bool)


def pooled(sample: Sample[Y], threads: int) -> Pooling[Y] | None:
    """Return the sample with bands for each column of many categories, if it has any such."""
    schema, content = sample.table.schema, arrays(sample.table)
    crowded = np.array(list(map(_is_crowded, schema.columns, content.cells)), bool)
    if not crowded.any():
        return None
    others = sample.table.select(compress(schema.names, ~crowded))
    residuals, contexts = _residuals(others, threads), _contexts(others)
    # Where the other columns tell nearly all rows apart, equal rows are copies, and one witness.
    cases = np.ones(len(others)) if tells_rows_apart(others, threads) else sample.cases
    weights = content.weights * (cases.sum() / content.weights.sum())

    found: list[tuple[Source, Floats]] = []
    newcomers = 0.0
    for place, (column, cells) in enumerate(zip(schema.columns, content.cells, strict=True)):
        if not crowded[place]:
            found.append((Source(place), cells))
            continue
        known = ~np.isnan(cells)
        codes, size = cells[known].astype(np.int64), len(column.categories)
        seen = Observations(codes, weights[known], cases[known], size)
        effects = effects_on(seen, residuals[:, known], contexts[:, known])
        # With a few rows to each class, no one class shows what all of them together do.
        if len(effects) < len(residuals) and share_foretold(seen, residuals[:, known]) > _PLAIN:
            found.append((Source(place), cells))
            continue
        if effects:
            newcomers = max(newcomers, np.mean(seen.by_category(seen.cases)[codes] == 1))
        # A column with no effect stays as one band, since its gaps may still tell.
        for bands in effects or [Bands(np.zeros(size, np.int64), np.zeros_like(codes))]:
            numbers = cells.copy()
            numbers[known] = bands.of_row
            found.append((Source(place, bands.of_category), numbers))

    sources, numbered = zip(*found, strict=True)
    if all(source.bands is None for source in sources):
        return None
    table = Table(_schema_of(schema, sources), content._replace(cells=np.array(numbered)))
    return Pooling(Sample(table, sample.cases), sources, newcomers)


def _is_crowded(column: Column, cells: Floats) -> bool:
    if column.kind != "categorical" or len(column.categories) <= _FEW_CATEGORIES:
        return False
    return len(np.bincount(cells[cells >= 0].astype(np.int64)).nonzero()[0]) > _FEW_CATEGORIES


def _residuals(others: Table[object], threads: int) -> Floats:
    """Return what a coarse tree leaves unexplained: of the target, or of each class but one of two.

    The commonest class comes first.
    """
    cells, targets, weights = arrays(others)
    recipe = CART(min_samples_leaf=math.isqrt(len(others)))
    said = pack(grow(others, recipe, threads=threads)).outputs(cells.T.copy()).T
    if not others.schema.classes:
        return np.asarray((targets - said) / (np.ptp(targets) or 1))
    totals = np.bincount(targets.astype(np.int64), weights)
    held = np.count_nonzero(totals)
    classes = (-totals).argsort(kind="stable")[: held if held > 2 else 1]
    return np.asarray((targets == classes[:, None]) - said[classes])


def _contexts(others: Table[object]) -> Floats:
    """Return columns × rows of how far a cell lies above or below the middle of its column."""
    contexts = np.empty((len(others.columns), len(others)))
    for context, ranks in zip(contexts, ranks_of(others, 1), strict=True):
        counts = np.bincount(ranks)
        context[:] = ((counts.cumsum() - counts / 2) / len(ranks) - 0.5)[ranks]
    return contexts


def _schema_of(schema: Schema[Y], sources: tuple[Source, ...]) -> Schema[Y]:
    columns = (
        evolve(schema.columns[place], name=str(i)) if bands is None else Column(str(i), "numeric")
        for i, (place, bands) in enumerate(sources)
    )
    return evolve(schema, columns=tuple(columns))
