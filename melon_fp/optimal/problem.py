"""A table as the search sees it: distinct rows, and what a leaf can earn on each.

Rows with equal features are merged, so no tree is blamed for what none can avoid. A leaf then loses
its rows' `ideal` less its merit: the greatest sum in one slot, or for regression the second slot
squared over the first.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from melon_fp.arrays import Flags, Floats, Indices, Ints, Sparse
from melon_fp.growth.job import Job, with_class_weights
from melon_fp.optimal.chains import Chains, chains_of
from melon_fp.tiers import InPlaceKernel
from melon_fp.tree.purpose import cost_matrix

Amounts = NDArray[np.int16 | np.int32 | np.float64]


class Problem(NamedTuple):
    """What the kernels read. Whole amounts are small integers, of which more fit in a register."""

    places: Indices  # chains × rows
    starts: Ints  # row i has the slots and amounts from starts[i] up to starts[i + 1]
    slot: Indices
    amount: Amounts
    ideal: Amounts  # by row, as are the next two
    stake: Floats  # the most that it can add to a loss
    kind: Ints  # a cut between rows of one kind is never the best last cut; -1 has no kind
    slots: int  # an even number. With a least leaf size, one more counts the rows.
    is_regression: bool
    least: int  # rows in a leaf, or 0
    price: float  # of a leaf
    tolerance: float


class Posed(NamedTuple):
    """A problem, and how it stands to the table."""

    problem: Problem
    chains: Chains
    merged: Ints  # for each of the table's rows that weighs anything, its row in the problem
    unavoidable: float  # the loss of a tree with a leaf for each row of the problem


class Subset(NamedTuple):
    """Some of a problem's rows, in the order of each chain."""

    order: Indices  # chains × rows, and one place more to write in
    is_last_cut: Flags  # chains × rows: whether a cut before this one can be the best last cut
    cuts: Indices  # chains × cuts: how many rows go left, from none to all
    stakes: Floats  # and the sum of their stakes
    ends: Ints  # by chain: the position among the cuts of the one after all the rows


def posed(job: Job[object], price: float) -> Posed:
    """Return a job's problem. Rows go in an order of their own, so that theirs never shows."""
    weights = with_class_weights(job.weights, job.targets, job.class_weights)[job.rows]
    ranks, targets = job.ranks.take(job.rows, axis=1), job.targets[job.rows]
    order = np.lexsort((weights, targets, *ranks))
    ranks, targets, weights = ranks.take(order, axis=1), targets[order], weights[order]
    is_new = np.append(True, (ranks[:, 1:] != ranks[:, :-1]).any(axis=0))
    rows, chains = is_new.cumsum() - 1, chains_of(job, ranks, targets, weights)
    earn = _merits if job.schema.classes else _moments
    amounts, ideal, stake, unavoidable = earn(job, rows, targets, weights)
    least, slots = math.ceil(job.settings.min_leaf), amounts.width + amounts.width % 2
    kind = np.append(amounts.columns, 0)[amounts.bounds[:-1]]
    kind[(np.diff(amounts.bounds) != 1) | (least > 1) | (not job.schema.classes)] = -1
    starts, slot, amount = amounts.bounds, amounts.columns, amounts.values
    if least > 1:
        slot, amount = (
            np.insert(slot, starts[1:], slots),
            np.insert(amount, starts[1:], np.bincount(rows)),
        )
        starts = starts + np.arange(len(starts))
    most, is_whole = max(amount.sum(), ideal.sum()), job.schema.classes and not (amount % 1).any()
    number = (
        np.float64 if not is_whole or most >= 2**31 else np.int32 if most >= 2**15 else np.int16
    )
    problem = Problem(
        places=chains.places.compress(is_new, axis=1),
        starts=starts,
        slot=slot.astype(np.uint32),
        amount=amount.astype(number),
        ideal=ideal.astype(number),
        stake=stake,
        kind=kind,
        slots=slots,
        is_regression=not job.schema.classes,
        least=least * (least > 1),
        price=float(price),
        tolerance=float(ideal.sum() + price) * (1e-12 + 1e-15 * len(ideal)),
    )
    merged = np.zeros(len(job.targets), np.int64)
    merged[job.rows[order]] = rows
    return Posed(problem, chains._replace(places=problem.places), merged, unavoidable)


