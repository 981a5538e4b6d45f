"""What C4.5 Release 8 adds to the search (Quinlan, 1993 and 1996). Its sizes are in cases."""

import math

import numpy as np

from melon_fp.arrays import Flags, Floats, Indices, Ints
from melon_fp.data.schema import Y
from melon_fp.growth.findings import Findings, Query
from melon_fp.growth.frontier import Frontier, total_weights
from melon_fp.growth.gain import MASS
from melon_fp.growth.job import ROW_TOLERANCE, Job, Settings
from melon_fp.growth.ranks import MISSING
from melon_fp.growth.summary import Loads
from melon_fp.tiers import Kernel, helper
from melon_fp.tree.packed import Packed, keep_splits
from melon_fp.tree.routing import Entries

# Each side of a threshold needs this part of the known cases per class, up to so many cases.
_SIDE_SHARE, _SIDE_CAP = 0.1, 25.0
# A column with this many categories per case has a gain too flattering to count in the mean.
_MANY_CATEGORIES = 0.3
_BITS_BELOW_MEAN, _CASES_SAVED = 1e-3, 1e-3


def collapse(packed: Packed[Y], case: float) -> Packed[Y]:
    """Cut each subtree that makes no fewer training errors than a leaf. Regression has none."""
    if not packed.schema.classes:
        return packed
    (target, weight, _, distribution, _), splits = packed.statistics, packed.tests.width > 0
    errors = weight / case * (1 - distribution.sums(target))
    useless = splits & (packed.within(errors * ~splits) >= errors - _CASES_SAVED)
    return keep_splits(packed, splits & ~useless & (packed.above(useless) == 0))


@helper
def least_branch(settings: Settings, scale: float) -> float:
    """Return the mass that two branches of a split on categories must reach."""
    return float(settings.min_cases * settings.case * scale * (1 - ROW_TOLERANCE))


@helper
def least_side(settings: Settings, scale: float, known: float) -> float:
    """Return the mass that both sides of a threshold must reach, given the known mass."""
    if not settings.min_cases:
        return 0.0
    least = least_branch(settings, scale)
    wanted = _SIDE_SHARE * known / settings.classes
    capped = min(wanted, _SIDE_CAP * settings.case * scale)
    return float(max(least, capped * (1 - ROW_TOLERANCE)))


def contenders(
    job: Job[object], frontier: Frontier, loads: Loads, nodes: Ints, gain: Floats
) -> Flags:
    """Return columns × nodes, true where a feature gains something, and about the mean or more."""
    cases = total_weights(frontier)[nodes] / job.settings.case
    many = job.levels[:, None] >= _MANY_CATEGORIES * cases - ROW_TOLERANCE
    counted = (gain > -np.inf) & (~many | many.all(axis=0))
    mean = gain.sum(axis=0, where=counted) / np.maximum(counted.sum(axis=0), 1)
    reaches_mean = gain >= mean - _BITS_BELOW_MEAN / loads.unit[nodes]
    return np.asarray(reaches_mean & (gain > loads.tolerance[nodes]) & counted.any(axis=0))


@Kernel
def charge_for_cuts(
    ranks: Indices,
    entries: Entries,
    loads: Loads,
    settings: Settings,
    query: Query,
    found: Findings,
    columns: Ints,
) -> None:
    """Take log2(allowed cuts) / cases from each threshold's gain, and drop those left with none."""
    mass_at = np.zeros(settings.top_rank + 1)  # By rank, and all zero between uses.
    distinct = np.empty(len(mass_at), np.uint32)
    for column in columns:
        for i in range(len(query.nodes)):
            if not (query.wanted[column, i] and found.gain[column, i] > -np.inf):
                continue
            node, count = query.nodes[i], 0
            for entry in range(entries.bounds[node], entries.bounds[node + 1]):
                distinct[count] = rank = ranks[column, entries.rows[entry]]
                count += int((mass_at[rank] == 0) & (rank != MISSING))
                mass_at[rank] += loads.mass[entry]
            known = loads.totals[node, MASS] - mass_at[MISSING]
            least, cuts = least_side(settings, loads.scale[node], known), count - 1
            for sign in (1, -1):
                cuts -= _too_light(distinct[:count], mass_at, sign, least)
            mass_at[MISSING] = 0.0
            for level in range(count):
                mass_at[distinct[level]] = 0.0
            # In the search's units, which are nats times mass.
            gain = (
                found.gain[column, i] - math.log(max(cuts, 1)) * settings.case * loads.scale[node]
            )
            found.gain[column, i] = gain if gain > loads.tolerance[node] else -np.inf


@helper
def _too_light(ranks: Indices, mass_at: Floats, sign: int, least: float) -> int:
    """Return how many of the lowest ranks, or for sign -1 the highest, stay under `least` together.

    This is quickselect. Those before `low` are known to fit, and those from `high` on not to.
    """
    low, high = 0, len(ranks)
    while low < high and least > 0:
        pivot, edge, mass = sign * int(ranks[(low + high) // 2]), low, 0.0
        ranks[(low + high) // 2], ranks[high - 1] = ranks[high - 1], ranks[(low + high) // 2]
        for i in range(low, high):
            rank = ranks[i]
            inside = sign * int(rank) <= pivot
            ranks[i], ranks[edge] = ranks[edge], rank
            edge, mass = edge + int(inside), mass + inside * mass_at[rank]
        if mass < least:
            low, least = edge, least - mass
        else:
            high = edge - 1
    return low
