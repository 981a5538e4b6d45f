"""Random forests (Breiman, 2001), and bagging as their case with all features."""

import math
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np
from attrs import evolve, frozen
from numpy.typing import NDArray

from melon_fp.arrays import Floats
from melon_fp.checks import FLAG, whole
from melon_fp.data.schema import Y, Y_co
from melon_fp.data.table import Table
from melon_fp.ensemble.members import OutOfBag, resampled, seed_of
from melon_fp.evaluation.cluster import Workers
from melon_fp.evaluation.running import OnTable, run_all
from melon_fp.growth.grower import company, grow_together
from melon_fp.growth.job import Job, prepare
from melon_fp.growth.recipe import CART, Recipe
from melon_fp.parallel import thread_pool, threads_for
from melon_fp.tree.ensemble import Ensemble, Members
from melon_fp.tree.nodes import Tree
from melon_fp.tree.packed import Packed
from melon_fp.tree.purpose import decide

_FULL_TREE = CART()
# A pool of processes receives the table with every job, so trees go out in batches.
_MOST_JOBS = 50


@frozen(repr=False)
class Forest(Ensemble[Y_co]):
    """Trees whose probabilities, or values, are averaged.

    `out_of_bag` is the accuracy, or the root mean squared error, when each training row is put
    only to the trees that did not draw it. It is None if every tree drew every row.
    """

    out_of_bag: float | None = None

    method = "random_forest"

    if TYPE_CHECKING:  # Its trees predict its own labels.

        @property
        def trees(self) -> tuple[Tree[Y_co], ...]: ...

    def _outputs(self, cells: Floats) -> Floats:
        total = np.zeros((len(cells), len(self.schema.classes) or 1))
        every, ones = np.arange(len(cells)), np.ones(len(cells))
        for tree in self._trees.packed:
            tree.add_outputs(total, cells, every, ones)
        return total / len(self._trees.packed)


def random_forest(
    table: Table[Y],
    recipe: Recipe = _FULL_TREE,
    *,
    trees: int = 100,
    max_features: float | Literal["auto", "sqrt", "log2"] | None = "auto",
    bootstrap: bool = True,
    seed: int = 0,
    threads: int | None = None,
    executor: Workers | None = None,
) -> Forest[Y]:
    """Return trees that each saw a bootstrap sample of the rows, and a few features at each node.

    `"auto"` is the recipe's `max_features` if it has one, else `"sqrt"`, or a third for regression.
    `max_features=None` is bagging. Neither `threads` nor `executor` changes the result.

    >>> from melon_fp import accuracy, datasets
    >>> melons = datasets.watermelon("3.0")
    >>> accuracy(random_forest(melons, trees=25), melons)
    1.0
    """
    whole(1).check(trees=trees)
    whole(0).check(seed=seed)
    FLAG.check(bootstrap=bootstrap)
    job = prepare(table, recipe, threads)
    if max_features == "auto":
        max_features = recipe.max_features or ("sqrt" if job.schema.classes else 1 / 3)
    grow_some = partial(_grow_some, evolve(recipe, max_features=max_features), seed, bootstrap)
    workers = threads_for(job.cells.size * trees, job.threads)
    size = max(math.ceil(trees / _MOST_JOBS), min(company(job), math.ceil(trees / workers)))
    batches = [range(trees)[start : start + size] for start in range(0, trees, size)]
    with thread_pool(workers if executor is None else 1) as pool:
        jobs = (OnTable(partial(grow_some, batch), table) for batch in batches)
        results = run_all(jobs, len(batches), "random_forest", pool or executor)
    members = list(chain.from_iterable(results))
    # Another process sends back copies of the schema.
    grown = Members(evolve(member.tree, schema=job.schema) for member in members)
    score = _out_of_bag(job, members) if bootstrap else None
    return Forest(job.schema, grown, score, purpose=job.purpose)


class _Member(NamedTuple):
    tree: Packed[object]
    drawn: NDArray[np.uint8]  # a bit for each row


def _grow_some(
    recipe: Recipe, seed: int, bootstrap: bool, positions: range, table: Table[object]
) -> list[_Member]:
    job, drawn = prepare(table, recipe, 1), []

    def sample(position: int) -> Job[object]:
        weights = job.weights * _draws(job, seed, position) if bootstrap else job.weights
        drawn.append(np.packbits(weights > 0))
        return resampled(job, weights, seed_of(recipe, seed, position))

    grown = list(grow_together(map(sample, positions)))
    return list(map(_Member, grown, drawn))


def _draws(job: Job[object], seed: int, position: int) -> Floats:
    """Return how often the tree at a position draws each row. Rows of weight 0 are not drawn."""
    drawn = np.random.default_rng([seed, position]).integers(len(job.rows), size=len(job.rows))
    return np.bincount(job.rows.take(drawn), minlength=len(job.weights)).astype(np.float64)


def _out_of_bag(job: Job[object], members: list[_Member]) -> float | None:
    left_out = OutOfBag(job)
    for tree, drawn in members:
        left_out.ask(tree, np.unpackbits(drawn, count=len(job.targets)) == 0)
    misses = decide(job.purpose, job.schema.classes, left_out.means()) - job.targets
    weights = job.weights * (left_out.asked > 0)
    if not weights.any():
        return None
    if job.schema.classes:
        return float(np.average(misses == 0, weights=weights))
    return math.hypot(*(misses * np.sqrt(weights / weights.sum())).tolist())