def _merits(
    job: Job[object], rows: Ints, targets: Floats, weights: Floats
) -> tuple[Sparse, Floats, Floats, float]:
    """Return what predicting each class saves on each row, beside predicting the worst one."""
    classes = len(job.schema.classes)
    pairs, pair = np.unique(rows * classes + targets.astype(np.int64), return_inverse=True)
    bounds = pairs.searchsorted(np.arange(rows[-1] + 2) * classes)
    merits = Sparse(bounds, pairs % classes, np.bincount(pair, weights).astype(float), classes)
    if job.purpose.costs:
        losses = merits.dense() @ cost_matrix(job.purpose, job.schema.classes)
        ideal = np.ptp(losses, axis=1)
        merits = Sparse.of(losses.max(axis=1, keepdims=True) - losses)
        return merits, ideal, ideal, float(losses.min(axis=1).sum())
    ideal = np.maximum.reduceat(merits.values, bounds[:-1])
    return merits, ideal, ideal, float((merits.sums() - ideal).sum())


def _moments(
    job: Job[object], rows: Ints, targets: Floats, weights: Floats
) -> tuple[Sparse, Floats, Floats, float]:
    """Return each row's weight and weighted target, counted from the mean of all."""
    targets, mass = targets - np.average(targets, weights=weights), np.bincount(rows, weights)
    mean = np.bincount(rows, weights * targets) / mass
    stake = mass * np.maximum(mean - mean.min(), mean.max() - mean) ** 2
    unavoidable = float((weights * (targets - mean[rows]) ** 2).sum())
    return Sparse.of(np.column_stack([mass, mass * mean])), mass * mean**2, stake, unavoidable


def everything(problem: Problem) -> Subset:
    """Return the subset of all the rows."""
    order = problem.places.argsort(axis=1, kind="stable").astype(np.uint32)
    order = np.column_stack([order, order[:, 0]])
    return _subset(problem, order, np.ones(len(problem.stake), bool), len(problem.stake))


def side_of(problem: Problem, subset: Subset, chain: int, cut: int, is_right: bool) -> Subset:
    """Return the rows on one side of a cut."""
    left, is_kept = subset.cuts.item(chain, cut), np.zeros(len(problem.stake), bool)
    is_kept[rows := subset.order[chain, slice(left, -1) if is_right else slice(left)]] = True
    return _subset(problem, subset.order, is_kept, len(rows))


def _subset(problem: Problem, order: Indices, is_kept: Flags, size: int) -> Subset:
    shape = len(order), size + 1
    rows, cuts = np.empty((2, *shape), np.uint32)
    subset = Subset(
        rows, np.zeros(shape, bool), cuts, np.empty(shape), np.empty(len(order), np.int64)
    )
    _keep[order.size](problem.places, problem.stake, problem.kind, order, is_kept, subset)
    return subset


@InPlaceKernel
def _keep(
    places: Indices, stake: Floats, kind: Ints, order: Indices, is_kept: Flags, to: Subset
) -> None:
    for chain in range(len(order)):
        rows, place, cuts, stakes, size = (
            to.order[chain],
            places[chain],
            to.cuts[chain],
            to.stakes[chain],
            0,
        )
        for row in order[chain, :-1]:
            rows[np.uint64(size)] = row
            size += int(is_kept[row])
        cuts[0], stakes[0], end, total = 0, 0.0, 0, 0.0
        before, here = (
            -2,
            kind[rows[0]],
        )  # The kinds of the last run of equal values, and of this one.
        for i in range(size):
            total, here = total + stake[rows[i]], here if here == kind[rows[i]] else -1
            if i + 1 == size or place[rows[i]] != place[rows[i + 1]]:
                to.is_last_cut[chain, cuts[end]] = end > 0 and (here != before or here < 0)
                end, before, here = end + 1, here, kind[rows[min(i + 1, size - 1)]]
                cuts[end], stakes[end] = i + 1, total
        to.ends[chain] = end
