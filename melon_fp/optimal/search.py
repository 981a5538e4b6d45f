"""The least cost of a subset at a depth: dynamic programming, with bounds to spare most of it."""

from collections import deque
from collections.abc import Iterator
from functools import partial
from math import inf
from threading import local
from time import monotonic
from typing import NamedTuple

import numpy as np
from attrs import define, field

from melon_fp.arrays import Floats, Indices, Ints
from melon_fp.optimal.intervals import (
    BAR,
    CHAIN,
    CUT,
    HEAD,
    LANES,
    LEFT,
    RIGHT,
    TAIL,
    Queue,
    begin,
    blank_queue,
    least_cost,
    propose,
    record,
)
from melon_fp.optimal.problem import Problem, Subset, side_of
from melon_fp.optimal.stumps import blank_lanes, search_shallow
from melon_fp.parallel import threaded
from melon_fp.tiers import InPlaceKernel

# This many cuts of the root are tried side by side, with any number of threads.
_TOGETHER = 4
# A kernel returns after visiting about so many cells, so that the clock and Ctrl-C get their turn.
_CELLS_AT_ONCE = 2_000_000


class Solution(NamedTuple):
    """The best tree of a subset that was found under some bar. Its cost is inf if there is none."""

    cost: float
    bound: float  # no tree costs less, even with no least leaf size
    depth: int = 0
    chain: int = -1  # -1 for a leaf
    cut: int = 0
    sides: tuple["Solution", ...] = ()  # none for the last two levels, which are solved again


class OutOfTimeError(Exception):
    """The search must stop."""


@define
class Search:
    """A problem, and the time at which all threads give up."""

    problem: Problem
    deadline: float
    _own: local = field(factory=local)

    def solve(self, subset: Subset, depth: int, bar: float = inf) -> Solution:
        """Return the best tree under `bar`."""
        return deque(self.improving(subset, depth, bar), maxlen=1).pop()[0]

    def improving(
        self, subset: Subset, depth: int, bar: float, threads: int = 0
    ) -> Iterator[tuple[Solution, Queue | None]]:
        """Yield the best tree so far, with the queue while it is at this depth.

        Only the root has threads. Any other node yields once, at the end.
        """
        problem = self.problem
        if depth > 2:  # Of equally good trees, the shallowest is found first.
            for best, _ in self.improving(subset, depth - 1, bar, threads):
                if threads:
                    yield best._replace(bound=problem.price), None
        else:
            best = self._leaf(subset, bar)
        bar, floor = min(bar, best.cost), min(best.bound, 2 * problem.price)
        if not depth or bar <= 2 * problem.price + problem.tolerance:
            yield best if not depth else best._replace(bound=floor), None
            return
        queue = blank_queue(subset)
        _begin[1](
            queue, subset.ends, problem.price, best.bound if depth > 2 else problem.price, bar
        )
        while queue.marks[HEAD] < queue.marks[TAIL]:
            if threads:
                yield best._replace(bound=min(best.bound, least_cost(queue))), queue
            if monotonic() > self.deadline:
                raise OutOfTimeError
            if depth > 2:
                best = self._deep_round(subset, depth, queue, best, threads)
            else:
                best = self._shallow_rounds(subset, depth, queue, best)
        yield best._replace(bound=min(best.bound, *queue.costs.tolist())), None

    def _leaf(self, subset: Subset, bar: float) -> Solution:
        loss, rows = _leaf_loss[subset.order.shape[1]](
            self.problem, subset.order[0, :-1], np.zeros(self.problem.slots + 1)
        )
        cost = loss + self.problem.price
        return Solution(cost if rows >= self.problem.least and cost < bar else inf, cost)

    def _shallow_rounds(self, subset: Subset, depth: int, queue: Queue, best: Solution) -> Solution:
        if (lanes := getattr(self._own, "lanes", None)) is None:
            lanes = self._own.lanes = blank_lanes(self.problem)
        rounds = 1 + _CELLS_AT_ONCE // subset.order.size
        search_shallow[LANES * subset.order.size](self.problem, subset, queue, lanes, depth, rounds)
        _, _, chain, cut = queue.marks.tolist()
        return best if chain < 0 else Solution(queue.costs.item(BAR), best.bound, depth, chain, cut)

    def _deep_round(
        self, subset: Subset, depth: int, queue: Queue, best: Solution, threads: int
    ) -> Solution:
        most, tolerance = _TOGETHER if threads else 1, self.problem.tolerance
        picks = queue.picks[: _propose[1](queue, subset.stakes, tolerance, most)].tolist()

        def solved(at: int, side: int) -> Solution:
            chain, _, cut = queue.spans[at].tolist()
            other = queue.bounds[at, 0, LEFT] if side else queue.bounds[at + 1, 1, RIGHT]
            return self.solve(
                side_of(self.problem, subset, chain, cut, bool(side)),
                depth - 1,
                queue.costs.item(BAR) - other,
            )

        jobs = [partial(solved, at, side) for at in picks for side in (LEFT, RIGHT)]
        with threaded(jobs, max(threads, 1)) as calls:
            try:
                found = [call() for call in calls]
            except BaseException:  # After Ctrl-C, the other threads must not work on.
                self.deadline = -inf
                raise
        for pick, (left, right) in enumerate(zip(found[::2], found[1::2], strict=True)):
            if _record[1](
                queue, pick, left.bound, right.bound, cost := left.cost + right.cost, tolerance
            ):
                best = Solution(
                    cost,
                    best.bound,
                    depth,
                    queue.marks.item(CHAIN),
                    queue.marks.item(CUT),
                    (left, right),
                )
        return best


@InPlaceKernel
def _begin(queue: Queue, ends: Ints, of_none: float, of_all: float, bar: float) -> None:
    begin(queue, ends, of_none, of_all, bar)


@InPlaceKernel
def _propose(queue: Queue, stakes: Floats, tolerance: float, most: int) -> int:
    return propose(queue, stakes, tolerance, most, most)


@InPlaceKernel
def _record(
    queue: Queue, pick: int, left: float, right: float, cost: float, tolerance: float
) -> bool:
    return record(queue, pick, left, right, cost, tolerance)


@InPlaceKernel
def _leaf_loss(problem: Problem, rows: Indices, sums: Floats) -> tuple[float, float]:
    """Return the loss of some rows as one leaf, and their number if that has a limit."""
    ideal = merit = 0.0
    for row in rows:
        ideal += problem.ideal[row]
        for at in range(problem.starts[row], problem.starts[row + 1]):
            sums[problem.slot[at]] += problem.amount[at]
    for slot in range(problem.slots):
        merit = max(merit, sums[slot])
    return ideal - (sums[1] ** 2 / sums[0] if problem.is_regression else merit), sums[problem.slots]
