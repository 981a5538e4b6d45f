"""The grower's view of the root: each feature's best split, with the book's scores."""

from collections.abc import Hashable, Sequence
from functools import partial

import numpy as np
from attrs import evolve, frozen
from numpy.typing import NDArray

from melon_fp.data.table import Table
from melon_fp.data.tally import Tally
from melon_fp.errors import OptionError
from melon_fp.growth.findings import Choice, Query, blank_findings
from melon_fp.growth.frontier import root
from melon_fp.growth.job import Job, prepare
from melon_fp.growth.recipe import Recipe
from melon_fp.growth.search import best_features, search
from melon_fp.growth.splitting import split
from melon_fp.growth.summary import summarize, summary_of
from melon_fp.growth.tallied import column_jobs, unit_exponent, whole_job
from melon_fp.tree.criteria import GINI
from melon_fp.tree.packing import groups_of
from melon_fp.tree.routing import GAP, Entries


@frozen
class Candidate:
    """A feature's best split. For regression, its impurity stands in for the Gini value."""

    feature: str
    threshold: float | None
    groups: tuple[tuple[Hashable, ...], ...] | None
    gain: float  # the fall in the recipe's impurity, times ρ where rows are shared
    intrinsic_value: float
    gain_ratio: float
    gini_index: float  # over the known rows, where rows are shared
    separates: bool  # False if the feature offers no split, or the table is pure
    winner: bool
    tied: bool  # scores as the winner does


def candidates(table: Table[object] | Tally, recipe: Recipe) -> tuple[Candidate, ...]:
    """Return one record per feature of a table or a tally, from the search that `grow` runs.

    >>> from melon_fp import ID3, datasets
    >>> records = candidates(datasets.watermelon("3.0-alpha"), ID3())
    >>> [(r.feature, round(r.threshold, 4), round(r.gain, 3), r.winner) for r in records]
    [('密度', 0.3815, 0.262, False), ('含糖率', 0.126, 0.349, True)]
    """
    job = whole_job(table, recipe) if isinstance(table, Tally) else prepare(table, recipe, None)
    if recipe.max_terms > 1:
        raise OptionError("Only splits on one feature can be listed. Give the recipe max_terms=1.")
    if not table.columns:
        return ()
    if isinstance(table, Tally):
        records = _with_winner(job, [candidates_of(each)[0] for each in column_jobs(table, job)])
        return tuple(map(partial(_scaled, 2 * unit_exponent(table)), records))
    return candidates_of(job)


def candidates_of(job: Job[object]) -> tuple[Candidate, ...]:
    frontier = root(job)
    _, loads = summarize(job, frontier)
    nodes = loads.cost.nonzero()[0]
    with_ratios = evolve(job, settings=job.settings._replace(by_ratio=True))
    found, lists = search(with_ratios, frontier, loads, nodes, winner_only=False)
    tied = best_features(job, frontier, loads, nodes, found).nonzero()[0].tolist()

    def candidate(position: int) -> Candidate:
        column = job.schema.columns[position]
        if not (found.gain[position] > -np.inf).any():
            unsplit = _gini_index(job, np.where(np.isnan(job.cells[position, job.rows]), GAP, 0))
            return Candidate(column.name, None, None, 0.0, 0.0, 0.0, unsplit, False, False, False)
        choice = Choice(nodes, np.array([position]), found, lists)
        tests, _, routes = split(job, frontier.entries, loads, choice)
        groups = groups_of(job.schema, tests, routes.first + 1, np.zeros(1, np.int64))
        gain, spread = found.gain.item(position, 0), found.intrinsic_value.item(position, 0)
        gain = gain * loads.unit.item(0) if gain > loads.tolerance[0] else 0.0
        return Candidate(
            feature=column.name,
            threshold=tests.threshold.item(0) if not job.levels[position] else None,
            groups=next(groups, None),
            gain=gain,
            intrinsic_value=spread,
            gain_ratio=gain / spread if spread else 0.0,
            gini_index=_gini_index(job, routes.branch),
            separates=True,
            winner=position in tied[:1],
            tied=position in tied,
        )

    return tuple(map(candidate, range(len(job.cells))))


def _with_winner(job: Job[object], records: Sequence[Candidate]) -> tuple[Candidate, ...]:
    """Choose among features that were searched apart. Their gains are in the impurity's units."""
    frontier, nodes = root(job), np.zeros(1, np.int64)
    _, loads = summarize(job, frontier)
    loads = loads._replace(tolerance=loads.tolerance * loads.unit, unit=np.ones(1))
    found = blank_findings(Query(nodes, np.ones((len(records), 1), bool), False), job.settings)
    found.gain[:, 0] = [record.gain if record.separates else -np.inf for record in records]
    found.intrinsic_value[:, 0] = [record.intrinsic_value for record in records]
    tied = best_features(job, frontier, loads, nodes, found).nonzero()[0].tolist()
    return tuple(
        evolve(record, winner=position in tied[:1], tied=position in tied)
        for position, record in enumerate(records)
    )


def _scaled(exponent: int, record: Candidate) -> Candidate:
    with np.errstate(over="ignore"):  # The variance of huge targets is infinite.
        scores = np.ldexp([record.gain, record.gain_ratio, record.gini_index], exponent)
    gain, ratio, index = scores.tolist()
    return evolve(record, gain=gain, gain_ratio=ratio, gini_index=index)


def _gini_index(job: Job[object], branch: NDArray[np.integer]) -> float:
    """Return the weighted mean of the branches' Gini values (equation 4.6)."""
    known = branch.argsort(kind="stable")[np.count_nonzero(branch == GAP) :]
    bounds = np.bincount(branch[branch != GAP] + 1, minlength=2).cumsum()
    criterion = GINI if job.schema.classes else job.settings.criterion
    by_gini = evolve(job, settings=job.settings._replace(criterion=criterion))
    summary = summary_of(by_gini, Entries(job.rows[known], job.fractions[known], bounds))
    return float(np.average(summary.impurity, weights=summary.weight)) if len(known) else 0.0
