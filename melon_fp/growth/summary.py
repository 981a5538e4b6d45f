"""What the rows at each node add up to, and those rows in the units that the search sums."""

import math
from typing import NamedTuple

import numpy as np

from melon_fp.arrays import F, Floats, Indices, Ints, bare, filled
from melon_fp.growth.by_key import add_exactly, sum_by
from melon_fp.growth.frontier import Frontier, over_nodes, root
from melon_fp.growth.gain import CLASSES, COUNT, MASS
from melon_fp.growth.job import Job
from melon_fp.tiers import InPlaceKernel, helper
from melon_fp.tree.criteria import GINI, Criterion, bound, divergence, impurity_of, rescaled
from melon_fp.tree.own_criterion import OwnCriterion
from melon_fp.tree.routing import Entries

# In a node this small some feature often makes the best split there is, which ends the search.
_FEW = 10
_TIE = 1e-12
_ROUNDING = 2.0**-52
# No product of two masses underflows.
LEAST_MASS = 1e-150


class Summary(NamedTuple):
    """The training rows at each node."""

    size: Floats  # rows, a shared one by its fraction
    weight: Floats
    impurity: Floats
    mean: Floats  # for regression
    counts: Floats  # nodes × classes, before class weights


class Loads(NamedTuple):
    """Entries as the search sees them: each has a mass, and adds an amount to one slot.

    Mass is weight times a power of two, so that a node's total is near 1 and whole weights still
    add exactly. The slots are the classes that the node holds, and an entry's amount is its mass.
    Regression has one slot, and the amount is the mass times the target, scaled to between 0 and
    1: the search's bound needs amounts that lie between 0 and the mass.
    """

    mass: Floats
    amount: Floats
    slot: Indices
    slots: Ints  # by node, as are the rest
    watched: Ints  # the tally row that is kept monotone
    totals: Floats  # nodes × tally rows
    cost: Floats  # mass times impurity, the most that a split can gain; 0 when pure
    ceiling: Floats  # the most that a two-way split of all the entries can gain
    tolerance: Floats  # gains closer than this are equal
    unit: Floats  # turns a gain into a fall in impurity
    scale: Floats  # turns a weight into a mass
    # The summary's, which tell an own criterion the class of each slot. No other reads them.
    counts: Floats = np.empty((0, 0))


def summarize(job: Job[object], frontier: Frontier) -> tuple[Summary, Loads]:
    """Add up the entries of each node."""
    entries, (targets, weights, _) = frontier.entries, frontier.samples
    size, nodes, classes = len(entries.rows), len(entries.bounds) - 1, len(job.class_weights)
    zeros = np.zeros
    impurity, cost, unit = zeros(nodes), zeros(nodes), zeros(nodes)
    summary = Summary(zeros(nodes), zeros(nodes), impurity, zeros(nodes), zeros((nodes, classes)))
    mass = np.empty(size)
    amount = mass if classes else np.empty(size)
    slot, slots = zeros(size, np.uint32), filled(nodes, 1, np.int64)
    watched = slots.copy()
    totals = np.empty((nodes, CLASSES + max(classes, 1)))
    by_node = (
        slots,
        watched,
        totals,
        cost,
        zeros(nodes),
        zeros(nodes),
        unit,
        zeros(nodes),
        summary.counts,
    )
    loads, criterion = Loads(mass, amount, slot, *by_node), job.settings.criterion
    built_in = GINI if isinstance(criterion, OwnCriterion) else criterion
    common = (
        bare(built_in),
        bare(entries),
        frontier.trees,
        targets,
        weights,
        bare(summary),
        bare(loads),
    )
    if classes:
        over_nodes(job, entries, _count_classes, classes, *common, job.class_weights)
    else:
        over_nodes(job, entries, _average_targets, 0, *common)
    if isinstance(criterion, OwnCriterion):
        impurity[:] = criterion.impurities(summary.counts * job.class_weights)
        for node in cost.nonzero()[0].tolist():
            length = entries.bounds[node + 1] - entries.bounds[node]
            _set_cost(loads, node, length, impurity[node] / unit[node], unit[node])
    if (monotone := job.recipe.monotone) and classes:
        held = summary.counts[:, : job.schema.classes.index(monotone.positive) + 1] > 0
        # Where the class is absent, the mass stands in for it, and its mean is 1 on any side.
        watched[:] = np.where(held[:, -1], CLASSES - 1 + held.sum(axis=1), MASS)
    elif monotone:
        watched[:] = CLASSES
    return summary, loads


def summary_of(job: Job[object], entries: Entries) -> Summary:
    """Add up any entries of a job's rows."""
    trees = np.zeros(len(entries.bounds) - 1, np.int64)
    return summarize(job, root(job)._replace(entries=entries, trees=trees))[0]


