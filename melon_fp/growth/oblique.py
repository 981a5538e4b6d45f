"""Multivariate splits (section 4.5): sums of columns, searched and split as further columns.

A sum differs from node to node, so the tables made here have a row for each entry of the frontier.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from attrs import evolve

from melon_fp.arrays import Floats, Indices, Ints, read_only
from melon_fp.data.schema import Column
from melon_fp.growth.directions import Direction, directions
from melon_fp.growth.findings import Choice, Findings
from melon_fp.growth.frontier import Frontier
from melon_fp.growth.job import Job
from melon_fp.growth.ranks import MISSING
from melon_fp.growth.sampling import feature_orders
from melon_fp.growth.search import search
from melon_fp.growth.summary import Loads, Summary
from melon_fp.tree.linear import Linear, Term, term_value, value_of
from melon_fp.tree.routing import Entries

# Each term after the first costs this share of the gain, and the impurity of so many cases.
_PRICE_SHARE, _PRICE_CASES = 0.03, 1.0
# Only a column's heaviest categories at a node become indicators.
_MOST_INDICATORS = 32
_DIGITS = range(3, 18)
# Standardised sums this close differ only by rounding, which depends on the columns' units.
_SAME = 1e-9


class _Sum(NamedTuple):
    """A direction at a node, with the terms that it is over."""

    terms: list[Term]
    direction: Direction


class Widened(NamedTuple):
    """A choice of features, and the table in which each is a column."""

    job: Job[object]
    entries: Entries
    choice: Choice
    combinations: Mapping[int, Linear]  # by node: what the column after the schema's is there


@np.errstate(all="ignore")
def with_combinations(
    job: Job[object], frontier: Frontier, summary: Summary, loads: Loads, single: Choice
) -> Widened:
    """Return the choice with a sum of columns wherever one pays for its terms."""
    entries, (nodes, columns, found, groups) = frontier.entries, single
    spans = [slice(*entries.bounds[node : node + 2]) for node in nodes]
    cases, tolerance = summary.weight[nodes] / job.settings.case, loads.tolerance[nodes]
    bar = np.maximum(found.gain[columns, np.arange(len(nodes))], 0) + tolerance

    def worth(i: int, gain: float, terms: int) -> float:
        price = _PRICE_SHARE * gain + _PRICE_CASES * loads.cost[nodes[i]] / cases[i]
        return float(gain - (terms - 1) * price)

    tried: dict[int, list[_Sum]] = {
        i: _sums_at(job, frontier, loads, node, spans[i], cases[i])
        for i, node in enumerate(nodes.tolist())
        if worth(i, loads.cost[node], 2) > bar[i]
    }
    if not any(tried.values()):
        return Widened(job, entries, single, {})
    ranks = np.full((max(map(len, tried.values())), len(entries.rows)), MISSING, np.uint32)
    for i, options in tried.items():
        for k, option in enumerate(options):
            ranks[k, spans[i]] = _ranks(option.direction.projection, _SAME)
    own = entries._replace(rows=np.arange(len(entries.rows), dtype=np.uint32))
    trial = _job_on(job, np.empty((len(ranks), 0)), ranks, np.zeros(len(ranks), np.int64))
    cuts, _ = search(
        trial, frontier._replace(entries=own, seeds=None), loads, nodes, winner_only=False
    )

    cells = np.vstack([job.cells.take(entries.rows, axis=1), np.zeros(len(own.rows))])
    all_ranks = np.vstack([job.ranks.take(entries.rows, axis=1), ranks[0]])
    found = Findings._make(np.vstack([part, part[0]]) for part in found)
    columns, combinations = columns.copy(), {}
    for i, options in tried.items():
        span = spans[i]
        for k, option in enumerate(options):
            if not (value := worth(i, cuts.gain[k, i], len(option.terms))) > bar[i]:
                continue
            if rounded := _rounded(job, option, cells[:-1, span], ranks[k, span], cuts.cut[k, i]):
                combinations[nodes.item(i)], cells[-1, span], highest_left = rounded
                all_ranks[-1, span] = _ranks(cells[-1, span], 0.0)
                found.cut[-1, i] = all_ranks[-1, span][cells[-1, span] == highest_left][0]
                found.gain[-1, i], found.gap_branch[-1, i] = cuts.gain[k, i], cuts.gap_branch[k, i]
                columns[i], bar[i] = len(job.cells), value + tolerance[i]
    wider = _job_on(job, cells, all_ranks, np.append(job.levels, 0))
    choice = Choice(nodes, columns, found, groups)
    return Widened(evolve(wider, coded=np.append(job.coded, False)), own, choice, combinations)


def _sums_at(
    job: Job[object], frontier: Frontier, loads: Loads, node: int, span: slice, cases: float
) -> list[_Sum]:
    cells, mass = job.cells.take(frontier.entries.rows[span], axis=1), loads.mass[span]
    terms = [
        term
        for column in _columns_at(job, frontier, node)
        for term in _terms_of(job, job.schema.columns[column], cells[column], mass)
    ]
    if len(terms) < 2:
        return []
    by_name = dict(zip(job.schema.names, cells, strict=True))
    values = np.array([term_value(term, job.schema, by_name) for term in terms])
    labels = loads.slot[span] if job.schema.classes else loads.amount[span] / mass
    found = directions(values, mass / mass.sum(), labels, cases, job.recipe.max_terms)
    return [_Sum([terms[i] for i in direction.columns], direction) for direction in found]


def _columns_at(job: Job[object], frontier: Frontier, node: int) -> list[int]:
    """Return the columns that a node may combine: under `max_features`, those that it drew."""
    allowed = {*job.ordered.tolist(), *job.categorical.tolist()}
    allowed -= set(job.settings.directions.nonzero()[0].tolist())  # A sum could turn them round.
    if frontier.seeds is not None:
        order = feature_orders(frontier.seeds[node : node + 1], len(job.cells))[0]
        allowed &= set(order[: job.features_per_node].tolist())
    return sorted(allowed) if len(allowed) > 1 else []


def _terms_of(job: Job[object], column: Column, cells: Floats, mass: Floats) -> list[Term]:
    if column.kind == "numeric":
        return [column.name]
    if column.kind != "categorical" or not job.recipe.indicators:
        return []
    known = ~np.isnan(cells)
    weights = np.bincount(cells[known].astype(int), mass[known]).round(9)
    heaviest = np.sort(np.argsort(-weights, kind="stable")[:_MOST_INDICATORS])
    return [(column.name, column.categories[code]) for code in heaviest if weights[code]]


def _ranks(values: Floats, slack: float) -> Indices:
    """Number values from 1 up. One within `slack` of the one before it gets the same rank."""
    order, ranks = values.argsort(), np.empty(len(values), np.uint32)
    ranks[order] = np.append(1, np.diff(values[order]) > slack).cumsum()
    ranks[np.isnan(values)] = MISSING
    return ranks


def _job_on(job: Job[object], cells: Floats, ranks: Indices, levels: Ints) -> Job[object]:
    cells, ranks = read_only(cells), read_only(ranks)
    ordered, categorical = np.flatnonzero(levels == 0), np.flatnonzero(levels)
    free = job.settings._replace(directions=np.zeros(len(ranks), np.int64))
    return evolve(
        job,
        settings=free,
        cells=cells,
        ranks=ranks,
        levels=levels,
        ordered=ordered,
        categorical=categorical,
    )


def _rounded(
    job: Job[object], option: _Sum, cells: Floats, ranks: Indices, cut: int
) -> tuple[Linear, Floats, float] | None:
    """Return the sum with the fewest digits that parts the entries as `cut` does, if any can.

    With it come its values, and the highest on the left. Since rounding moves no entry, the
    columns' units cannot change the tree's shape.
    """
    known, right = ranks != MISSING, ranks > cut
    by_name = dict(zip(job.schema.names, cells, strict=True))
    exact = option.direction.coefficients / option.direction.coefficients[0]
    for digits in _DIGITS if right.any() else ():
        factors = [float(f"{factor:.{digits}g}") for factor in exact]
        if not (np.isfinite(factors).all() and all(factors)):
            break
        linear = Linear(dict(zip(option.terms, factors, strict=True)))
        values = value_of(linear, job.schema, by_name)
        highest_left = values[known & ~right].max()
        if np.isfinite(values[known]).all() and highest_left < values[right].min():
            return linear, values, highest_left
    return None
