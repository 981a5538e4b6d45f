"""Bring the rows of small nodes together, and finish each node with the ordinary grower."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from operator import add
from typing import NamedTuple, TypeAlias

import numpy as np
from attrs import evolve

from melon_fp.arrays import Floats, Ints, gather
from melon_fp.data.table import Arrays, Table, arrays
from melon_fp.folding.bins import ANSWER_SIZE
from melon_fp.folding.deciding import Decided, in_order
from melon_fp.folding.part import Ask, Reach
from melon_fp.growth.assembly import Batch, joined_batches
from melon_fp.growth.grower import batches_of
from melon_fp.growth.job import Job
from melon_fp.growth.ranks import ranks_of

# A node that was gathered, and the batches that grew from it. The first is the node itself.
Subtree: TypeAlias = tuple[int, tuple[Batch, ...]]


class _Rows(NamedTuple):
    """One part's rows at some nodes."""

    cells: Floats
    targets: Floats
    weights: Floats
    fractions: Floats
    bounds: Ints


def finished(
    ask: Ask, job: Job[object], nodes: Ints, entries: Ints, depth: int
) -> Iterator[Subtree]:
    """Yield each of `nodes` with its subtree. Only so many rows are fetched at a time."""
    limit = job.recipe.max_depth
    job = evolve(job, recipe=evolve(job.recipe, max_depth=limit and limit - depth))
    rounds = entries[nodes].cumsum() // (1 + 2 * ANSWER_SIZE // (3 + len(job.cells)))
    for batch in np.split(nodes, np.diff(rounds).nonzero()[0] + 1) if len(nodes) else ():
        answers = ask(partial(_rows_at, batch), add, "gathering")
        for at, node in enumerate(batch.tolist()):
            own = (
                [part[..., bounds[at] : bounds[at + 1]] for part in parts]
                for *parts, bounds in answers
            )
            yield node, _grown(job, *map(np.hstack, zip(*own, strict=True)))


def _rows_at(nodes: Ints, reach: Reach) -> tuple[_Rows, ...]:
    entries, bounds = gather(reach.bounds[nodes], reach.bounds[nodes + 1])
    cells, targets, weights = (
        array.take(reach.rows[entries], axis=-1) for array in arrays(reach.table)
    )
    return (_Rows(cells, targets, weights, reach.fractions[entries], bounds),)


def _grown(
    job: Job[object], cells: Floats, targets: Floats, weights: Floats, fractions: Floats
) -> tuple[Batch, ...]:
    ranks = ranks_of(Table(job.schema, Arrays(cells, targets, weights)), job.threads)
    rows = np.arange(len(targets), dtype=np.uint32)
    own = evolve(
        job,
        cells=cells,
        ranks=ranks,
        targets=targets,
        weights=weights,
        rows=rows,
        fractions=fractions,
    )
    return tuple(batches_of(own))


def grafted(levels: Iterable[Batch], subtrees: Sequence[Subtree]) -> Iterator[Batch]:
    """Yield the batches of the whole tree: the levels, with each subtree growing from its node."""
    top = joined_batches(levels)
    made, unused = len(top.parents), top.parents
    roots = (
        Decided(np.array([node]), root.tests, root.between, unused[:1])
        for node, (root, *_) in subtrees
    )
    _, tests, between, _ = in_order(
        [Decided(np.arange(made), top.tests, top.between, unused), *roots], made
    )
    yield top._replace(tests=tests, between=between)
    for node, (_, *below) in subtrees:
        offset = made - 1
        for batch in below:
            yield batch._replace(parents=np.where(batch.parents, batch.parents + offset, node))
            made += len(batch.parents)
