"""Growing from parts: a level is a few folds over the parts, and the tree is a fold of levels."""

from collections.abc import Callable, Iterable, Sequence, Sized
from functools import partial
from itertools import dropwhile
from typing import TypeVar, cast

import numpy as np
from attrs import frozen
from pyrsistent import pvector
from pyrsistent.typing import PVector
from toolz import concat, iterate, partition_all

from melon_fp.arrays import Floats, Ints, bounds_of
from melon_fp.checks import whole
from melon_fp.data.schema import Y
from melon_fp.errors import DataError
from melon_fp.evaluation.cluster import Workers
from melon_fp.folding.bins import Grid, grids_of, nodes_at_once
from melon_fp.folding.deciding import decided, in_order
from melon_fp.folding.gathering import Subtree, finished, grafted
from melon_fp.folding.part import (
    CHANGED,
    Ask,
    Crown,
    Part,
    Reach,
    Shard,
    both_marked,
    checked_parts,
    loaded,
    marked,
)
from melon_fp.folding.sums import Sums, node_sums, summed_up
from melon_fp.folding.survey import Survey, check_options, job_of, joined, survey_of
from melon_fp.folding.workers import Held, held
from melon_fp.growth.assembly import Batch, Figures, assemble
from melon_fp.growth.frontier import root
from melon_fp.growth.job import Job
from melon_fp.growth.recipe import Recipe
from melon_fp.growth.step import open_nodes
from melon_fp.parallel import thread_count, thread_pool, threads_for
from melon_fp.tree.nodes import Tree
from melon_fp.tree.packed import MOST_NODES
from melon_fp.tree.packing import unpack
from melon_fp.tree.routing import GAP, Tests, Wiring

A = TypeVar("A")
_MAX_ROWS = whole(0)


def grow_parts(
    parts: Iterable[Part[Y]],
    recipe: Recipe,
    *,
    executor: Workers | None = None,
    max_rows: int = 20_000,
) -> Tree[Y]:
    """Return the tree that `grow` gives on all the parts together, holding one at a time.

    A part is a table, a sequence of `(row, label)` or `(row, label, weight)` tuples, or a function
    that returns either. A node with at most `max_rows` rows is gathered and finished by `grow`.

    >>> from melon_fp import ID3, datasets, grow
    >>> melons = datasets.watermelon("2.0-alpha")
    >>> grow_parts([melons[:5], melons[5:]], ID3(), max_rows=0) == grow(melons, ID3())
    True
    """
    check_options(recipe)
    _MAX_ROWS.check(max_rows=max_rows)
    parts = checked_parts(parts)
    # A caller's function need not be safe in threads, and two parts at a time take more memory.
    sizes = [len(part) for part in parts if isinstance(part, Sized)]
    is_threaded = executor is None and len(sizes) == len(parts)
    threads = threads_for(sum(sizes), thread_count(None)) if is_threaded else 1
    with thread_pool(threads) as pool, held(parts, loaded, executor or pool) as shards:
        survey, mark = shards.fold(
            partial(marked, _surveyed), partial(both_marked, joined), "surveying"
        )
        job = cast("Job[Y]", job_of(survey, recipe, None))
        work = _Work(shards, mark, job, grids_of(survey.sample), max_rows)
        none = np.array([-1])
        start = _Progress(pvector(), pvector(), none, none[:0], np.ones(1), 0)
        levels = iterate(partial(_next_level, work), start)
        done = next(dropwhile(lambda level: len(level.parents), levels))
    return unpack(*assemble(job, grafted(done.levels, done.subtrees)))


@frozen(eq=False)
class _Work:
    """All that stays the same from level to level."""

    shards: Held[Shard]
    mark: int
    job: Job[object]
    grids: Sequence[Grid]
    max_rows: int


@frozen(eq=False)
class _Progress:
    """The levels that are decided, and the frontier below them."""

    levels: PVector[Batch]
    subtrees: PVector[Subtree]
    parents: Ints  # by node of the frontier
    gap_branch: Ints  # by node of the levels
    whole: Floats  # by node of the frontier: 1 if it has learnt to take the gaps, else 0
    entries: int  # at the frontier's parents


def _next_level(work: _Work, above: _Progress) -> _Progress:
    """Add up the frontier's nodes, split the large ones from tallies, and finish the small ones."""
    job, depth, made = work.job, len(above.levels), len(above.gap_branch)
    share, sums = _shares_and_sums(work, above)
    ask = _asking(work, above, share)
    summary, loads, units = summed_up(ask, job, sums)
    nodes = open_nodes(job, root(job)._replace(depth=depth), summary, loads)
    is_small = sums.entries[nodes] <= work.max_rows
    subtrees = finished(ask, job, nodes[is_small], sums.entries, depth)
    decide = partial(decided, ask, job, work.grids, sums, summary, loads, units, MOST_NODES - made)
    batches = partition_all(nodes_at_once(work.grids, loads.totals.shape[1]), nodes[~is_small])
    _, tests, between, gap_branch = in_order(
        concat(map(decide, map(np.array, batches))), len(share)
    )
    trees = np.zeros(len(share), np.int64)
    level = Batch(trees, above.parents, share, Figures.of(summary), tests, between, {})
    parents = np.arange(len(share)).repeat(tests.width)
    branches = np.arange(len(parents)) - bounds_of(tests.width)[parents]
    return _Progress(
        levels=above.levels.append(level),
        subtrees=above.subtrees.extend((made + node, grown) for node, grown in subtrees),
        parents=made + parents,
        gap_branch=np.append(above.gap_branch, gap_branch),
        whole=1.0 * (branches == gap_branch[parents]),
        entries=sums.entries[tests.width > 0].sum(),
    )


def _shares_and_sums(work: _Work, above: _Progress) -> tuple[Floats, Sums]:
    """Weigh the branches without the rows that are shared, and again with them if there are any."""
    sums = node_sums(_asking(work, above, above.whole), work.job)
    if not above.levels:
        return above.whole, sums
    known, siblings = sums.rounded[:, 0], above.parents - above.parents[0]
    is_shared = above.gap_branch[above.parents] == GAP
    share = np.where(is_shared, known / np.bincount(siblings, known)[siblings], above.whole)
    if sums.entries.sum() < above.entries:
        sums = node_sums(_asking(work, above, share), work.job)
    return share, sums


def _asking(work: _Work, above: _Progress, share: Floats) -> Ask:
    """Return the way to ask all the parts about their rows at the frontier."""
    tests = Tests.stack([*(level.tests for level in above.levels), Tests.of_leaves(len(share))])
    shares = np.concatenate([*(level.share for level in above.levels), share])
    gap_branch = np.append(above.gap_branch, np.full(len(share), GAP))
    wiring = Wiring(tests, 1 + bounds_of(tests.width)[:-1], shares, gap_branch)
    crown = Crown(work.job.schema, work.job.class_weights, wiring, len(share))

    def ask(question: Callable[[Reach], A], merge: Callable[[A, A], A], doing: str) -> A:
        asked, doing = partial(_at_frontier, question, crown), f"depth {len(above.levels)}: {doing}"
        answer, mark = work.shards.fold(partial(marked, asked), partial(both_marked, merge), doing)
        if mark != work.mark:
            raise DataError(CHANGED)
        return cast(A, answer)

    return ask


def _surveyed(shard: Shard) -> Survey:
    return survey_of(shard.table)


def _at_frontier(question: Callable[[Reach], A], crown: Crown, shard: Shard) -> A:
    return question(shard.reach(crown))
