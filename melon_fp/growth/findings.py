"""What the search kernels are asked, and what they answer."""

from typing import NamedTuple

from melon_fp.arrays import Flags, Floats, Ints


class Query(NamedTuple):
    """Which features to try at which nodes."""

    nodes: Ints
    wanted: Flags  # columns × nodes
    # Whether a feature may be dropped as soon as it cannot beat the best earlier one.
    winner_only: bool
    floor: Floats  # by node: the best gain of the columns that this thread has tried, in order


class Findings(NamedTuple):
    """The best split on each feature at each node of a query, as columns × nodes."""

    gain: Floats  # -inf where there is none, and then the rest is not set
    intrinsic_value: Floats  # equation 4.4; only set under a gain ratio
    cut: Ints  # the highest rank that goes left; for categories, the branches, or 0 to part gaps
    gap_branch: Ints  # the branch that has learnt to take the gaps, or GAP
