"""Pre-pruning (section 4.3.1): a split is made only if the validation rows fare better with it."""

from itertools import pairwise, starmap

import numpy as np

from melon_fp.arrays import Flags, Floats, Ints, Sparse, bounds_of, read_only
from melon_fp.data.encoding import encode_rows
from melon_fp.data.table import Table
from melon_fp.growth.assembly import Figures, statistics_of
from melon_fp.growth.frontier import Frontier, Routes, children, root
from melon_fp.growth.job import Job
from melon_fp.growth.step import Level
from melon_fp.growth.summary import Summary, summarize
from melon_fp.tree.judge import IF_BETTER, Moves, judge_of, score, start, try_moves
from melon_fp.tree.linear import Linear, value_of
from melon_fp.tree.routing import GAP, Wiring, route, visits
from melon_fp.tree.trace import Decision


class Gate:
    """Judges each split of one growing tree against a leaf, with its children as leaves."""

    def __init__(self, job: Job[object], validation: Table[object]) -> None:
        self._job, self._judge = job, judge_of(job.schema, job.purpose, validation)
        needed = frozenset(c.name for c in job.schema.columns if c.kind != "empty")
        self._cells, size = encode_rows(job.schema, validation, needed), len(validation)
        if job.recipe.max_terms > 1:  # A further column, for the sum that a node tests.
            self._cells = np.column_stack([self._cells, np.zeros(size)])
        rows, fractions = np.arange(size, dtype=np.uint32), np.ones(size)
        nodes = self._outputs([summarize(job, root(job))[0]], np.array([-1]))
        self._loss = start(self._judge, *nodes, rows, np.zeros(size, np.int64), fractions)
        # By parent and branch: a node's path, and the validation rows that reach it.
        self._arrivals = {(-1, 0): (tuple[int, ...](), rows, fractions)}
        self.decisions: list[Decision] = []

    def admit(self, frontier: Frontier, level: Level, offset: int, nodes: range) -> Routes:
        """Return the level's routes, without those of `nodes` whose split does not help."""
        job, (tests, _, routes), count = self._job, level.splits, len(frontier.parents)
        if not (batches := children(job, frontier, routes, offset, nodes)):
            return routes
        # The frontier's nodes, followed by the children of `nodes` as leaves.
        below = slice(routes.first[nodes.start], routes.first[nodes.stop])
        parent = np.append(np.arange(count), routes.parent[below])
        outputs = self._outputs([level.summary, *(summarize(job, b())[0] for b in batches)], parent)
        first, share = routes.first[parent] - below.start + count, np.ones(len(parent))
        share[count:], is_split = routes.share[below], np.arange(len(parent)) < count
        stumps = Wiring(tests.at(parent, is_split), first, share, np.full(len(parent), GAP))

        admitted = np.zeros(count, bool)
        for node in filter(tests.width.item, nodes):
            place = frontier.parents.item(node), frontier.branches.item(node)
            path, rows, fractions = self._arrivals.pop(place)
            feature = level.combinations.get(node) or job.schema.names[tests.column[node]]
            if isinstance(feature, Linear):
                columns = dict(zip(job.schema.names, self._cells[rows, :-1].T, strict=True))
                with np.errstate(all="ignore"):
                    self._cells[rows, -1] = value_of(feature, job.schema, columns)
            cells = read_only(self._cells.view())
            rows, ends, fractions = visits(route(stumps, cells, rows, fractions, root=node))
            moves = Moves(rows, fractions, np.full(len(rows), node), ends)
            made, change = try_moves[len(rows)](self._judge, *outputs, moves, IF_BETTER)
            scores = score(self._judge, self._loss), score(self._judge, self._loss + change)
            self.decisions.append(Decision(path, str(feature), *scores, bool(made)))
            if made:
                self._loss, admitted[node] = self._loss + change, True
                edges = ends.searchsorted(first[node] + np.arange(tests.width[node] + 1))
                for branch, span in enumerate(starmap(slice, pairwise(edges.tolist()))):
                    arrival = (*path, branch), rows[span], fractions[span]
                    self._arrivals[offset + node, branch] = arrival
        return _only(routes, admitted)

    def _outputs(self, summaries: list[Summary], parent: Ints) -> tuple[Sparse, Floats]:
        """Return the outputs and the labels of some nodes."""
        figures = Figures.stack(summaries)
        # An empty node of the frontier is never split, so any other may stand in for its parent.
        parent = np.where(figures.weight[parent] > 0, parent, figures.weight.argmax())
        target, _, _, distribution, _ = statistics_of(self._job, figures, parent)
        return distribution if self._job.schema.classes else Sparse.of(target[:, None]), target


def _only(routes: Routes, nodes: Flags) -> Routes:
    """Return routes in which the other nodes have no children."""
    kept = nodes[routes.parent]
    first = bounds_of(np.diff(routes.first) * nodes)
    return Routes(routes.branch, first, routes.parent[kept], routes.share[kept], routes.size[kept])
