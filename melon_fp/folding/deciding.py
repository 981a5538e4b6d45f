"""Split large nodes exactly, from their bins alone.

The one search is run on stand-ins: a row for each bin and class. Every bin that could hold a better
cut than it finds, or touch the best one, is opened, until all such bins are single values. The
search has then seen every cut that matters, with the true values on both sides.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from attrs import evolve

from melon_fp.arrays import Flags, Floats, Ints, read_only
from melon_fp.folding.bins import Bins, Grid, opened, runs_of, tallied
from melon_fp.folding.part import Ask
from melon_fp.folding.sums import Sums, Units, frontier_of
from melon_fp.growth.buckets import Workspace, blank_workspace, mark_promising
from melon_fp.growth.findings import Choice, Findings, Groups
from melon_fp.growth.frontier import Frontier
from melon_fp.growth.gain import CLASSES, COUNT, MASS, Least, Scoring, least_amount
from melon_fp.growth.job import Job, Settings
from melon_fp.growth.ranks import MISSING
from melon_fp.growth.search import best_features, search
from melon_fp.growth.splitting import split
from melon_fp.growth.step import decreasing_enough
from melon_fp.growth.summary import Loads, Summary
from melon_fp.growth.thresholds import begin_cuts
from melon_fp.tiers import InPlaceKernel
from melon_fp.tree.routing import GAP, Tests


class Decided(NamedTuple):
    """Some of a frontier's nodes, and their tests."""

    nodes: Ints
    tests: Tests
    between: Floats
    gap_branch: Ints


class _Searched(NamedTuple):
    """One column's stand-ins, and what the search found among them."""

    job: Job[object]
    frontier: Frontier
    loads: Loads
    found: Findings
    groups: Groups


def decided(
    ask: Ask,
    job: Job[object],
    grids: Sequence[Grid],
    sums: Sums,
    summary: Summary,
    loads: Loads,
    units: Units,
    room: int,
    nodes: Ints,
) -> list[Decided]:
    """Return the splits of `nodes`, column by column."""
    height = CLASSES + loads.slots[nodes].max()
    bins = tallied(ask, grids, units, nodes, sums.entries, height)
    while True:
        searched = [_searched(job, loads, nodes, bins, column) for column in range(len(grids))]
        found = Findings._make(map(np.vstack, zip(*[each.found for each in searched], strict=True)))
        if not (marked := _promising(job, loads, nodes, bins, found.gain)).any():
            break
        bins = opened(ask, bins, marked, units, sums.entries / np.maximum(sums.size, 1))
    frontier, groups = searched[0].frontier, searched[0].groups
    best = best_features(job, frontier, loads, nodes, found)
    choice = Choice(nodes, np.where(best.any(axis=0), best.argmax(axis=0), -1), found, groups)
    columns = decreasing_enough(job, frontier, summary, loads, choice)[0].columns
    return [
        _split_on(column, searched[column], nodes, columns == column, room)
        for column in np.unique(columns[columns >= 0]).tolist()
    ]


def _searched(job: Job[object], loads: Loads, nodes: Ints, bins: Bins, column: int) -> _Searched:
    own = slice(*bins.column.searchsorted([column, column + 1]))
    node, low, tally = bins.node[own], bins.low[own], bins.tally[own]
    amounts, levels = tally[:, CLASSES:], job.levels[column : column + 1]
    bin, slot = (amounts > 0 if job.schema.classes else np.ones_like(amounts)).nonzero()
    amount, values = amounts[bin, slot], low[bin]
    ranks = np.where(np.isnan(values), MISSING, 1 + (values if levels[0] else bin))
    alone = evolve(
        job,
        schema=evolve(job.schema, columns=job.schema.columns[column : column + 1]),
        settings=job.settings._replace(directions=job.settings.directions[:1]),
        cells=read_only(values[None]),
        ranks=read_only(ranks.astype(np.uint32)[None]),
        coded=job.coded[column : column + 1],
        levels=levels,
        ordered=np.flatnonzero(levels == 0),
        categorical=np.flatnonzero(levels),
        features_per_node=1,
        threads=1,
    )
    fractions = np.zeros(len(bin))  # No cut runs through a bin, so its first row has all its count.
    fractions[runs_of(bin)[:-1]] = tally[:, COUNT]
    frontier = frontier_of(alone, node[bin], fractions, len(loads.cost))
    mass = amount if job.schema.classes else tally[bin, MASS]
    loads = loads._replace(mass=mass, amount=amount, slot=slot.astype(np.uint32))
    return _Searched(
        alone, frontier, loads, *search(alone, frontier, loads, nodes, winner_only=False)
    )


