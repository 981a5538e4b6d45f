"""A regression tree on binned rows, in one kernel, with cuts judged by the search's `offer`.

Only the smaller child of a split is tallied, and its sibling's histogram follows by subtraction.
The tallies are whole numbers, so that this is exact and the order of the rows never shows. One
holds both the mass and the count, which makes two additions a cell.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from melon_fp.arrays import Floats, Indices, Ints, Sparse, bounds_of
from melon_fp.growth.assembly import Batch, Figures, assemble
from melon_fp.growth.binning import MOST_BINS, Binned
from melon_fp.growth.buckets import AFTER_ALL, Best, offer
from melon_fp.growth.by_key import add_exactly, sort_by
from melon_fp.growth.gain import CLASSES, COUNT, MASS, Least, Scoring
from melon_fp.growth.job import ROW_TOLERANCE, Job, Settings
from melon_fp.growth.ranks import MISSING
from melon_fp.growth.sampling import child_seeds, feature_orders, root_seeds
from melon_fp.growth.splitting import midpoint
from melon_fp.growth.summary import scale_to_one
from melon_fp.tiers import InPlaceKernel, helper
from melon_fp.tree.criteria import bound
from melon_fp.tree.packed import Packed
from melon_fp.tree.routing import GAP, NO_BRANCH, Tests

_ABSENT, _MOST_ORDERS, _TIE = 2, 256, 1e-10
# The rows of `_Nodes.numbers`, and of `_Nodes.figures`.
_PARENT, _START, _STOP, _DEPTH, _SLOT, _COLUMN, _GAP_BRANCH, _IS_SPLIT = range(8)
_GAIN, _LOW, _HIGH, _THRESHOLD, _WEIGHT, _MOMENT, _SQUARES = range(7)


class _Nodes(NamedTuple):
    """The nodes in the order that they were made."""

    numbers: Ints  # nodes × the rows above
    figures: Floats
    sides: NDArray[np.uint8]  # nodes × bins: the branch of each, or `_ABSENT`


class _Limits(NamedTuple):
    depth: int
    leaves: int  # 0 for no budget
    min_split: float
    features: int
    gain: float  # the least that a split may have, in the units of the tallies
    count_bits: int  # the low bits of a tally's first number


class _Work(NamedTuple):
    rows: Indices  # each node's lie together
    spare: Indices
    addends: Ints  # rows × 2
    histograms: Ints  # slots × (bins × 2)
    waiting: Ints  # the nodes that can be split
    free: Ints  # the slots that hold no histogram
    orders: Ints  # of the columns; the nodes take turns with them
    held: Ints  # the bins of one column that hold rows
    means: Floats  # by bin
    left: Floats  # tallies, as the search has them
    total: Floats


def grown_on_bins(job: Job[object], bins: Binned) -> tuple[Packed[object], Ints]:
    """Return a job's tree, and the leaf of each of its rows."""
    recipe, (width, size), count = job.recipe, job.cells.shape, len(job.rows)
    depth, leaves = (
        count if recipe.max_depth is None else recipe.max_depth,
        recipe.max_leaf_nodes or 0,
    )
    room, bits = 2 * min(count, 1 << min(depth, 40), leaves or count), count.bit_length()
    # These make all the masses add up to under 2⁶², beside the counts, and likewise the amounts.
    units = scale_to_one(job.total_weight), scale_to_one(max(job.targets.max(), -job.targets.min()))
    least = (
        recipe.min_impurity_decrease * (job.total_weight * units[0]) * units[1] * units[1]
        if recipe.min_impurity_decrease
        else 0.0
    )
    limits = _Limits(
        depth, leaves, job.min_split, job.features_per_node, least * 2.0 ** (61 + bits), bits
    )
    nodes = _Nodes(
        np.empty((room, 8), np.int64),
        np.empty((room, 7)),
        np.empty((room, MOST_BINS + 1), np.uint8),
    )
    orders, slots = np.arange(width)[None], min(room, leaves or bits) + 2
    if job.features_per_node < width:
        seeds = child_seeds(root_seeds([job.seed]), np.arange(min(room, _MOST_ORDERS)))
        orders = feature_orders(seeds, width).astype(np.int64)
    work = _Work(
        rows=job.rows.copy(),
        spare=np.empty(count, np.uint32),
        addends=np.empty((size, 2), np.int64),
        histograms=np.empty((slots, 2 * bins.starts[-1]), np.int64),
        waiting=np.empty(slots, np.int64),
        free=np.arange(slots),
        orders=orders,
        held=np.empty(MOST_BINS, np.int64),
        means=np.empty(MOST_BINS + 1),
        left=np.empty(CLASSES + 1),
        total=np.empty(CLASSES + 1),
    )
    leaf_of, cells = np.zeros(size, np.int64), count * width * min(depth, 10)
    _quantize[count](job.rows, job.targets, job.weights, *units, bits, work.addends)
    made = _grow[cells](bins, job.levels, job.targets, job.settings, limits, nodes, work)
    nodes = _Nodes(nodes.numbers[:made], nodes.figures[:made], nodes.sides[:made])
    order = nodes.numbers[:, _PARENT].argsort(kind="stable")  # As `assemble` numbers them.
    _add_up[count](work.rows, job.targets, job.weights, units[1], order.argsort(), nodes, leaf_of)
    return assemble(job, [_batch_of(job, nodes, units[1])])[0], leaf_of


