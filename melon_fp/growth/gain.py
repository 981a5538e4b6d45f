"""The formulas of section 4.2, on the sums that the search keeps.

The fall in impurity from a node to its children is a sum of one term per child and class, which
says how far that child's amount of the class is from what the node's mix would give it. Written
so, it is exact near zero, and each term is convex, which lets the search bound it.

A gain here is that fall times the mass that it is taken over. Leaving the rows with a gap out of
the sums therefore gives equation 4.12 as it stands: the gain of the known rows, times ρ.
"""

import math
from typing import NamedTuple

from melon_fp.arrays import Floats
from melon_fp.tiers import helper

# The rows of a tally. `CLASSES + slot` holds the amounts of a slot.
COUNT, MASS, CLASSES = 0, 1, 2

# A side's mass comes from a subtraction, so below this it is only rounding.
NOISE = 1e-15
_TINY = 1e-300


@helper
def information(part: float, whole: float) -> float:
    """Return -p log2 p for p = part / whole: one term of an entropy or an intrinsic value."""
    return part / whole * math.log2(whole / part) if part > _TINY else 0.0


@helper
def impurity_of(weights: Floats, entropy: bool) -> float:
    """Return the entropy in bits (equation 4.1) or the Gini value (4.5) of class weights."""
    total = impurity = 0.0
    for k in range(len(weights)):
        total += weights[k]
    for k in range(len(weights) if total else 0):
        share = weights[k] / total
        impurity += information(share, 1.0) if entropy else share * (1 - share)
    return impurity


@helper
def gain_term(amount: float, mass: float, share: float, entropy: bool) -> float:
    """Return what one class in one child adds to the gain (equations 4.2 and 4.6).

    The child has `amount` of the class in `mass`, where the node has `share`. Entropy is in nats.
    """
    expected = mass * share
    if entropy:
        return amount * math.log(amount / expected) if amount > 0 and expected > _TINY else 0.0
    return (amount - expected) * (amount - expected) / max(mass, NOISE)


@helper
def child_gain(child: Floats, node: Floats, height: int, entropy: bool) -> float:
    """Return what a child adds to the gain, from its tally and its node's."""
    gain = 0.0
    for k in range(CLASSES, height):
        gain += gain_term(child[k], child[MASS], node[k] / node[MASS], entropy)
    return gain


@helper
def two_way_gain(left: Floats, node: Floats, height: int, entropy: bool) -> float:
    """Return the gain of splitting a node into `left` and the rest."""
    gain = 0.0
    for k in range(CLASSES, height):
        share = node[k] / node[MASS]
        gain += gain_term(left[k], left[MASS], share, entropy)
        gain += gain_term(node[k] - left[k], node[MASS] - left[MASS], share, entropy)
    return gain


@helper
def quick_term(amount: float, mass: float, total: float, share: float, entropy: bool) -> float:
    """Return one class's part of a two-way gain, or for entropy a close upper bound on it.

    The bound is from ln r ≤ (r - 1)(r + 5) / (4r + 2). With no logarithm, many are found at once.
    """
    excess, rest = amount - mass * share, max(total - mass, NOISE)
    if not entropy:
        return excess * excess * (total / max(mass * rest, _TINY))
    left, right = mass * share, rest * share
    other = max(total * share - amount, 0.0)
    on_left = (amount + 2 * left) / max(left * (4 * amount + 2 * left), _TINY)
    on_right = (other + 2 * right) / max(right * (4 * other + 2 * right), _TINY)
    return excess * excess * (on_left + on_right)


class Least(NamedTuple):
    """How small a branch may be. A limit of 0 is none."""

    rows: float
    shared: float  # the rows with a gap, of which every branch gets its part
    mass: float  # without that part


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
    return not least.rows or (
        holds_enough(left[COUNT], left[MASS], total, least)
        and holds_enough(count, mass, total, least)
    )
