"""What the rows at each node of the frontier add up to, to the last bit as `summarize` has it."""

from functools import partial
from typing import NamedTuple

import numpy as np
from attrs import evolve

from melon_fp.arrays import Floats, Ints, read_only
from melon_fp.folding.part import Ask, Reach
from melon_fp.growth.buckets import Addends
from melon_fp.growth.by_key import add_exactly, exact_sums
from melon_fp.growth.frontier import Frontier, root
from melon_fp.growth.gain import CLASSES, COUNT
from melon_fp.growth.job import Job, with_class_weights
from melon_fp.growth.summary import (
    LEAST_MASS,
    Loads,
    Summary,
    scale_to_one,
    summarize,
    tolerance_of,
)
from melon_fp.tree.criteria import Criterion, divergences, rescaled
from melon_fp.tree.routing import Entries


class Sums(NamedTuple):
    """Figures by node. `exact` holds sums, and then the errors of their rounding."""

    entries: Ints
    size: Floats
    low: Floats  # of the targets, for regression
    high: Floats
    exact: Floats  # 2 × nodes × (the weight with class weights; then by class, or the moment)

    @property
    def rounded(self) -> Floats:
        """The exact sums, as the nearest floats."""
        return np.asarray(self.exact.sum(axis=0))


class Units(NamedTuple):
    """How the entries at each node become the masses and amounts of `Loads`."""

    class_weights: Floats
    scale: Floats
    slot_of: Ints  # nodes × classes
    shrink: Floats  # for regression, as are the rest
    origin: Floats
    extent: Floats


def node_sums(ask: Ask, job: Job[object]) -> Sums:
    """Add up each node over all the parts."""
    return ask(partial(_sums_of, job.class_weights, _moment_units(job)), _added, "summing")


def _moment_units(job: Job[object]) -> tuple[float, float]:
    """Return the powers of two that keep a sum of weights times targets from overflowing."""
    return scale_to_one(job.total_weight), scale_to_one(np.abs(job.targets).max())


def _sums_of(class_weights: Floats, units: tuple[float, float], reach: Reach) -> Sums:
    _, _, fractions, nodes, bounds, targets, weights = reach
    entries, count, classes = np.diff(bounds), len(bounds) - 1, len(class_weights)
    low, high = np.full(count, np.inf), np.full(count, -np.inf)
    if classes:
        rest = exact_sums(nodes * classes + targets.astype(np.int64), weights, count * classes)
    else:
        held = entries.nonzero()[0]
        low[held] = np.minimum.reduceat(targets, bounds[held])
        high[held] = np.maximum.reduceat(targets, bounds[held])
        rest = exact_sums(nodes, (weights * units[0]) * (targets * units[1]), count)
    mass = exact_sums(nodes, with_class_weights(weights, targets, class_weights), count)
    exact = np.dstack([mass, rest.reshape(2, count, -1)])
    return Sums(entries, np.bincount(nodes, fractions, count).astype(float), low, high, exact)


def _added(one: Sums, other: Sums) -> Sums:
    low, high = np.minimum(one.low, other.low), np.maximum(one.high, other.high)
    exact = _added_exactly(one.exact, other.exact)
    return Sums(one.entries + other.entries, one.size + other.size, low, high, exact)


def _added_exactly(one: Floats, other: Floats) -> Floats:
    return np.array(add_exactly((one[0], one[1] + other[1]), other[0]))