def _batch_of(job: Job[object], nodes: _Nodes, shrink: float) -> Batch:
    parent, _, _, _, _, column, gap_branch, is_split = nodes.numbers.T.copy()
    _, low, high, threshold, weight, moment, squares = nodes.figures.T.copy()
    column, mean, share = np.where(is_split, column, -1), moment / weight, np.ones(len(parent))
    is_second, learnt = np.arange(len(parent) - 1) % 2, gap_branch[parent[1:]]
    share[1:] = np.where(learnt == GAP, weight[1:] / weight[parent[1:]], learnt == is_second)
    on_groups = (is_split * job.levels[column]).nonzero()[0]
    at, codes = (nodes.sides[on_groups, 1:] != _ABSENT).nonzero()
    bounds, branches = (
        bounds_of(np.bincount(on_groups[at], minlength=len(parent))),
        nodes.sides[on_groups[at], 1 + codes],
    )
    # A category that no row brought goes with the heavier group, unless that holds only gaps.
    otherwise, splits = np.full(len(parent), NO_BRANCH), parent[1::2]
    otherwise[splits] = weight[2::2] > weight[1::2] * (1 + ROW_TOLERANCE)
    otherwise *= np.bincount(on_groups[at], branches, len(parent)) > 0
    is_ordered = (is_split > 0) & (job.levels[column] == 0)
    tests = Tests(
        column=column,
        threshold=np.where(is_ordered, threshold, np.nan),
        coded=job.coded[column] & (is_split > 0),
        width=2 * is_split,
        start=bounds[:-1],
        stop=bounds[1:],
        otherwise=np.where(is_ordered | (is_split == 0), NO_BRANCH, otherwise),
        codes=codes,
        branches=branches.astype(np.int64),
    )
    with np.errstate(over="ignore"):  # The variance of huge targets is infinite.
        impurity = np.maximum(squares / weight - mean * mean, 0) / shrink / shrink
    figures = Figures(weight, impurity, mean / shrink, Sparse.of(np.empty((len(parent), 0))))
    between = np.where(is_ordered[:, None], np.column_stack([low, high]), 0.0)
    return Batch(np.zeros(len(parent), np.int64), parent, share, figures, tests, between, {})


@InPlaceKernel
def _quantize(
    rows: Indices,
    targets: Floats,
    weights: Floats,
    scale: float,
    shrink: float,
    bits: int,
    addends: Ints,
) -> None:
    to_mass, to_amount = math.ldexp(1.0, 61 - bits), math.ldexp(1.0, bits)
    for row in rows:
        mass = max(1, int(weights[row] * scale * to_mass))
        addends[row, 0], addends[row, 1] = (
            mass << bits | 1,
            int(targets[row] * shrink * mass * to_amount),
        )


