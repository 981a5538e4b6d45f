"""Growing an ensemble's small trees in one frontier, where they share the cost of each step."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

from melon_fp.growth.frontier import most_nodes
from melon_fp.growth.grower import grow_jobs
from melon_fp.growth.job import Job
from melon_fp.tree.packed import Packed

Y = TypeVar("Y")

_ROWS_TOGETHER = 200_000


def grow_together(jobs: Iterable[Job[Y]]) -> Iterator[Packed[Y]]:
    """Yield the trees of jobs that differ only in their rows, weights, targets and seeds."""
    pending = iter(jobs)
    for job in pending:
        yield from grow_jobs([job, *islice(pending, company(job) - 1)])


def company(job: Job[object]) -> int:
    """Return how many trees like this job's are best grown side by side."""
    # A budget of leaves is one tree's, and sums of columns need a copy of every entry's cells.
    if job.recipe.max_leaf_nodes or job.recipe.max_terms > 1:
        return 1
    size = len(job.targets) * (1 + job.rules.classes // 8)  # Each node counts every class.
    return max(1, min(_ROWS_TOGETHER // size, most_nodes(job)))
