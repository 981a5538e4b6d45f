"""The arithmetic of a worksheet: tallies by value, and the book's scores of a split.

A tally is a row of sums: the weight of each class, or for regression the weight, and the weighted
differences and divergences from the mean. The search never forms most of these numbers, so they
are worked out afresh.
"""

from math import nan
from typing import NamedTuple

import numpy as np

from melon_fp.arrays import Floats, Ints
from melon_fp.data.schema import Column
from melon_fp.growth.candidates import Candidate
from melon_fp.tree.criteria import ENTROPY, Criterion, divergences, is_own
from melon_fp.tree.own_criterion import OwnCriterion


class Node(NamedTuple):
    """The rows at a node."""

    targets: Floats
    weights: Floats
    classes: int  # 0 for regression
    criterion: Criterion
    learns: bool  # whether gaps go whole down one branch
    centre: float  # the mean of the targets, for regression

    def tally(self, group: Ints, count: int) -> Floats:
        """Return the tally of each of `count` groups of the rows."""
        if self.classes:
            slots = group * self.classes + self.targets.astype(np.int64)
            sums = np.bincount(slots, self.weights, count * self.classes)
            return sums.astype(np.float64).reshape(count, -1)
        terms = (
            1,
            self.targets - self.centre,
            divergences(self.criterion, self.targets, self.centre),
        )
        return np.column_stack([np.bincount(group, self.weights * each, count) for each in terms])

    def shift(self, offsets: Floats) -> Floats:
        """Return the divergence of means that lie so far from the centre."""
        centre = self.centre if self.criterion.positive else 0.0  # Adding it would cost digits.
        return divergences(self.criterion, centre + offsets, centre)

    def weight(self, tallies: Floats) -> Floats:
        return np.asarray(tallies.sum(axis=-1) if self.classes else tallies[..., 0])

    def impurity(self, tallies: Floats, by: Criterion) -> Floats:
        """Return the impurity by a criterion; for regression, always by the recipe's."""
        if isinstance(by, OwnCriterion):
            return by.impurities(tallies)
        shares = tallies / np.maximum(self.weight(tallies), 5e-324)[..., None]
        if not self.classes:
            return np.maximum(shares[..., 2] - self.shift(shares[..., 1]), 0.0)
        return np.asarray((_bits(shares) if by == ENTROPY else shares * (1 - shares)).sum(axis=-1))

    def cost(self, tallies: Floats, by: Criterion) -> Floats:
        return self.weight(tallies) * self.impurity(tallies, by)

    def remainder(self, branches: Floats, by: Criterion) -> Floats:
        """Return the weighted mean impurity of branches, which lie along the first axis."""
        return np.asarray(self.cost(branches, by).sum(0) / self.weight(branches).sum(0))

    def plain_fall(self, branches: Floats, by: Criterion) -> Floats:
        """Return the fall over the known rows. Only an own impurity can rise, but for rounding."""
        fall = self.impurity(branches.sum(axis=0), by) - self.remainder(branches, by)
        return np.where((fall > 0) | (is_own(by) & (fall < -1e-12)), fall, 0.0)

    def fall(self, branches: Floats, by: Criterion) -> Floats:
        """Return the fall in impurity times ρ (equation 4.12)."""
        known = branches.sum(axis=0)
        fall = self.plain_fall(branches, by)
        return np.asarray(fall * self.weight(known) / self.weights.sum())

    def intrinsic_value(self, branches: Floats) -> Floats:
        weights = self.weight(branches)
        return np.asarray(_bits(weights / weights.sum(0)).sum(0))


class Workings(NamedTuple):
    """One feature at a node."""

    cells: Floats
    by_value: Floats  # of each category, or of the two sides of the threshold
    gaps: Floats
    branches: Floats  # of the candidate's split, with the gaps if a branch has learnt them
    gap_branch: int
    between: tuple[float, float]  # the values on either side of the threshold, or NaN


def workings(node: Node, column: Column, cells: Floats, candidate: Candidate) -> Workings:
    """Tally a feature that offers a split."""
    between = nan, nan
    if candidate.groups is None:
        threshold = np.float64(candidate.threshold)
        is_low, is_high, branch = cells <= threshold, cells > threshold, np.arange(2)
        value = np.where(is_low, 0, 2 - is_high)
        if is_low.any() and is_high.any():
            between = float(cells[is_low].max()), float(cells[is_high].min())
    else:
        branch_of = {c: i for i, group in enumerate(candidate.groups) for c in group}
        branch = np.array([branch_of[category] for category in column.categories])
        value = np.nan_to_num(cells, nan=len(branch)).astype(np.int64)
    tallies = node.tally(value, len(branch) + 1)
    by_value, gaps = tallies[:-1], tallies[-1]
    branches = np.zeros((len(candidate.groups or "≤>"), len(gaps)))
    np.add.at(branches, branch, by_value)
    gap_branch = -1
    if node.learns and node.weight(gaps):
        gap_branch = _learnt_branch(node, branches, gaps, candidate)
        branches[gap_branch] += gaps
    return Workings(cells, by_value, gaps, branches, gap_branch, between)