@InPlaceKernel
def _grow(
    bins: Binned,
    levels: Ints,
    targets: Floats,
    settings: Settings,
    limits: _Limits,
    nodes: _Nodes,
    work: _Work,
) -> int:
    """Split the last node that waits, or under a budget the best. Return the number of nodes."""
    numbers, made, waiting, free = nodes.numbers, 1, 0, len(work.free)
    _make(numbers[0], -1, 0, len(work.rows), 0)
    smaller, larger, slot = 0, -1, -1
    while True:
        wanted = _is_open(numbers[smaller], targets, work.rows, limits)
        wanted_too = larger >= 0 and _is_open(numbers[larger], targets, work.rows, limits)
        free -= 1
        numbers[smaller, _SLOT] = work.free[free]
        own = work.histograms[work.free[free]]
        if wanted or wanted_too:
            _tally(bins, work, work.rows[numbers[smaller, _START] : numbers[smaller, _STOP]], own)
        if wanted_too:
            rest = work.histograms[slot]
            for at in range(len(own)):
                rest[at] -= own[at]
        for turn in range(0 if larger >= 0 else 1, 2):  # The smaller goes on top, so few wait.
            node, is_wanted = (smaller, wanted) if turn else (larger, wanted_too)
            if is_wanted and _choose(bins, levels, settings, limits, nodes, work, node):
                work.waiting[waiting], waiting = node, waiting + 1
            else:
                work.free[free], free = numbers[node, _SLOT], free + 1
        if not waiting or made == 2 * limits.leaves - 1:
            return made
        waiting = best = waiting - 1
        for at in range(waiting if limits.leaves else 0):
            if nodes.figures[work.waiting[at], _GAIN] > nodes.figures[work.waiting[best], _GAIN]:
                best = at
        node, work.waiting[best] = work.waiting[best], work.waiting[waiting]
        start, stop, slot = numbers[node, _START], numbers[node, _STOP], numbers[node, _SLOT]
        middle = start + _deal(
            work.rows[start:stop],
            work.spare,
            bins.by_column[numbers[node, _COLUMN]],
            nodes.sides[node],
        )
        _make(numbers[made], node, start, middle, numbers[node, _DEPTH] + 1)
        _make(numbers[made + 1], node, middle, stop, numbers[node, _DEPTH] + 1)
        larger = made + int(stop - middle > middle - start)
        numbers[node, _IS_SPLIT], numbers[larger, _SLOT] = 1, slot
        smaller, made = 2 * made + 1 - larger, made + 2


@helper
def _make(node: Ints, parent: int, start: int, stop: int, depth: int) -> None:
    node[_PARENT], node[_START], node[_STOP], node[_DEPTH] = parent, start, stop, depth
    node[_COLUMN], node[_IS_SPLIT] = -1, 0


@helper
def _is_open(node: Ints, targets: Floats, rows: Indices, limits: _Limits) -> bool:
    """Say whether a node is impure, large enough and not too deep."""
    if node[_DEPTH] < limits.depth and node[_STOP] - node[_START] > limits.min_split:
        for at in range(node[_START], node[_STOP]):
            if targets[rows[at]] != targets[rows[node[_START]]]:
                return True
    return False


@helper
def _tally(bins: Binned, work: _Work, rows: Indices, histogram: Ints) -> None:
    for i in range(len(histogram)):
        histogram[i] = 0
    for row in rows:
        codes, mass, amount = bins.by_row[row], work.addends[row, 0], work.addends[row, 1]
        for column in range(len(codes)):
            at = np.uint64(2 * (bins.starts[column] + codes[column]))
            histogram[at] += mass
            histogram[at + np.uint64(1)] += amount


@helper
def _deal(rows: Indices, spare: Indices, codes: NDArray[np.uint8], sides: NDArray[np.uint8]) -> int:
    """Move the rows of the first branch to the front, and return their number."""
    left = 0
    for i in range(len(rows)):
        row = rows[np.uint64(left)] = spare[np.uint64(i - left)] = rows[i]
        left += int(sides[codes[row]] == 0)
    for i in range(len(rows) - left):
        rows[np.uint64(left + i)] = spare[i]
    return left


