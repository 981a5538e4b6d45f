"""The step that growth repeats: look at a frontier of nodes, and decide how to split each."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from melon_fp.arrays import Floats, Ints
from melon_fp.growth.findings import Choice
from melon_fp.growth.frontier import Frontier, total_weights
from melon_fp.growth.job import Job
from melon_fp.growth.oblique import with_combinations
from melon_fp.growth.search import choose
from melon_fp.growth.splitting import Splits, split
from melon_fp.growth.summary import Loads, Summary, summarize
from melon_fp.tree.criteria import is_own
from melon_fp.tree.linear import Linear

_NO_COMBINATIONS: Mapping[int, Linear] = {}


class Level(NamedTuple):
    """A frontier's nodes, decided."""

    summary: Summary
    splits: Splits
    decrease: Floats  # by node: its split's fall in impurity, times its share of all the weight
    combinations: Mapping[int, Linear]  # by node, where the test is on a sum of columns


def step(job: Job[object], frontier: Frontier, room: int) -> Level:
    """Do for a whole frontier what figure 4.2 does for one node, with room for so many more."""
    summary, loads = summarize(job, frontier)
    choice = choose(job, frontier, loads, open_nodes(job, frontier, summary, loads))
    entries, combinations = frontier.entries, _NO_COMBINATIONS
    if job.recipe.max_terms > 1:
        job, entries, choice, combinations = with_combinations(
            job, frontier, summary, loads, choice
        )
    choice, decrease = decreasing_enough(job, frontier, summary, loads, choice)
    return Level(summary, split(job, entries, loads, choice, room), decrease, combinations)


def open_nodes(job: Job[object], frontier: Frontier, summary: Summary, loads: Loads) -> Ints:
    """Return the nodes that are impure, large enough and not too deep."""
    if frontier.depth == job.recipe.max_depth or not len(job.cells):
        return np.empty(0, np.int64)
    return np.logical_and(loads.cost, summary.size > job.min_split).nonzero()[0]


def decreasing_enough(
    job: Job[object], frontier: Frontier, summary: Summary, loads: Loads, choice: Choice
) -> tuple[Choice, Floats]:
    """Drop the splits under `min_impurity_decrease`. Return the decreases too, if a limit asks."""
    decrease, (nodes, columns, found, _) = np.zeros(len(summary.size)), choice
    may_rise = is_own(job.settings.criterion)
    if not (job.recipe.min_impurity_decrease or job.recipe.max_leaf_nodes or may_rise):
        return choice, decrease
    gain, tolerance = found.gain[columns, np.arange(len(nodes))], loads.tolerance[nodes]
    with np.errstate(all="ignore"):  # The variance of huge targets is infinite.
        unit = loads.unit[nodes] * (summary.weight / total_weights(frontier))[nodes]
        decrease[nodes] = np.where(gain > tolerance, gain * unit, 0.0)
        too_small = (gain + tolerance) * unit < job.recipe.min_impurity_decrease
    return choice._replace(columns=np.where(too_small, -1, columns)), decrease
