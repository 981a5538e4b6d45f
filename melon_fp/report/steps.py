"""Growth as a sequence of values: the tree after each node is decided."""

from collections import deque
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import Generic

import numpy as np
from attrs import evolve, field, frozen

from melon_fp.data.schema import Y, Y_co
from melon_fp.data.table import Table
from melon_fp.display import framed
from melon_fp.growth.candidates import Candidate, candidates_of
from melon_fp.growth.frontier import Frontier, children, root
from melon_fp.growth.grower import grow
from melon_fp.growth.job import Job
from melon_fp.growth.recipe import Recipe
from melon_fp.growth.search import search
from melon_fp.growth.step import open_nodes, step
from melon_fp.growth.summary import summarize
from melon_fp.pruning.editing import grafted, subtree_at
from melon_fp.report.markdown import Markdown, as_html
from melon_fp.report.wording import Language, language_of
from melon_fp.report.worksheet import deep_enough, listing_job, worksheet
from melon_fp.tree.nodes import Tree, recast
from melon_fp.tree.packed import MOST_NODES


@frozen
class Step(Generic[Y_co]):
    """One node, decided. In `tree`, the nodes that still wait are leaves."""

    tree: Tree[Y_co]
    path: tuple[int, ...]
    candidates: tuple[Candidate, ...]  # none where growth stopped without a search
    _table: Table[Y_co] = field(eq=False, repr=False)
    _recipe: Recipe = field(eq=False, repr=False)

    def worksheet(self, *, max_rows: int = 20, language: Language | None = None) -> Markdown:
        """Return the sums behind this decision, by default in the language of the table."""
        table, recipe = self._table, self._recipe
        language = language_of(table.schema) if language is None else language
        return worksheet(table, recipe, path=self.path, max_rows=max_rows, language=language)

    def _repr_html_(self) -> str:
        halves = self.tree._repr_html_(), framed(as_html(self.worksheet()))
        sides = "".join(f'<div style="flex:1 1 24em;min-width:0">{half}</div>' for half in halves)
        return f'<div style="display:flex;flex-wrap:wrap;gap:1em">{sides}</div>'


def growth_steps(table: Table[Y], recipe: Recipe) -> Iterator[Step[Y]]:
    """Return a step for each node of `grow(table, recipe)`, lazily and level by level.

    >>> from melon_fp import ID3, datasets
    >>> first = next(growth_steps(datasets.watermelon("3.0-alpha", language="en"), ID3()))
    >>> first.path, first.tree
    ((), ThresholdSplit('sugar', 0.126, (Leaf('no'), Leaf('yes'))))
    """
    return _steps(table, listing_job(table, recipe))


def _steps(table: Table[Y], job: Job[Y]) -> Iterator[Step[Y]]:
    """Take the nodes from a grown tree, and their candidates from the grower's own frontiers."""
    grown = cache(lambda recipe: grow(table, recipe))
    waiting = deque([(tuple[int, ...](), root(job))])
    tree: Tree[Y] = recast(grown(deep_enough(job.recipe, 1)), ())
    while waiting:
        path, frontier = waiting.popleft()
        # As the depth doubles, all the growing costs at most a few times that of the last tree.
        node = subtree_at(grown(deep_enough(job.recipe, 2 ** len(path).bit_length())), path)
        if node.children:
            stump = recast(node, tuple(recast(child, ()) for child in node.children))
            tree = grafted(tree, path, stump)
            waiting.extend(((*path, i), each) for i, each in enumerate(_children(job, frontier)))
        yield Step(tree, path, _candidates(job, frontier), table, job.recipe)


def _children(job: Job[object], frontier: Frontier) -> Iterator[Frontier]:
    """Yield a frontier for each child of a lone node."""
    routes = step(job, frontier, MOST_NODES).splits.routes
    for later in children(job, frontier, routes, 0, range(1)):
        rows, fractions, bounds = (batch := later()).entries
        for i, (start, stop) in enumerate(pairwise(bounds.tolist())):
            alone = root(evolve(job, rows=rows[start:stop], fractions=fractions[start:stop]))
            seeds = None if batch.seeds is None else batch.seeds[i : i + 1]
            yield alone._replace(depth=batch.depth, seeds=seeds)


def _candidates(job: Job[object], frontier: Frontier) -> tuple[Candidate, ...]:
    """Return what the search sees at a lone node: if it draws, only the features that can win."""
    summary, loads = summarize(job, frontier)
    if not len(nodes := open_nodes(job, frontier, summary, loads)):
        return ()
    there = evolve(job, rows=frontier.entries.rows, fractions=frontier.entries.fractions)
    if frontier.seeds is None:
        return candidates_of(there)
    drawn = search(job, frontier, loads, nodes, winner_only=False)[0].gain[:, 0] > -np.inf
    ordered, categorical = (columns[drawn[columns]] for columns in (job.ordered, job.categorical))
    there = evolve(there, ordered=ordered, categorical=categorical, features_per_node=len(drawn))
    return tuple(record for record in candidates_of(there) if record.separates)