@helper
def _choose(
    bins: Binned,
    levels: Ints,
    settings: Settings,
    limits: _Limits,
    nodes: _Nodes,
    work: _Work,
    node: int,
) -> bool:
    """Write a node's best split, and say whether it has one. Categories go by their means."""
    histogram, total, held = work.histograms[nodes.numbers[node, _SLOT]], work.total, work.held
    mass = amount = 0
    for bin in range(bins.starts[1]):
        mass, amount = mass + histogram[2 * bin], amount + histogram[2 * bin + 1]
    _read(total, mass, amount, limits.count_bits)
    mean, best = total[CLASSES] / total[MASS], Best(-np.inf, 0, 0.0, -np.inf)
    tolerance, least = _TIE * (1 + mean * total[CLASSES]), Least(settings.min_leaf, 0.0, 0.0, 0.0)
    for turn in range(len(levels)):
        if turn >= limits.features and best.gain > -np.inf:
            break
        column, count = work.orders[node % len(work.orders), turn], 0
        own = histogram[2 * bins.starts[column] : 2 * bins.starts[column + 1]]
        for bin in range(1, len(own) // 2):
            held[np.uint64(count)] = bin
            count += int(own[2 * bin] > 0)
        if levels[column]:
            for i in range(count):
                work.means[held[i]] = own[2 * held[i] + 1] / (own[2 * held[i]] >> limits.count_bits)
            sort_by(held[:count], work.means)
        scoring = Scoring(
            settings.criterion,
            CLASSES + 1,
            tolerance,
            least,
            CLASSES + 1,
            1.0,
            settings.directions[column],
            CLASSES,
        )
        has_gaps, cut, gap_branch = own[2 * MISSING] > 0, -1, GAP
        for side in range(1, -1 if has_gaps else 0, -1):  # The gaps go right, and then left.
            mass, amount = (1 - side) * own[2 * MISSING], (1 - side) * own[2 * MISSING + 1]
            for i in range(count if has_gaps and side else count - 1):
                at = np.uint64(2 * held[i])
                mass, amount = mass + own[at], amount + own[at + np.uint64(1)]
                if (
                    bound(
                        settings.criterion,
                        float(amount),
                        float(mass >> limits.count_bits),
                        total[MASS],
                        mean,
                    )
                    > best.bar
                ):
                    _read(work.left, mass, amount, limits.count_bits)
                    gain = offer(
                        work.left, total, scoring, AFTER_ALL if i + 1 == count else 0, best
                    ).gain
                    if gain > best.gain:
                        best, cut, gap_branch = (
                            Best(gain, 0, 0.0, gain * (1 + _TIE) + tolerance),
                            i,
                            side,
                        )
        if cut >= 0:
            _write(bins, nodes, node, column, held[:count], cut, gap_branch if has_gaps else GAP)
    nodes.figures[node, _GAIN] = best.gain
    return best.gain >= limits.gain


@helper
def _read(tally: Floats, mass: int, amount: int, count_bits: int) -> None:
    tally[COUNT], tally[MASS], tally[CLASSES] = (
        mass & ((1 << count_bits) - 1),
        mass >> count_bits,
        amount,
    )


@helper
def _write(
    bins: Binned, nodes: _Nodes, node: int, column: int, held: Ints, cut: int, gap_branch: int
) -> None:
    """Note the split after the bin `held[cut]`."""
    sides, figures, start = nodes.sides[node], nodes.figures[node], bins.starts[column]
    nodes.numbers[node, _COLUMN], nodes.numbers[node, _GAP_BRANCH] = column, gap_branch
    for bin in range(len(sides)):
        sides[bin] = _ABSENT
    for i in range(len(held)):
        sides[held[i]] = i > cut
    sides[MISSING], low = max(gap_branch, 0), bins.high[start + held[cut]]
    high = bins.low[start + held[cut + 1]] if cut + 1 < len(held) else np.nan
    figures[_LOW], figures[_HIGH] = low, high
    figures[_THRESHOLD] = midpoint(low, high) if high == high else np.inf


@InPlaceKernel
def _add_up(
    rows: Indices,
    targets: Floats,
    weights: Floats,
    shrink: float,
    places: Ints,
    nodes: _Nodes,
    leaf_of: Ints,
) -> None:
    """Sum each leaf's real rows, and each split's children."""
    numbers, figures = nodes.numbers, nodes.figures
    for node in range(len(numbers)):
        weight, moment, squares = (0.0, 0.0), (0.0, 0.0), (0.0, 0.0)
        for row in rows[
            numbers[node, _START] : 0 if numbers[node, _IS_SPLIT] else numbers[node, _STOP]
        ]:
            value, leaf_of[row] = targets[row] * shrink, places[node]
            weight, moment = (
                add_exactly(weight, weights[row]),
                add_exactly(moment, weights[row] * value),
            )
            squares = add_exactly(squares, weights[row] * value * value)
        figures[node, _WEIGHT], figures[node, _MOMENT] = (
            weight[0] + weight[1],
            moment[0] + moment[1],
        )
        figures[node, _SQUARES] = squares[0] + squares[1]
    for node in range(len(numbers) - 1, 0, -1):
        for k in range(_WEIGHT, _SQUARES + 1):
            figures[numbers[node, _PARENT], k] += figures[node, k]