def summed_up(ask: Ask, job: Job[object], sums: Sums) -> tuple[Summary, Loads, Units]:
    """Return what `summarize` would say of the frontier's own entries.

    It is given stand-ins: a row for each class, or two with the least and the greatest target.
    """
    if job.schema.classes:
        nodes, labels = (counts := sums.rounded[:, 1:]).nonzero()
        targets, weights = labels.astype(np.float64), counts[nodes, labels]
    else:
        nodes = sums.entries.nonzero()[0].repeat(2)
        targets = np.column_stack([sums.low, sums.high])[nodes[::2]].ravel()
        weights = sums.rounded[nodes, 0] / 2
    stand_ins = evolve(job, targets=read_only(targets), weights=read_only(weights))
    frontier = frontier_of(stand_ins, nodes, np.ones(len(nodes)), len(sums.size))
    summary, loads = summarize(stand_ins, frontier)
    summary.size[:] = loads.totals[:, COUNT] = sums.size
    slot_of = (summary.counts > 0).cumsum(axis=1) - 1
    units = Units(job.class_weights, loads.scale, slot_of, *np.ones((3, len(sums.size))))
    if not job.schema.classes:
        units = _spread(ask, job, sums, summary, loads, units)
    loads.tolerance[:] = tolerance_of(loads.cost, sums.entries.astype(np.float64))
    return summary, loads, units


def _spread(
    ask: Ask, job: Job[object], sums: Sums, summary: Summary, loads: Loads, units: Units
) -> Units:
    """Put in the true means and impurities of regression, for which the parts are asked again."""
    varied, criterion = (sums.low < sums.high).nonzero()[0], job.settings.criterion
    (weight, moment), low, high = sums.rounded[varied].T, sums.low[varied], sums.high[varied]
    scale, shrink = _moment_units(job)
    summary.mean[varied] = np.clip(moment / (weight * scale) / shrink, low, high)
    units.shrink[varied] = shrinks = np.array([*map(scale_to_one, np.maximum(-low, high))])
    units.origin[varied] = 0.0 if criterion.positive else low * shrinks
    units.extent[varied] = high * shrinks - units.origin[varied]
    question = partial(_spread_of, criterion, units, summary.mean * units.shrink)
    error, amount = ask(question, _added_exactly, "summing").sum(axis=0)[:, varied]
    with np.errstate(over="ignore"):  # The variance of huge targets is infinite.
        summary.impurity[varied] = rescaled(
            criterion, error / (weight * units.scale[varied]), shrinks
        )
    cost = np.maximum(rescaled(criterion, error, units.extent[varied]), LEAST_MASS)
    loads.cost[varied] = loads.ceiling[varied] = cost
    loads.totals[varied, CLASSES] = amount
    return units


def _spread_of(criterion: Criterion, units: Units, means: Floats, reach: Reach) -> Floats:
    nodes, (_, mass, amount, _) = reach.nodes, addends_of(reach, units, slice(None))
    errors = mass * divergences(criterion, reach.targets * units.shrink[nodes], means[nodes])
    return np.stack([exact_sums(nodes, each, len(means)) for each in (errors, amount)], axis=1)


def addends_of(reach: Reach, units: Units, entries: Ints | slice) -> Addends:
    """Return what some of a part's entries add to a tally."""
    nodes, targets = reach.nodes[entries], reach.targets[entries]
    mass = with_class_weights(reach.weights[entries], targets, units.class_weights)
    amount = mass = np.maximum(mass * units.scale.take(nodes), LEAST_MASS)
    if classes := len(units.class_weights):
        slot = units.slot_of.take(nodes * classes + targets.astype(np.int64)).astype(np.uint32)
    else:
        slot = np.zeros(len(nodes), np.uint32)
        above = targets * units.shrink[nodes] - units.origin[nodes]
        amount = mass * (above / units.extent[nodes])
    return Addends(reach.fractions[entries], mass, amount, slot)


def frontier_of(job: Job[object], nodes: Ints, fractions: Floats, count: int) -> Frontier:
    """Return a frontier of `count` nodes, given the node of each stand-in, in order."""
    bounds = nodes.searchsorted(np.arange(count + 1))
    entries = Entries(np.arange(len(nodes), dtype=np.uint32), fractions, bounds)
    return root(job)._replace(entries=entries, trees=np.zeros(count, np.int64))