class Cuts(NamedTuple):
    """The best of the `total` cuts between a feature's neighbouring values, in order."""

    total: int
    lows: Floats
    highs: Floats
    sides: Floats  # 2 × cuts × sums


def best_cuts(node: Node, worked: Workings, most: int) -> Cuts:
    """Return the candidate's own cut and those that gain most."""
    order = worked.cells.argsort()  # NaN sorts last.
    values = worked.cells[order]
    known = int(values.searchsorted(nan))
    ends = np.flatnonzero(values[:-1] < values[1:])  # the last row on the left of each cut
    gaps, nothing = worked.gaps, np.zeros_like(worked.gaps)
    placings = [(nothing, nothing)] if worked.gap_branch < 0 else [(gaps, nothing), (nothing, gaps)]
    kept = ends
    if len(ends) > most:
        up = node._replace(targets=node.targets[order[:known]], weights=node.weights[order[:known]])
        down = up._replace(targets=up.targets[::-1], weights=up.weights[::-1])
        costs = np.min(
            [
                _running_costs(up, left)[ends] + _running_costs(down, right)[known - 2 - ends]
                for left, right in placings
            ],
            axis=0,
        )
        costs[values[ends] == worked.between[0]] = -np.inf
        kept = ends[largest(-costs, most)]
    group = np.full(len(order), len(kept) + 1)
    group[order[:known]] = np.arange(len(kept) + 1).repeat(np.diff([-1, *kept, known - 1]))
    stretches = node.tally(group, len(kept) + 2)[:-1]
    below, above = stretches.cumsum(axis=0)[:-1], stretches[::-1].cumsum(axis=0)[::-1][1:]
    ways = np.array([[below + left, above + right] for left, right in placings])
    best = np.argmax([node.fall(way, node.criterion) for way in ways], axis=0)
    sides = np.where(best[:, None] == 0, ways[0], ways[-1])
    return Cuts(len(ends), values[kept], values[kept + 1], sides)


def largest(merits: Floats, most: int) -> Ints:
    """Return the positions of the greatest merits, in order. The earliest win a tie."""
    if len(merits) <= most:
        return np.arange(len(merits))
    places = np.flatnonzero(merits >= np.partition(merits, -most)[-most])
    return np.sort(places[(-merits[places]).argsort(kind="stable")[:most]])


def _running_costs(node: Node, start: Floats) -> Floats:
    """Return the cost of a side as each row joins `start`, less a part that no cut changes.

    A row changes one class's term, so the work does not grow with the number of classes.
    """
    weights, targets = node.weights, node.targets
    size = weights.cumsum() + node.weight(start)
    if not node.classes:
        sums = (weights * (targets - node.centre)).cumsum() + start[1]
        return np.asarray(-size * node.shift(sums / size))
    if is_own(node.criterion):  # It has no terms.
        tallies = node.tally(np.arange(len(weights)), len(weights)).cumsum(axis=0)
        return node.cost(tallies + start, node.criterion)

    by_entropy = node.criterion == ENTROPY

    def term(weight: Floats) -> Floats:
        return weight * (np.log2(np.maximum(weight, 1e-300)) if by_entropy else weight)

    classes = targets.astype(np.min_scalar_type(node.classes))  # Small integers sort quickest.
    by_class, totals = classes.argsort(kind="stable"), np.bincount(classes, weights, node.classes)
    weights = weights[by_class]
    after = weights.cumsum() + (start + totals - totals.cumsum()).take(classes[by_class])
    changes = np.empty(len(weights))
    changes[by_class] = term(after) - term(after - weights)
    terms = changes.cumsum() + term(start).sum()
    return np.asarray(term(size) - terms if by_entropy else -terms / size)


def _learnt_branch(node: Node, branches: Floats, gaps: Floats, candidate: Candidate) -> int:
    """Return the branch in which the gaps give the candidate's scores."""
    total, by, joined = node.weights.sum(), node.criterion, branches + gaps
    whole, costs = node.cost(branches.sum(axis=0) + gaps, by), node.cost(branches, by)
    gains = (whole - (costs.sum() - costs + node.cost(joined, by))) / total
    terms = _bits(node.weight(branches) / total)
    spreads = terms.sum() - terms + _bits(node.weight(joined) / total)
    # Release 8 reports less than the gain, and then the best gain is the one meant.
    misses = np.abs(gains - candidate.gain)
    slack = 1e-9 * whole / total
    fits = misses <= slack if misses.min() <= slack else gains >= gains.max() - slack
    return int(np.where(fits, np.abs(spreads - candidate.intrinsic_value), np.inf).argmin())


def _bits(shares: Floats) -> Floats:
    """Return -p log2 p for each share."""
    return np.asarray(0.0 - shares * np.log2(np.where(shares > 0, shares, 1.0)))
