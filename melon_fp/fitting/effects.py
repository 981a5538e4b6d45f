"""Columns of many categories, as the effect that each category has on the target.

Split into two groups, hundreds of postcodes can fit any labels. Their shrunken effects can only be
cut in order, and the teacher learns what those are worth from rows that had no part in them.
"""

from __future__ import annotations  # Naming `np.random` would import it.

from collections.abc import Mapping
from typing import Generic, NamedTuple

import numpy as np
from attrs import evolve

from melon_fp.arrays import Flags, Floats, Ints, bounds_of
from melon_fp.data.schema import Column, Schema, Y
from melon_fp.data.table import Table, arrays
from melon_fp.fitting.sample import Sample, by_name
from melon_fp.fitting.teacher import forest_of, misses
from melon_fp.growth.recipe import Recipe
from melon_fp.tree.packed import Packed, with_nodes
from melon_fp.tree.routing import NO_BRANCH

# A column with more categories than this is crowded, and has an effect for a few classes at most.
_FEW_LEVELS, _MOST_EFFECTS = 12, 3
_FOLDS, _MOST_TRIALS = 5, 4
# Many held-out rows tell the trials apart with few trees.
_FEWEST_TREES, _MOST_TREES, _TRIAL_ROWS = 4, 15, 750_000


class Encoding(NamedTuple, Generic[Y]):
    """A sample in which some columns stand for the categories of the table's."""

    honest: Sample[Y]  # no row's effect has seen its own target
    full: Sample[Y]  # each row has the effect of its category
    sources: Ints  # by column: the table's column
    effects: Mapping[int, Floats]  # by column, if it holds effects: that of each category
    crowded: Flags  # by column: whether its source has many categories


