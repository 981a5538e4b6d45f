"""A whole tree as arrays: what the grower makes, and what the library's algorithms read."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple, cast

import numpy as np
from attrs import define, evolve, fields
from numpy.typing import NDArray

from melon_fp.arrays import Flags, Floats, Ints, S, Sparse, read_only
from melon_fp.data.mismatch import Policy, Unseen
from melon_fp.data.rows import Row
from melon_fp.data.schema import Schema, Y, Y_co
from melon_fp.data.sources import Rows
from melon_fp.frozen_map import FrozenMap
from melon_fp.tiers import InPlaceKernel, helper
from melon_fp.tree.linear import Linear, value_of
from melon_fp.tree.predictor import Predictor
from melon_fp.tree.purpose import Purpose, decide, has_rule, merits_of
from melon_fp.tree.routing import GAP, NO_BRANCH, Entries, Tests, Wiring, branch_for, route
from melon_fp.tree.shortcuts import SHARED, Shortcuts, find_stops, shortcuts_of

MOST_NODES = 5_000_000
# A multivariate tree adds a cell to each row for each of its sums, so its rows go in blocks.
_BLOCK_CELLS = 1 << 21
_BLENDED_ROWS = 1 << 13


class Statistics(NamedTuple):
    """What the training rows said at each node."""

    target: Floats  # the position of the label among the classes, or the regression value
    weight: Floats
    impurity: Floats
    distribution: Sparse  # nodes × classes
    counts: Sparse

    def take(self, nodes: Ints) -> Statistics:
        """Return the figures of some nodes."""
        return Statistics._make([part.take(nodes) for part in self])


# No slots, so that a cached property costs no more to read than a field.
@define(slots=False, eq=False, kw_only=True)
class Packed(Predictor[Y_co]):
    """Nodes numbered from the root, 0, with each node's children in a row, after it."""

    schema: Schema[Y_co]
    purpose: Purpose
    tests: Tests
    first: Ints  # the first child
    share: Floats  # the part that this node gets of a row with a gap at its parent
    between: Floats  # nodes × 2, NaN where unknown
    statistics: Statistics
    # Tested as further columns, after those of the schema.
    combinations: tuple[Linear, ...] = ()
    by_hand: tuple[int, ...] = ()  # the nodes that have no schema

    def __getstate__(self) -> dict[str, object]:
        return {each.name: getattr(self, each.name) for each in fields(Packed)}  # Not the caches.

    # Its shape.

    @cached_property
    def features(self) -> tuple[str | Linear, ...]:
        """What each column that the tests name stands for."""
        return (*self.schema.names, *self.combinations)

    @cached_property
    def needed(self) -> frozenset[str]:
        tested = set(self.tests.column.tolist())
        direct = (name for column, name in enumerate(self.schema.names) if column in tested)
        return frozenset(direct).union(*(linear.columns for linear in self.combinations))

    @property
    def by_position(self) -> bool:
        return 0 not in self.by_hand[:1]

    @property
    def members(self) -> Sequence[tuple[Packed[object], float]]:
        """The model's trees, each with how much its importances count."""
        return [(self, 1.0)]

    @cached_property
    def parent(self) -> Ints:
        """The parent of each node, -1 for the root."""
        splits = np.flatnonzero(self.tests.width)
        splits = splits[np.argsort(self.first[splits], kind="stable")]
        return np.append(-1, np.repeat(splits, self.tests.width[splits]))

    @cached_property
    def spans(self) -> Ints:
        """Where each node's subtree starts and stops, when nodes are listed depth first."""
        spans = np.ones((2, len(self.first)), np.int64)
        _number_depth_first[len(self.first) // 2](self.first, self.tests.width, *spans)
        return spans

    @cached_property
    def leaves(self) -> Ints:
        """The leaves, in branch order."""
        order = self.spans[0].argsort()
        return np.asarray(order[self.tests.width[order] == 0])

    def within(self, values: Flags | Floats) -> Floats:
        """Return for each node the sum of the values in its subtree."""
        (start, stop), running = self.spans, np.zeros(len(values) + 1)
        running[start + 1] = values
        running.cumsum(out=running)
        return np.asarray(running[stop] - running[start])

    def above(self, marked: Flags) -> Ints:
        """Return for each node how many of its ancestors are marked."""
        (start, stop), size = self.spans, len(marked) + 1
        changes = np.bincount(start[marked] + 1, None, size) - np.bincount(stop[marked], None, size)
        return np.asarray(changes.cumsum()[start])

    @cached_property
    def leaf_counts(self) -> list[int]:
        """The number of leaves in each node's subtree."""
        return cast("list[int]", self.within(self.tests.width == 0).astype(int).tolist())

    @cached_property
    def wiring(self) -> Wiring:
        """The parts that `route` reads."""
        whole, gap_branch = 1 + np.flatnonzero(self.share[1:] == 1), np.full(len(self.first), GAP)
        gap_branch[self.parent[whole]] = whole - self.first[self.parent[whole]]
        return Wiring(self.tests, self.first, self.share, gap_branch)

    # What its nodes say.

    @cached_property
    def node_labels(self) -> NDArray[np.object_]:
        """The label of each node, as the user's own objects."""
        return self.labels_of(self.statistics.target)

    @cached_property
    def node_outputs(self) -> Sparse:
        """What is blended for a shared row: class shares, or one column of values."""
        target, _, _, distribution, _ = self.statistics
        return distribution if self.schema.classes else Sparse.of(target[:, None])

    @cached_property
    def node_scores(self) -> Floats:
        """The outputs with their zeros, as classes × nodes."""
        return self.node_outputs.dense().T

    @cached_property
    def node_merits(self) -> Sparse:
        """What may be blended in place of the outputs, if only the label matters."""
        if not has_rule(self.purpose):
            return self.node_outputs
        return Sparse.of(merits_of(self.purpose, self.schema.classes, self.node_outputs.dense()))

    # Many rows. One that ends whole at a node gets that node's label, and a shared one gets the
    # decision rule applied to its blend.

    def outputs(self, cells: Floats) -> Floats:
        stops, shared, blends = self._ends(cells)
        outputs = self.node_outputs.dense(np.maximum(stops, 0) if len(shared) else stops)
        outputs[shared] = blends
        return outputs

    def add_outputs(self, totals: Floats, cells: Floats, places: Ints, factors: Floats) -> None:
        """Add each row's output, times a factor, to its place among the totals."""
        stops, shared, blends = self._ends(cells)
        _add_stops[len(stops)](self.node_outputs, stops, places, factors, totals)
        if len(shared):
            totals[places[shared]] += blends * factors[shared, None]

    def verdicts(self, cells: Floats) -> Floats:
        stops, shared, blends = self._ends(cells)
        verdicts = self.statistics.target.take(stops)
        if len(shared):
            verdicts[shared] = decide(self.purpose, self.schema.classes, blends)
        return verdicts

    def labels(self, cells: Floats) -> NDArray[np.object_]:
        stops, shared, blends = self._ends(cells)
        labels = self.node_labels.take(stops)
        if len(shared):
            labels[shared] = self.labels_of(decide(self.purpose, self.schema.classes, blends))
        return labels

    def chances(self, cells: Floats) -> NDArray[np.object_]:
        stops, shared, blends = self._ends(cells)
        # Rows that stop at the same node share one mapping.
        by_node = np.empty(len(self.first), object)
        reached = np.bincount(np.maximum(stops, 0)).nonzero()[0]
        by_node[reached] = self.mappings_of(self.node_outputs.dense(reached))
        chances = by_node.take(stops)
        chances[shared] = self.mappings_of(blends)
        return chances

    def named(self, cells: Floats, names: NDArray[S]) -> NDArray[S | np.float64]:
        if not self.schema.classes or len(cells) < len(self.first):
            return super().named(cells, names)
        stops, shared, blends = self._ends(cells)
        named = names.take(self.statistics.target.astype(np.int64)).take(stops)
        named[shared] = names.take(decide(self.purpose, self.schema.classes, blends).astype(int))
        return named

    def _blocks(self, rows: Rows, unseen: Policy) -> Iterator[Floats]:
        """Give 32-bit floats as they are. Widening them would take as long as a short descent."""
        array, columns = cast(Floats, rows), self.schema.columns
        is_narrow = type(rows) is np.ndarray and rows.dtype == np.float32
        if is_narrow and array.shape[1:] == (len(self.features),) and array.size > _BLOCK_CELLS:
            probe = np.empty((0, len(columns)))
            if not self.combinations and self.encode(probe, unseen) is probe:
                return iter([array])
        return super()._blocks(rows, unseen)

    def features_of(self, rows: Rows) -> Floats:
        """Return rows × features, which is what the tests read."""
        return self.with_combinations(self.encode(rows))

    def with_combinations(self, cells: Floats) -> Floats:
        """Return rows × features, from cells that may still lack the combinations."""
        if cells.shape[1] < len(self.features):
            columns = dict(zip(self.schema.names, cells.T, strict=True))
            with np.errstate(all="ignore"):
                sums = [value_of(linear, self.schema, columns) for linear in self.combinations]
            cells = np.vstack([cells.T, *sums]).T
        return read_only(cells.view())  # A view, since the array may be the caller's own.

    def stops(self, cells: Floats) -> Ints:
        """Return the node at which each row ends whole, or `SHARED`."""
        if not self.tests.width[0]:
            return np.zeros(len(cells), np.int64)
        return find_stops(self.wiring, self._shortcuts, self.with_combinations(cells))

    @cached_property
    def _shortcuts(self) -> Shortcuts:
        levels = np.array([len(column.categories) for column in self.schema.columns], np.int64)
        return shortcuts_of(self.wiring, levels, self.statistics.weight)

    def _ends(self, cells: Floats) -> tuple[Ints, Ints, Floats]:
        """Return where each row stops, which rows are shared, and the blends of those."""
        size = 1 + _BLOCK_CELLS // (1 + len(self.features))
        if self.combinations and len(cells) > size:
            blocks = [self._ends(cells[at : at + size]) for at in range(0, len(cells), size)]
            stops, _, blends = map(np.concatenate, zip(*blocks, strict=True))
            return stops, np.flatnonzero(stops == SHARED), blends
        stops = self.stops(cells := self.with_combinations(cells))
        shared = (stops == SHARED).nonzero()[0]
        blends = np.zeros((len(shared), self.node_outputs.width))
        for block, nodes, ends in self.shared_ends(cells, shared):
            _blend[len(ends.rows)](self.node_outputs, nodes, ends, blends[block])
        return stops, shared, blends

    def shared_ends(self, cells: Floats, shared: Ints) -> Iterator[tuple[slice, Ints, Entries]]:
        """Yield what `route` does for blocks of the `shared` rows, which each number their own."""
        for at in range(0, len(shared), _BLENDED_ROWS):
            block = slice(at, at + _BLENDED_ROWS)
            for nodes, ends in route(self.wiring, _by_column(cells, shared[block])):
                yield block, nodes, ends

    # One row. Calling a kernel would take several times as long as the whole walk.

    def label_of(self, row: Row, unseen: Unseen) -> Y_co:
        node = self._stop_of(cells := self.row_encoders[unseen](row))
        if node == SHARED:
            return cast(Y_co, self.labels(np.array([cells], np.float64))[0])
        return self._as_lists[3][node]

    def chances_of(self, row: Row, unseen: Unseen) -> Mapping[Y_co, float]:
        node = self._stop_of(cells := self.row_encoders[unseen](row))
        if node == SHARED:
            chances = self.outputs(np.array([cells], np.float64))[0]
        else:
            chances = self.node_outputs.row(node)
        return FrozenMap(zip(self.schema.classes, chances.tolist(), strict=True))

    def _stop_of(self, cells: Sequence[float]) -> int:
        columns, thresholds, first, _ = self._as_lists
        if self.combinations:
            named = dict(zip(self.schema.names, map(float, cells), strict=True))
            cells = [*cells, *[value_of(each, self.schema, named) for each in self.combinations]]
        node = 0
        while (column := columns[node]) >= 0:
            if cells[column] <= thresholds[node]:
                node = first[node]
            elif cells[column] > thresholds[node]:
                node = first[node] + 1
            elif (branch := branch_for(self._tests_as_lists, node, cells[column])) == NO_BRANCH:
                break
            elif branch != GAP or (branch := self.wiring.gap_branch.item(node)) != GAP:
                node = first[node] + branch
            else:
                return SHARED
        return node

    @cached_property
    def _as_lists(self) -> tuple[list[int], list[float], list[int], list[Y_co]]:
        thresholds = np.where(self.tests.coded, np.nan, self.tests.threshold)
        columns, first = self.tests.column.tolist(), self.first.tolist()
        return columns, thresholds.tolist(), first, self.node_labels.tolist()

    @cached_property
    def _tests_as_lists(self) -> Tests:
        return Tests._make(part.tolist() for part in self.tests)


def keep_splits(packed: Packed[Y], splits: Flags) -> Packed[Y]:
    """Return the tree with only the marked splits, which must include their ancestors."""
    kept = np.append(True, splits[packed.parent[1:]]).nonzero()[0]
    return with_nodes(packed, kept, splits[kept], kept.searchsorted(packed.first[kept]))


def with_nodes(packed: Packed[Y], nodes: Ints, splits: Flags, first: Ints) -> Packed[Y]:
    """Return a tree of some of the nodes, of which only those marked in `splits` have children."""
    tests, combinations = packed.tests.at(nodes, splits), packed.combinations
    if combinations:  # Only those that are still tested, each listed once.
        places, width = dict[Linear, int](), len(packed.schema.columns)
        for node in np.flatnonzero(tests.column >= width):
            linear = combinations[tests.column[node] - width]
            tests.column[node] = places.setdefault(linear, width + len(places))
        combinations = tuple(places)
    return Packed(
        schema=packed.schema,
        purpose=packed.purpose,
        tests=tests,
        first=first,
        share=packed.share[nodes],
        between=packed.between.take(nodes, axis=0),
        statistics=packed.statistics.take(nodes),
        combinations=combinations,
    )


def with_figures(packed: Packed[Y], **figures: Floats | Sparse) -> Packed[Y]:
    """Return the tree with other statistics."""
    return evolve(packed, statistics=Statistics(**{**packed.statistics._asdict(), **figures}))


def _by_column(cells: Floats, rows: Ints) -> Floats:
    """Return some rows with each column in one piece, since a split reads only one."""
    return read_only(np.asfortranarray(cells[rows], np.float64))


@InPlaceKernel
def _number_depth_first(first: Ints, width: Ints, start: Ints, stop: Ints) -> None:
    for node in range(len(first) - 1, -1, -1):  # At first, `stop` is the subtree's size.
        for child in range(first[node], first[node] + width[node]):
            stop[node] += stop[child]
    start[0] = 0
    for node in range(len(first)):
        at = start[node] + 1
        for child in range(first[node], first[node] + width[node]):
            start[child], at = at, at + stop[child]
        stop[node] = at


@helper
def add_output(blend: Floats, outputs: Sparse, node: int, fraction: float) -> None:
    """Add a fraction of a node's output to a row's blend."""
    for at in range(np.uint64(outputs.bounds[node]), np.uint64(outputs.bounds[node + 1])):
        blend[np.uint64(outputs.columns[at])] += fraction * outputs.values[at]


@InPlaceKernel
def _blend(outputs: Sparse, nodes: Ints, ends: Entries, blends: Floats) -> None:
    for i in range(len(nodes)):
        for entry in range(np.uint64(ends.bounds[i]), np.uint64(ends.bounds[i + 1])):
            add_output(blends[ends.rows[entry]], outputs, nodes[i], ends.fractions[entry])


@InPlaceKernel
def _add_stops(outputs: Sparse, stops: Ints, places: Ints, factors: Floats, totals: Floats) -> None:
    for i in range(len(stops)):
        if stops[i] != SHARED:
            add_output(totals[places[i]], outputs, stops[i], factors[i])
