"""The student: of a node's best splits, it takes the one whose finished subtree costs least."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Generic, TypeAlias

import numpy as np
from attrs import define, evolve

from melon_fp.arrays import Flags, Floats, Ints, Sparse, bounds_of
from melon_fp.data.schema import Y
from melon_fp.fitting.lesson import Lesson
from melon_fp.growth.assembly import Batch, Figures, assemble
from melon_fp.growth.findings import Choice
from melon_fp.growth.frontier import Frontier, children, root
from melon_fp.growth.job import ROW_TOLERANCE, Job, least_rows, prepare, with_class_weights
from melon_fp.growth.recipe import Recipe
from melon_fp.growth.search import choose, search
from melon_fp.growth.splitting import split
from melon_fp.growth.step import open_nodes
from melon_fp.growth.summary import Loads, summarize
from melon_fp.tree.packed import Packed
from melon_fp.tree.purpose import Purpose, class_weights_of, cost_matrix, stakes_of

# Looking ahead tries the best split of so many features, until it has visited so many cells.
_RIVALS, _MOST_WORK = 6, 60_000_000
# Among classes, a bit of log loss counts as this much of a mistake.
_BIT = 0.15
# A row with a new category stops at its split. Expecting a few keeps such splits low in the tree.
# More are expected of a small node, so that no test goes above them for what it gains by chance.
_NEWCOMERS, _DOUBT = 0.05, 10

_Pick: TypeAlias = Callable[[Frontier, Loads, Ints], Choice]


@define
class Student(Generic[Y]):
    """Grows trees that cost least: the loss of each leaf, and a price for it."""

    job: Job[Y]
    losses: Callable[[Floats, Floats, Sparse], Floats]  # from nodes' weights, impurities and counts
    floors: Floats  # by row: what it loses even in a leaf of its own
    crowded: Flags  # by column: whether it keeps getting new categories
    work: int = 0  # the cells visited so far

    @property
    def may_look_ahead(self) -> bool:
        """Whether the work so far leaves room for that."""
        return _RIVALS * self.work < _MOST_WORK

    def node_losses(self, tree: Packed[Y]) -> Floats:
        """Return what each node loses as a leaf."""
        _, weight, impurity, _, counts = tree.statistics
        return self.losses(weight, impurity, counts)

    def greedy(self, price: float) -> Packed[Y]:
        """Return the tree of the best split at each node that could pay for another leaf."""
        pick = partial(choose, self.job)
        return assemble(self.job, self._levels(root(self.job), price, pick, pick))[0]

    def looking_ahead(self, price: float) -> Packed[Y]:
        """Do as `greedy` does, but from the top down look ahead for as long as work allows."""
        most_work = _MOST_WORK - _RIVALS * self.work  # A level costs a tree for each rival.

        def pick(frontier: Frontier, loads: Loads, nodes: Ints) -> Choice:
            if not len(nodes) or self.work > most_work:
                return choose(self.job, frontier, loads, nodes)
            found, groups = search(self.job, frontier, loads, nodes, winner_only=False)
            best = (-found.gain).argsort(axis=0, kind="stable")[:_RIVALS]
            best[np.take_along_axis(found.gain, best, axis=0) == -np.inf] = -1
            tried = (Choice(nodes, columns, found, groups) for columns in best)
            costs = np.array([self._finished(frontier, choice, price) for choice in tried])
            cheapest = (costs <= costs.min(axis=0) * (1 + 1e-9)).argmax(axis=0)
            return Choice(nodes, best[cheapest, np.arange(len(nodes))], found, groups)

        return assemble(self.job, self._levels(root(self.job), price, pick, pick))[0]

    def _finished(self, frontier: Frontier, choice: Choice, price: float) -> Floats:
        """Return what each node costs if it is split so, grown on greedily, and pruned."""
        batches = list(self._levels(frontier, price, lambda *_: choice, partial(choose, self.job)))
        bounds = bounds_of(np.array([len(batch.parents) for batch in batches]))
        below = np.zeros(bounds[-1])
        for batch, start in zip(batches[::-1], bounds[-2::-1], strict=True):
            (weight, impurity, _, counts), tests = Figures.of(batch.figures), batch.tests
            as_leaf = self.losses(weight, impurity, counts) + price
            as_split = below[start : start + len(weight)]
            strays = _NEWCOMERS * self.crowded[tests.column] * (1 + _DOUBT / np.sqrt(1 + weight))
            as_split = as_split + strays * (as_leaf - as_split)
            as_split[tests.width == 0] = np.inf
            if start:
                np.add.at(below, batch.parents, np.minimum(as_leaf, as_split))
        return np.asarray(as_split[choice.nodes])

    def _levels(self, top: Frontier, price: float, first: _Pick, later: _Pick) -> Iterator[Batch]:
        job, made = self.job, 0
        pending: list[Callable[[], Frontier]] = [lambda: top]
        while pending:
            frontier = pending.pop()()
            (summary, loads), (rows, _, bounds) = summarize(job, frontier), frontier.entries
            figures, floors = Figures.of(summary), np.append(0, self.floors[rows].cumsum())[bounds]
            losses = self.losses(figures.weight, figures.impurity, figures.counts)
            avoidable = losses - np.diff(floors)
            nodes = open_nodes(job, frontier, summary, loads)
            choice = (later if made else first)(frontier, loads, nodes[avoidable[nodes] > price])
            tests, between, routes = split(job, frontier.entries, loads, choice)
            yield Batch(
                frontier.trees, frontier.parents, frontier.share, figures, tests, between, {}
            )
            pending += reversed(children(job, frontier, routes, made, range(len(avoidable))))
            made += len(avoidable)
            self.work += len(rows) * len(job.cells) * (1 + job.settings.classes // 12)


def student_of(
    lesson: Lesson[Y], recipe: Recipe, purpose: Purpose, crowded: Flags, threads: int
) -> Student[Y]:
    """Return what grows on a lesson. Its loss is the regression criterion, or mistakes and bits."""
    classes, rows = lesson.table.schema.classes, round(lesson.fractions.sum(), 6)
    least = math.ceil(least_rows(recipe.min_samples_leaf or 1, rows))
    stakes = stakes_of(purpose, classes)
    factors = np.maximum(class_weights_of(purpose, classes) * stakes, 1e-30)
    by_class = dict(zip(classes, factors.tolist(), strict=True)) or None
    own = evolve(recipe, min_samples_leaf=least, max_leaf_nodes=None, class_weight=by_class)
    job = prepare(lesson.table, own, threads)
    to_split = max(2 * least - ROW_TOLERANCE, least_rows(recipe.min_samples_split, rows))
    job = evolve(job, fractions=lesson.fractions, min_split=to_split)
    if not classes:
        return Student(job, lambda weight, each, _: weight * each, np.zeros(len(job.rows)), crowded)
    # With two classes, the stakes say all that the costs do.
    is_plain = not purpose.costs or len(classes) == 2
    costs = None if is_plain else cost_matrix(purpose, classes) / stakes[:, None]

    def losses(weight: Floats, entropy: Floats, counts: Sparse) -> Floats:
        masses = counts._replace(values=counts.values * factors[counts.columns])
        if costs is None:
            mistakes = weight - np.maximum.reduceat(masses.values, masses.bounds[:-1])
        else:
            mistakes = (masses.dense() @ costs).min(axis=1)
        return np.asarray(mistakes + _BIT * weight * entropy)

    mass = with_class_weights(job.weights * job.fractions, job.targets, factors)
    shares = mass / np.bincount(lesson.origins, mass)[lesson.origins]
    return Student(
        job, losses, mass * ((shares < 0.5) * is_plain - _BIT * np.log2(shares)), crowded
    )
