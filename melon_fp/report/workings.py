"""The arithmetic of a worksheet: tallies by value, and the book's scores of a split.

A tally is a row of sums: the weight of each class, or for regression Σw, Σwy and Σwy² about the
mean. The search never forms most of these numbers, so they are worked out afresh.
"""

from typing import NamedTuple

import numpy as np

from melon_fp.arrays import Floats, Ints
from melon_fp.data.schema import Column
from melon_fp.growth.candidates import Candidate


class Node(NamedTuple):
    """The rows at a node."""

    targets: Floats
    weights: Floats
    classes: int  # 0 for regression
    by_entropy: bool  # whether the recipe scores by entropy
    learns: bool  # whether gaps go whole down one branch

    @property
    def centre(self) -> float:
        return 0.0 if self.classes else float(np.average(self.targets, weights=self.weights))

    def tally(self, group: Ints, count: int) -> Floats:
        """Return the tally of each of `count` groups of the rows."""
        if self.classes:
            slots = group * self.classes + self.targets.astype(np.int64)
            sums = np.bincount(slots, self.weights, count * self.classes)
            return sums.astype(np.float64).reshape(count, -1)
        offsets = self.targets - self.centre
        return np.column_stack(
            [np.bincount(group, self.weights * offsets**power, count) for power in range(3)]
        )

    def weight(self, tallies: Floats) -> Floats:
        return np.asarray(tallies.sum(axis=-1) if self.classes else tallies[..., 0])

    def impurity(self, tallies: Floats, entropy: bool) -> Floats:
        """Return the entropy or else the Gini value; for regression, the mean squared error."""
        shares = tallies / np.maximum(self.weight(tallies), 5e-324)[..., None]
        if not self.classes:
            return np.maximum(shares[..., 2] - shares[..., 1] ** 2, 0.0)
        return np.asarray((_bits(shares) if entropy else shares * (1 - shares)).sum(axis=-1))

    def cost(self, tallies: Floats, entropy: bool) -> Floats:
        return self.weight(tallies) * self.impurity(tallies, entropy)

    def remainder(self, branches: Floats, entropy: bool) -> Floats:
        """Return the weighted mean impurity of branches, which lie along the first axis."""
        return np.asarray(self.cost(branches, entropy).sum(0) / self.weight(branches).sum(0))

    def fall(self, branches: Floats, entropy: bool) -> Floats:
        """Return the fall in impurity times ρ (equation 4.12)."""
        known = branches.sum(axis=0)
        fall = self.impurity(known, entropy) - self.remainder(branches, entropy)
        return np.asarray(np.maximum(fall, 0.0) * self.weight(known) / self.weights.sum())

    def intrinsic_value(self, branches: Floats) -> float:
        weights = self.weight(branches)
        return float(_bits(weights / weights.sum()).sum())


class Workings(NamedTuple):
    """One feature at a node."""

    values: Floats  # the code of every category, or the distinct ordered values in order
    by_value: Floats
    gaps: Floats
    branches: Floats  # of the candidate's split, with the gaps if a branch has learnt them
    gap_branch: int


def workings(node: Node, column: Column, cells: Floats, candidate: Candidate) -> Workings:
    """Tally a feature that offers a split."""
    if candidate.groups is None:
        values = np.unique(cells[~np.isnan(cells)])
        branch = (values > np.float64(candidate.threshold)).astype(np.int64)
    else:
        values = np.arange(len(column.categories), dtype=np.float64)
        branch_of = {c: i for i, group in enumerate(candidate.groups) for c in group}
        branch = np.array([branch_of[category] for category in column.categories])
    tallies = node.tally(values.searchsorted(cells), len(values) + 1)  # NaN sorts last.
    by_value, gaps = tallies[:-1], tallies[-1]
    branches = np.zeros((len(candidate.groups or "≤>"), len(gaps)))
    np.add.at(branches, branch, by_value)
    gap_branch = -1
    if node.learns and node.weight(gaps):
        gap_branch = _learnt_branch(node, branches, gaps, candidate)
        branches[gap_branch] += gaps
    return Workings(values, by_value, gaps, branches, gap_branch)


def cuts(node: Node, worked: Workings) -> Floats:
    """Return the two sides of every cut between neighbouring values, as 2 × cuts × sums."""
    below, above = worked.by_value.cumsum(axis=0), worked.by_value[::-1].cumsum(axis=0)[::-1]
    sides = np.stack([below[:-1], above[1:]])
    if worked.gap_branch < 0:
        return sides
    left, right = (sides + worked.gaps * side[:, None, None] for side in np.eye(2))
    goes_left = node.fall(left, node.by_entropy) >= node.fall(right, node.by_entropy)
    return np.asarray(np.where(goes_left[:, None], left, right))


def _learnt_branch(node: Node, branches: Floats, gaps: Floats, candidate: Candidate) -> int:
    """Return the branch in which the gaps give the candidate's scores."""
    total, entropy, joined = node.weights.sum(), node.by_entropy, branches + gaps
    whole, costs = node.cost(branches.sum(axis=0) + gaps, entropy), node.cost(branches, entropy)
    gains = (whole - (costs.sum() - costs + node.cost(joined, entropy))) / total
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
