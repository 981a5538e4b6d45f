"""Which columns can win at a small node of a regression tree, worked out for all of them at once.

A full tree is mostly such nodes, and to search one column there costs as much as this.
"""

import numpy as np

from melon_fp.arrays import Floats, Indices, Ints
from melon_fp.growth.findings import Query
from melon_fp.growth.gain import CLASSES, MASS
from melon_fp.growth.job import Job
from melon_fp.growth.ranks import MISSING
from melon_fp.growth.summary import Loads
from melon_fp.tiers import InPlaceKernel
from melon_fp.tree.criteria import SQUARED_ERROR, bound
from melon_fp.tree.routing import Entries

_MOST_ENTRIES = 24
_FEWEST_NODES, _FEWEST_COLUMNS = 64, 4
_LANES = 8  # Whole vectors of columns are the quickest.


def shorten(job: Job[object], entries: Entries, loads: Loads, query: Query) -> None:
    """Strike from a query the ordered columns that another is sure to beat."""
    settings, width = job.settings, len(job.ordered)
    if len(query.nodes) < _FEWEST_NODES or width < _FEWEST_COLUMNS:
        return
    has_limits = settings.min_leaf or settings.min_cases or job.recipe.monotone
    if settings.criterion == SQUARED_ERROR and not has_limits:  # Then the bound is the gain.
        lanes = -(-width // _LANES) * _LANES
        values, masses, amounts = np.zeros((3, _MOST_ENTRIES, lanes))
        room = values, masses, amounts, np.empty(lanes)
        _strike[len(query.nodes) * width](job.ranks, job.ordered, entries, loads, query, *room)


@InPlaceKernel
def _strike(
    ranks: Indices,
    columns: Ints,
    entries: Entries,
    loads: Loads,
    query: Query,
    values: Floats,  # entries × columns, as are the next two
    masses: Floats,  # of the entries with this value or a lower one
    amounts: Floats,
    gains: Floats,  # by column
) -> None:
    lanes = values.shape[1]
    for i in range(len(query.nodes)):
        node = query.nodes[i]
        span = slice(entries.bounds[node], entries.bounds[node + 1])
        rows, mass, amount = entries.rows[span], loads.mass[span], loads.amount[span]
        if not 2 < len(rows) <= _MOST_ENTRIES:
            continue
        for at in range(len(rows)):
            row = rows[at]
            for c in range(len(columns)):
                values[at, c] = ranks[np.uint64(columns[c]), row]
        for at in range(len(rows)):
            for c in range(lanes):
                masses[at, c] = amounts[at, c] = gains[c] = 0.0
        for one in range(0, len(rows), 2):  # Two entries a pass halve the writes.
            two, is_pair = min(one + 1, len(rows) - 1), one + 1 < len(rows)
            mass_one, amount_one = mass[one], amount[one]
            mass_two, amount_two = mass[two] * is_pair, amount[two] * is_pair
            for at in range(len(rows)):
                for c in range(lanes):
                    has_one = values[np.uint64(one), c] <= values[at, c]
                    has_two = values[np.uint64(two), c] <= values[at, c]
                    masses[at, c] += (mass_one if has_one else 0.0) + (mass_two if has_two else 0.0)
                    amounts[at, c] += (amount_one if has_one else 0.0) + (
                        amount_two if has_two else 0.0
                    )
        total, tolerance = loads.totals[node, MASS], loads.tolerance[node]
        mean = loads.totals[node, CLASSES] / total
        for at in range(len(rows)):
            for c in range(lanes):
                gain = bound(SQUARED_ERROR, amounts[at, c], masses[at, c], total, mean)
                gain = np.inf if values[at, c] == MISSING else gain  # Only the search can tell.
                gains[c] = max(gains[c], gain)
        best = 0.0
        for c in range(len(columns)):
            best = max(best, gains[c] if gains[c] < np.inf else 0.0)
        bar = best - 2 * tolerance
        for c in range(len(columns) if bar > tolerance else 0):
            query.wanted[columns[c], i] = gains[c] >= bar
            if best - tolerance / 4 <= gains[c] < np.inf:
                bar = np.inf  # Of equals, the earliest wins.
