"""The step that growth repeats: look at a frontier of nodes, and decide how to split each."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from melon_fp.arrays import Floats, Ints
from melon_fp.growth.frontier import Frontier, total_weights
from melon_fp.growth.job import Job
from melon_fp.growth.oblique import Choice, with_combinations
from melon_fp.growth.search import best_features, search
from melon_fp.growth.splitting import Splits, split
from melon_fp.growth.summary import Loads, Summary, summarize
from melon_fp.tree.linear import Linear


class Level(NamedTuple):
    """A frontier's nodes, decided."""

    summary: Summary
    splits: Splits
    decrease: Floats  # by node: its split's fall in impurity, times its share of all the weight
    combinations: Mapping[int, Linear]  # by node, where the test is on a sum of columns


def step(job: Job[object], frontier: Frontier) -> Level:
    """Do for a whole frontier what figure 4.2 does for one node."""
    summary, loads = summarize(job, frontier)
    nodes = open_nodes(job, frontier, summary, loads)
    decrease = np.zeros(len(summary.size))
    found, groups = search(job, frontier, loads, nodes, winner_only=not job.rules.by_ratio)
    columns = nodes
    if len(nodes):
        best = best_features(job, frontier, loads, nodes, found)
        columns = np.where(best.any(axis=0), best.argmax(axis=0), -1)  # The earliest wins a tie.
    choice = Choice(job, frontier.entries, columns, found, {})
    if job.recipe.max_terms > 1:
        choice = with_combinations(choice, frontier, summary, loads, nodes)
    job, entries, columns, found, combinations = choice
    if job.recipe.min_impurity_decrease or job.recipe.max_leaf_nodes:
        gain, tolerance = found.gain[columns, np.arange(len(nodes))], loads.tolerance[nodes]
        with np.errstate(all="ignore"):  # The variance of huge targets is infinite.
            unit = loads.unit[nodes] * (summary.weight / total_weights(frontier))[nodes]
            decrease[nodes] = np.where(gain > tolerance, gain * unit, 0.0)
            columns[(gain + tolerance) * unit < job.recipe.min_impurity_decrease] = -1
    splits = split(job, entries, loads, nodes, columns, found, groups)
    return Level(summary, splits, decrease, combinations)


def open_nodes(job: Job[object], frontier: Frontier, summary: Summary, loads: Loads) -> Ints:
    """Return the nodes that are impure, large enough and not too deep."""
    if frontier.depth == job.recipe.max_depth or not len(job.cells):
        return np.empty(0, np.int64)
    return ((loads.cost > 0) & (summary.size > job.min_split)).nonzero()[0]
