"""The gain of a split, from the tallies that the search keeps, and how small a branch may be.

A gain here is the fall in impurity times the mass that it is taken over. Leaving the rows with a
gap out of the sums therefore gives equation 4.12 as it stands: the gain of the known rows, times ρ.
"""

from typing import NamedTuple, cast

from melon_fp.arrays import Floats
from melon_fp.tiers import compiled_as, helper
from melon_fp.tree.criteria import Criterion, gain_term, is_own
from melon_fp.tree.own_criterion import AtNode, OwnCriterion

# The rows of a tally. `CLASSES + slot` holds the amounts of a slot.
COUNT, MASS, CLASSES = 0, 1, 2


@compiled_as(lambda criterion, counts, node, totals, scale: criterion)
def at_node(
    criterion: Criterion, counts: Floats, node: int, totals: Floats, scale: float
) -> Criterion:
    """Return the criterion that scores the tallies of one node."""
    if isinstance(criterion, OwnCriterion):
        return AtNode.of(criterion, counts[node], totals[CLASSES:], float(scale))
    return criterion


@compiled_as(lambda criterion, child, node, height, with_rest: 0.0)
def _own_gain(
    criterion: Criterion, child: Floats, node: Floats, height: int, with_rest: bool
) -> float:
    child, node = child[CLASSES:height], node[CLASSES:height]
    return cast(AtNode, criterion).gain(node, child, *[node - child] * with_rest)


@helper
def child_gain(criterion: Criterion, child: Floats, node: Floats, height: int) -> float:
    """Return what a child adds to the gain, from its tally and its node's."""
    if is_own(criterion):
        return _own_gain(criterion, child, node, height, False)
    gain = 0.0
    for k in range(CLASSES, height):
        gain += gain_term(criterion, child[k], child[MASS], node[k] / node[MASS])
    return gain


@helper
def two_way_gain(criterion: Criterion, left: Floats, node: Floats, height: int) -> float:
    """Return the gain of splitting a node into `left` and the rest."""
    if is_own(criterion):
        return _own_gain(criterion, left, node, height, True)
    gain = 0.0
    for k in range(CLASSES, height):
        share = node[k] / node[MASS]
        gain += gain_term(criterion, left[k], left[MASS], share)
        gain += gain_term(criterion, node[k] - left[k], node[MASS] - left[MASS], share)
    return gain


class Least(NamedTuple):
    """How small a branch may be. A limit of 0 is none."""

    rows: float
    shared: float  # the rows with a gap, of which every branch gets its part
    mass: float  # without that part
    amount: float  # of a regression target


class Scoring(NamedTuple):
    """What stays the same while one column is searched at one node."""

    criterion: Criterion
    height: int  # the rows of a tally
    tolerance: float
    least: Least
    # Where two classes have the same bound, the first one's is taken twice.
    bounded: int  # the tally row before which bounds are worked out
    repeats: float
    direction: int  # 1 if the mean may only rise across the cut, and -1 if it may only fall
    watched: int  # the tally row whose mean that is


@helper
def least_amount(criterion: Criterion, total: Floats) -> float:
    """Return the amount that tells a mean above 0 from rounding, if the criterion asks for one."""
    return 1e-10 * total[CLASSES] + 1e-300 if criterion.positive else 0.0


@helper
def holds_enough(count: float, mass: float, total: Floats, least: Least) -> bool:
    """Say whether a child has enough rows, with its part of those that have a gap."""
    return bool(count + least.shared * mass / total[MASS] >= least.rows)


@helper
def leaves_enough(left: Floats, not_right: Floats, total: Floats, least: Least) -> bool:
    """Say whether `left` is large enough, and so is the total without `not_right`."""
    count, mass = total[COUNT] - not_right[COUNT], total[MASS] - not_right[MASS]
    if least.mass and min(left[MASS], mass) < least.mass:
        return False
    if least.amount and min(left[CLASSES], total[CLASSES] - not_right[CLASSES]) < least.amount:
        return False
    return not least.rows or (
        holds_enough(left[COUNT], left[MASS], total, least)
        and holds_enough(count, mass, total, least)
    )
