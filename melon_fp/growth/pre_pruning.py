"""Pre-pruning (section 4.3.1): a split is made only if the validation rows fare better with it."""

from typing import NamedTuple

import numpy as np

from melon_fp.arrays import Flags, Floats, Ints
from melon_fp.data.encoding import encode_rows
from melon_fp.data.table import Table
from melon_fp.growth.assembly import outputs_of
from melon_fp.growth.frontier import Frontier, Routes, children, root
from melon_fp.growth.job import Job
from melon_fp.growth.step import Level
from melon_fp.growth.summary import summarize
from melon_fp.tiers import Kernel
from melon_fp.tree.judge import Judge, judge_of, score, try_change, validation_rows
from melon_fp.tree.linear import Linear, value_of
from melon_fp.tree.routing import Tests, branch_for, parts_in
from melon_fp.tree.trace import Decision
from melon_fp.tree.voting import verdicts_of


class _Visit(NamedTuple):
    """The validation rows at a node, with the branch that each takes there."""

    path: tuple[int, ...]
    rows: Ints
    fractions: Floats
    branches: Ints


class Gate:
    """Judges each split of one growing tree against a leaf, with its children as leaves."""

    def __init__(self, job: Job[object], validation: Table[object]) -> None:
        truth, _ = validation_rows(job.schema, validation)
        needed = frozenset(c.name for c in job.schema.columns if c.kind != "empty")
        self._job, self._cells = job, encode_rows(job.schema, validation, needed)
        if job.recipe.max_terms > 1:  # A further column, for the sum that a node tests.
            self._cells = np.column_stack([self._cells, np.zeros(len(truth))])
        blends = outputs_of(job, summarize(job, root(job))[0]).repeat(len(truth), axis=0)
        self._judge = judge_of(job.schema, validation, blends, verdicts_of(job.schema, blends))
        self._loss = float(self._judge.losses.sum())
        self._splits: dict[int, _Visit] = {}
        self.decisions: list[Decision] = []

    def admit(self, frontier: Frontier, level: Level, offset: int, nodes: range) -> Routes:
        """Return the level's routes, without those of `nodes` whose split does not help."""
        job, (tests, _, routes) = self._job, level.splits
        batches = children(job, frontier, routes, offset, nodes)
        if not batches:
            return routes
        below = np.concatenate([outputs_of(job, summarize(job, b())[0]) for b in batches])
        own, admitted = outputs_of(job, level.summary), np.zeros(len(tests.width), bool)
        for node in filter(tests.width.item, nodes):
            span = slice(routes.first[node], routes.first[node + 1])
            outputs = below[span.start - routes.first[nodes.start] :][: tests.width[node]]
            outputs = np.where(routes.size[span, None] > 0, outputs, own[node])
            # In the order that `NO_BRANCH` and `GAP`, counted from the end, pick.
            outputs = np.vstack([outputs, own[node], routes.share[span] @ outputs])
            visit = self._visit(frontier, node)
            feature = level.combinations.get(node) or job.schema.columns[tests.column[node]].name
            if isinstance(feature, Linear):
                columns = dict(zip(job.schema.names, self._cells[visit.rows, :-1].T, strict=True))
                with np.errstate(all="ignore"):
                    self._cells[visit.rows, -1] = value_of(feature, job.schema, columns)
            made, change = _try_split[len(visit.rows)](
                self._judge, self._cells, tests, node, outputs - own[node], *visit[1:]
            )
            scores = score(self._judge, self._loss), score(self._judge, self._loss + change)
            self.decisions.append(Decision(visit.path, str(feature), *scores, bool(made)))
            if made:
                self._loss += change
                self._splits[offset + node], admitted[node] = visit, True
        return _only(routes, admitted)

    def _visit(self, frontier: Frontier, node: int) -> _Visit:
        if not frontier.depth:
            rows = np.arange(len(self._cells))
            return _Visit((), rows, np.ones(len(rows)), np.empty_like(rows))
        above = self._splits[frontier.parents.item(node)]
        branch, share = frontier.branches.item(node), frontier.share.item(node)
        parts = parts_in(above.branches, branch, share)
        taken = parts.nonzero()[0]
        fractions = above.fractions[taken] * parts[taken]
        return _Visit((*above.path, branch), above.rows[taken], fractions, np.empty_like(taken))


@Kernel
def _try_split(
    judge: Judge,
    cells: Floats,
    tests: Tests,
    node: int,
    differences: Floats,
    rows: Ints,
    fractions: Floats,
    branches: Ints,
) -> tuple[bool, float]:
    """Fill in `branches`, and put the split to the judge. `differences` are from the leaf's."""
    changes = np.empty((len(rows), differences.shape[1]))
    for i in range(len(rows)):
        branches[i] = branch_for(tests, node, cells[rows[i], tests.column[node]])
        for k in range(changes.shape[1]):
            changes[i, k] = fractions[i] * differences[branches[i], k]
    return try_change(judge, rows, changes, np.full(len(rows), np.nan), np.empty(len(rows)), False)


def _only(routes: Routes, nodes: Flags) -> Routes:
    """Return routes in which the other nodes have no children."""
    kept = nodes[routes.parent]
    first = np.append(0, (np.diff(routes.first) * nodes).cumsum())
    return Routes(routes.branch, first, routes.parent[kept], routes.share[kept], routes.size[kept])