def encoding_of(sample: Sample[Y], recipe: Recipe, seed: int) -> Encoding[Y]:
    """Return effects for the most crowded columns, as many as help a forest on held-out rows."""
    schema, cells = sample.table.schema, arrays(sample.table).cells
    levels = np.array(
        [
            len(np.unique(codes[codes >= 0])) if column.kind == "categorical" else 0
            for column, codes in zip(schema.columns, cells, strict=True)
        ],
        np.int64,
    )
    crowded = (-levels).argsort(kind="stable")[: np.count_nonzero(levels > _FEW_LEVELS)].tolist()
    folds = np.random.default_rng(seed).permutation(len(sample.table)) % _FOLDS
    found = {place: _effects(sample, place, folds) for place in crowded}
    sizes = np.unique(np.linspace(0, len(crowded), _MOST_TRIALS).round()).astype(int)[::-1]
    options = [
        _encoded(sample, {at: found[at] for at in crowded[:size]}, folds, levels > _FEW_LEVELS)
        for size in sizes
    ]

    def loss(option: Encoding[Y]) -> float:
        trial = evolve(recipe, criterion="entropy", max_features=0.5)
        trees = min(max(_TRIAL_ROWS // len(sample.table), _FEWEST_TREES), _MOST_TREES)
        forest = forest_of(option.honest, trial, trees, np.random.default_rng(seed))
        return float((misses(sample, forest.held_out, forest.asked) ** 2).sum())

    return min(options, key=loss) if crowded else options[0]


def _effects(sample: Sample[Y], place: int, folds: Ints) -> list[Floats]:
    """Return effects by category, for the target or common classes: without each fold, then all."""
    cells, targets, weights = arrays(sample.table)
    known, schema = cells[place] == cells[place], sample.table.schema
    codes, size = cells[place, known].astype(np.int64), len(schema.columns[place].categories)
    series = [targets]
    if schema.classes:
        commonest = (-np.bincount(targets.astype(np.int64), weights)).argsort(kind="stable")
        series = [
            1.0 * (targets == label)
            for label in commonest[: max(len(commonest) - 1, 1)][:_MOST_EFFECTS]
        ]
    weights, slots, found = weights[known], folds[known] * size + codes, []

    def sums(values: Floats) -> Floats:
        by_fold = np.bincount(slots, values, _FOLDS * size).reshape(_FOLDS, size)
        return np.vstack([by_fold.sum(axis=0) - by_fold, by_fold.sum(axis=0)])

    mass = sums(weights)
    for values in series:
        residuals = values[known] - np.average(values[known], weights=weights)
        totals = sums(weights * residuals)
        # By the method of moments: how much rows of one category covary, if that is beyond chance.
        squares, held = (
            np.bincount(codes, (weights * residuals) ** 2, size),
            np.maximum(mass[-1], 1e-300),
        )
        agreement = (totals[-1] ** 2 - squares) / held
        pairs = ((mass[-1] ** 2 - np.bincount(codes, weights**2, size)) / held).sum()
        variance = np.average(residuals**2, weights=weights)
        chance = np.sqrt(2 * np.count_nonzero(mass[-1])) * variance
        between = agreement.sum() / pairs if agreement.sum() > 2 * chance else 0.0
        found.append(
            totals * between / np.maximum(mass * between + max(variance - between, 0), 1e-300)
        )
    return found


def _encoded(
    sample: Sample[Y], found: Mapping[int, list[Floats]], folds: Ints, crowded: Flags
) -> Encoding[Y]:
    schema, content = sample.table.schema, arrays(sample.table)
    columns, honest, full, sources, effects = [], [], [], [], {}
    for place, (column, cells) in enumerate(zip(schema.columns, content.cells, strict=True)):
        for turn, table in enumerate(found.get(place, [None])):
            sources.append(place)
            if table is None:
                columns.append(column)
                honest.append(cells)
                full.append(cells)
                continue
            codes, effects[len(columns)] = np.nan_to_num(cells).astype(np.int64), table[-1]
            columns.append(Column(column.name + "\0" * turn, "numeric"))
            honest.append(table[folds, codes] + 0 * cells)  # A gap stays a gap.
            full.append(table[-1, codes] + 0 * cells)
    schema = evolve(schema, columns=tuple(columns))
    both = (
        sample._replace(table=Table(schema, content._replace(cells=np.array(cells))))
        for cells in (honest, full)
    )
    return Encoding(next(both), next(both), np.array(sources), effects, crowded[sources])


def on_own_columns(
    tree: Packed[Y], encoding: Encoding[Y], schema: Schema[Y]
) -> tuple[Packed[Y], Ints]:
    """Return a tree on the table's own columns and categories, and each node's old number."""
    tests, order = tree.tests, np.arange(len(tree.first))
    reachable: dict[int, Mapping[int, Flags]] = {0: {}}
    codes, branches, sizes = [np.empty(0, np.int64)], [np.empty(0, np.int64)], np.zeros_like(order)
    for node in tests.width.nonzero()[0].tolist():
        place, first, above = (
            encoding.sources[tests.column[node]],
            tree.first[node],
            reachable[node],
        )
        reachable[first] = reachable[first + 1] = above
        if (column := schema.columns[place]).kind != "categorical":
            continue
        if (effects := encoding.effects.get(tests.column[node])) is not None:
            is_right = effects > tests.threshold[node]
        else:
            listed, is_right = (
                slice(tests.start[node], tests.stop[node]),
                np.full(len(column.categories), tests.otherwise[node] == 1),
            )
            is_right[tests.codes[listed]] = tests.branches[listed]
        is_right[by_name(column.categories)] = is_right.copy()
        here = above.get(place, np.ones(len(is_right), bool))
        reachable[first], reachable[first + 1] = (
            {**above, place: here & ~is_right},
            {**above, place: here & is_right},
        )
        if swapped := is_right[here][0]:  # As in any grown tree, the earliest category goes left.
            order[first : first + 2] = first + 1, first
        codes.append(here.nonzero()[0])
        branches.append(1 * (is_right[here] != swapped))
        sizes[node] = len(codes[-1])
    bounds = bounds_of(sizes)
    own = tests._replace(
        column=np.where(tests.width, encoding.sources[tests.column], -1),
        threshold=np.where(sizes, np.nan, tests.threshold),
        coded=tests.coded | (sizes > 0),
        start=bounds[:-1],
        stop=bounds[1:],
        otherwise=np.full(len(order), NO_BRANCH),
        codes=np.concatenate(codes),
        branches=np.concatenate(branches),
    )
    return with_nodes(
        evolve(tree, schema=schema, tests=own), order, tests.width[order] > 0, tree.first[order]
    ), order
