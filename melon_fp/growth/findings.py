"""What the search kernels are asked, and what they answer."""

from typing import NamedTuple

import numpy as np

from melon_fp.arrays import Flags, Floats, Indices, Ints, filled
from melon_fp.growth.job import Settings
from melon_fp.growth.summary import Loads
from melon_fp.tiers import helper
from melon_fp.tree.routing import Entries


class Query(NamedTuple):
    """Which features to try at which nodes."""

    nodes: Ints
    wanted: Flags  # columns × nodes
    # Whether a feature may be dropped as soon as it cannot beat the best earlier one.
    winner_only: bool


class Findings(NamedTuple):
    """The best split on each feature at each node of a query, as columns × nodes."""

    gain: Floats  # -inf where there is none, and then the rest is not set
    intrinsic_value: Floats  # equation 4.4; only set under a gain ratio
    # The highest rank that goes left. For categories: how many have a branch, or 0 to part gaps.
    cut: Ints
    gap_branch: Ints  # the branch that has learnt to take the gaps, or GAP


class Groups(NamedTuple):
    """For splits into two groups: the categories that each column has at each node."""

    members: Indices  # in order, each as twice its code plus its branch
    ends: Ints  # by column


class Scan(NamedTuple):
    """The first arguments of every search kernel. It writes in `found`."""

    ranks: Indices
    entries: Entries
    loads: Loads
    settings: Settings
    query: Query
    found: Findings


class Choice(NamedTuple):
    """The feature that each open node splits on, and how."""

    nodes: Ints
    columns: Ints  # for each of `nodes`; -1 leaves it a leaf
    found: Findings
    groups: Groups


def blank_findings(query: Query, settings: Settings) -> Findings:
    """Return findings that hold no split."""
    shape = query.wanted.shape
    gain = filled(shape, -np.inf, np.float64)
    spread = np.ones(shape) if settings.by_ratio else np.empty(shape)
    return Findings(gain, spread, np.empty(shape, np.int64), np.empty(shape, np.int64))


def blank_floor(query: Query) -> Floats:
    """Return room for the best gain so far at each node.

    Only an earlier column wins a tie, so each run of columns in rising order needs its own.
    """
    return filled(len(query.nodes), -np.inf, np.float64)


def room_for_groups(entries: Entries, levels: Ints) -> Groups:
    """Return blank groups. A node lists no more categories than it has entries."""
    ends = np.minimum((len(entries.bounds) - 1) * levels, len(entries.rows)).cumsum()
    return Groups(np.empty(ends.item(-1), np.uint32), ends)


@helper
def first_member(groups: Groups, bounds: Ints, levels: int, column: int, node: int) -> int:
    """Return where a node's list for a column starts."""
    return int((groups.ends[column - 1] if column else 0) + min(node * levels, bounds[node]))