@InPlaceKernel
def _count_classes(
    start: int,
    stop: int,
    slot_of: Ints,
    criterion: Criterion,
    entries: Entries,
    trees: Ints,
    targets: Floats,
    weights: Floats,
    summary: Summary,
    loads: Loads,
    class_weights: Floats,
) -> None:
    criterion, entries = Criterion(*criterion), Entries(*entries)
    summary, loads, is_reweighted = Summary(*summary), Loads(*loads), False
    for factor in class_weights:
        is_reweighted |= factor != 1
    for node in range(start, stop):
        span = slice(entries.bounds[node], entries.bounds[node + 1])
        rows, fractions = entries.rows[span], entries.fractions[span]
        target_of, weight_of = targets[min(trees[node], len(targets) - 1)], weights[trees[node]]
        mass, slot, counts = loads.mass[span], loads.slot[span], summary.counts[node]
        size = weight = 0.0
        for i in range(len(rows)):
            slot[i], mass[i] = target_of[rows[i]], weight_of[rows[i]] * fractions[i]
            size += fractions[i]
        sum_by(slot, mass, counts, loads.totals[node, CLASSES:], None)
        for k in range(len(counts)):
            weight += counts[k] * class_weights[k]
        summary.size[node], summary.weight[node] = size, weight

        scale, masses, slots = scale_to_one(weight), loads.totals[node, CLASSES:], 0
        for k in range(len(counts)):
            slot_of[k] = slots if counts[k] else 0
            masses[slots] = counts[k] * class_weights[k] * scale
            slots += int(counts[k] > 0)
        if slots < 2:
            continue
        for i in range(len(rows) if is_reweighted or slots < len(counts) else 0):
            mass[i], slot[i] = mass[i] * class_weights[slot[i]], slot_of[slot[i]]
        for i in range(len(rows)):
            mass[i] = max(mass[i] * scale, LEAST_MASS)
        loads.slots[node], loads.scale[node] = slots, scale
        loads.totals[node, COUNT], loads.totals[node, MASS] = size, weight * scale
        summary.impurity[node] = impurity_of(criterion, masses[:slots])
        unit = criterion.unit / (weight * scale)
        _set_cost(loads, node, len(rows), summary.impurity[node] / unit, unit)


@InPlaceKernel
def _average_targets(
    start: int,
    stop: int,
    _: Ints,
    criterion: Criterion,
    entries: Entries,
    trees: Ints,
    targets: Floats,
    weights: Floats,
    summary: Summary,
    loads: Loads,
) -> None:
    criterion, entries = Criterion(*criterion), Entries(*entries)
    summary, loads = Summary(*summary), Loads(*loads)
    for node in range(start, stop):
        span = slice(entries.bounds[node], entries.bounds[node + 1])
        rows, fractions = entries.rows[span], entries.fractions[span]
        target_of, weight_of = targets[min(trees[node], len(targets) - 1)], weights[trees[node]]
        mass, values = loads.mass[span], loads.amount[span]
        size, weight, low, high = 0.0, (0.0, 0.0), np.inf, -np.inf
        for i in range(len(rows)):
            values[i], mass[i] = target_of[rows[i]], weight_of[rows[i]] * fractions[i]
            size, weight = size + fractions[i], add_exactly(weight, mass[i])
            low, high = min(low, values[i]), max(high, values[i])
        summary.size[node], summary.weight[node] = size, weight[0] + weight[1]
        summary.mean[node] = low
        if not low < high:
            continue

        # Scaled by powers of two, which is exact, no sum below overflows or vanishes.
        scale, shrink = scale_to_one(summary.weight[node]), scale_to_one(max(-low, high))
        total, moment, error = summary.weight[node] * scale, (0.0, 0.0), (0.0, 0.0)
        for i in range(len(rows)):
            values[i], mass[i] = values[i] * shrink, max(mass[i] * scale, LEAST_MASS)
            moment = add_exactly(moment, mass[i] * values[i])
        low, high, amount = low * shrink, high * shrink, 0.0
        mean = min(max((moment[0] + moment[1]) / total, low), high)
        origin = 0.0 if criterion.positive else low
        for i in range(len(rows)):
            error = add_exactly(error, mass[i] * divergence(criterion, values[i], mean))
            values[i] = mass[i] * ((values[i] - origin) / (high - origin))
            amount += values[i]
        loads.totals[node, COUNT], loads.totals[node, MASS] = size, total
        loads.totals[node, CLASSES], loads.scale[node] = amount, scale
        cost, extent = error[0] + error[1], high - origin
        summary.mean[node] = mean / shrink
        summary.impurity[node] = rescaled(criterion, cost / total, shrink)
        unit = rescaled(criterion, 1 / total, shrink / extent)
        _set_cost(loads, node, len(rows), rescaled(criterion, cost, extent), unit)
        if 2 < len(rows) <= _FEW:
            loads.ceiling[node] = _best_cut_of_targets(
                criterion, values, mass, total, amount / total
            )


@helper
def _best_cut_of_targets(
    criterion: Criterion, amounts: Floats, mass: Floats, total: float, mean: float
) -> float:
    """Return a bound on the best cut in the targets themselves, which no feature can beat."""
    best = 0.0
    for i in range(len(mass)):
        left_amount = left_mass = 0.0
        for j in range(len(mass)):
            is_left = amounts[j] * mass[i] <= amounts[i] * mass[j]
            left_amount += is_left * amounts[j]
            left_mass += is_left * mass[j]
        best = max(best, bound(criterion, left_amount, left_mass, total, mean))
    return best


@helper
def _set_cost(loads: Loads, node: int, size: int, cost: float, unit: float) -> None:
    loads.cost[node] = loads.ceiling[node] = max(cost, LEAST_MASS)
    loads.unit[node] = unit
    loads.tolerance[node] = tolerance_of(cost, float(size))


@helper
def tolerance_of(cost: F, entries: F) -> F:
    """Return how far apart equal gains may be, by rounding in a sum of so many entries."""
    return cost * (_TIE + 4 * entries * _ROUNDING) + 8 * _ROUNDING


@helper
def scale_to_one(value: float) -> float:
    """Return the power of two that brings a value to between 1/2 and 1."""
    return math.ldexp(1.0, min(-math.frexp(value)[1], 1000))