def _promising(job: Job[object], loads: Loads, nodes: Ints, bins: Bins, gain: Floats) -> Flags:
    """Mark the bins of several values that could hold or touch a cut as good as the best."""
    bars = np.empty((len(gain), len(loads.cost)))
    # A ratio needs the best cut of every column, and a plain gain only the best of all.
    bars[:, nodes] = (gain if job.settings.by_ratio else gain.max(axis=0)) - 2 * loads.tolerance[
        nodes
    ]
    runs, marked = runs_of(bins.column, bins.node), np.zeros(len(bins.node), bool)
    work = blank_workspace(1, bins.tally.shape[1], np.diff(runs).max(initial=0))
    _mark[len(marked)](job.settings, loads, bins, runs, bars, work, marked)
    return marked & (bins.low < bins.high)


@InPlaceKernel
def _mark(
    settings: Settings,
    loads: Loads,
    bins: Bins,
    runs: Ints,
    bars: Floats,
    work: Workspace,
    marked: Flags,
) -> None:
    for run in range(len(runs) - 1):
        start, stop, node = runs[run], runs[run + 1], bins.node[runs[run]]
        totals, height = loads.totals[node], CLASSES + loads.slots[node]
        has_gaps = bins.low[start] != bins.low[start]
        for k in range(height):
            work.gaps[k] = bins.tally[start, k] * has_gaps
        start, learning = start + has_gaps, settings.learn and has_gaps
        shared = 0.0 if learning else work.gaps[COUNT]
        amount = least_amount(settings.criterion, totals)
        least = Least(settings.min_leaf, shared, 0.0, amount)
        scoring = Scoring(settings.criterion, height, 0.0, least, height, 1.0, 0, 0)
        for gap_branch in range(0 if learning else 1, 2):
            begin_cuts(work, totals, height, learning, gap_branch)
            for k in range(height):
                work.sums[k, 0] = work.bases[0, k]
                for b in range(stop - start):
                    work.sums[k, b + 1] = work.sums[k, b] + bins.tally[start + b, k]
            if mark_promising(work, scoring, stop - start, bars[bins.column[stop - 1], node]):
                for b in range(stop - start):
                    marked[start + b] |= work.fill[b] == 0


def _split_on(column: int, searched: _Searched, nodes: Ints, chosen: Flags, room: int) -> Decided:
    job, frontier, loads, found, groups = searched
    choice = Choice(nodes, chosen.astype(np.int64) - 1, found, groups)
    tests, between, _ = split(job, frontier.entries, loads, choice, room)
    nodes = nodes[chosen]
    tests = tests._replace(column=tests.column + column).at(nodes, chosen[chosen])
    return Decided(nodes, tests, between[nodes], found.gap_branch[0, chosen])


def in_order(splits: Iterable[Decided], count: int) -> Decided:
    """Return the decision on each of `count` nodes: its last among `splits`, or a leaf."""
    leaves = Decided(
        np.arange(count), Tests.of_leaves(count), np.zeros((count, 2)), np.full(count, GAP)
    )
    nodes, tests, between, gap_branch = zip(leaves, *splits, strict=True)
    order, listed = np.arange(count), np.concatenate(nodes)
    np.maximum.at(order, listed, np.arange(len(listed)))
    tests_in_order = Tests.stack(tests).at(order, order >= count)
    return Decided(
        leaves.nodes,
        tests_in_order,
        np.concatenate(between)[order],
        np.concatenate(gap_branch)[order],
    )
