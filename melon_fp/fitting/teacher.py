"""The teacher: forests and boosted trees, blended in the shares that predict held-out rows best."""

from __future__ import annotations  # Naming `np.random` would import it.

import math
from collections.abc import Callable, Iterator
from functools import partial, reduce
from itertools import chain, combinations, islice
from typing import NamedTuple

import numpy as np
from attrs import evolve

from melon_fp.arrays import Flags, Floats
from melon_fp.data.schema import Y
from melon_fp.data.table import arrays
from melon_fp.ensemble.forest import Forest
from melon_fp.ensemble.gradient import Booster, added, repeated
from melon_fp.ensemble.losses import mean_loss
from melon_fp.ensemble.members import OutOfBag, resampled
from melon_fp.fitting.sample import Sample
from melon_fp.growth.grower import grow, grow_together
from melon_fp.growth.job import prepare
from melon_fp.growth.recipe import CART, Recipe
from melon_fp.parallel import threaded, threads_for
from melon_fp.tree.ensemble import Members
from melon_fp.tree.packing import pack
from melon_fp.tree.prediction import predictor_of

# The work that a teacher may take: the rows in all of a forest's trees, and in any one tree; and
# the cells in a round of boosting.
_FOREST_ROWS, _TREE_ROWS, _ROUND_CELLS = 400_000, 100_000, 400_000
_FEWEST_TREES, _MOST_TREES, _FEATURES = 12, 60, 0.3
# Boosting's depth, rate, penalty and share of rows.
_DEPTH, _RATE, _L2, _SUBSAMPLE = 4, 0.2, 3.0, 0.6
_FOLDS, _MOST_ROUNDS, _PATIENCE = 5, 120, 10
# Boosting grows a tree for each class, so beyond this many it is left to the forests.
_MOST_SCORES = 5
# What is assumed before any row is held out counts for so many rows.
FEW_ROWS = 12
# As a part of the mean rate.
_LEAST_RATE = 1e-4


class Teacher(NamedTuple):
    """A model of the sample, and what it says of each row when that row is held out."""

    ask: Callable[[Floats], Floats]  # from rows × columns to rows × outputs
    held_out: Floats  # rows × outputs
    asked: Flags  # which rows have been held out


def teacher_of(sample: Sample[Y], recipe: Recipe, seed: int, threads: int) -> Teacher:
    """Return the blend of a constant, a random forest, bagged trees and boosted trees."""
    (cells, targets, weights), classes = arrays(sample.table), len(sample.table.schema.classes)
    trees = min(
        max(_FOREST_ROWS // (len(targets) * (1 + classes // 100)), _FEWEST_TREES), _MOST_TREES
    )
    plain = evolve(recipe, criterion="entropy")
    drawing = evolve(plain, max_features=math.ceil(_FEATURES * len(cells)))
    random = np.random.default_rng(seed).spawn(4)
    jobs: list[Callable[[], Teacher]] = [
        partial(_constant, sample),
        partial(forest_of, sample, drawing, trees, random[0]),
        partial(forest_of, sample, plain, trees // 3, random[1]),
    ]
    if not sample.is_tiny:  # So few rows cannot tell boosting when to stop.
        if classes <= (2 if recipe.monotone else _MOST_SCORES):
            jobs.append(partial(_boosted, sample, plain, random[2]))
        if recipe.criterion == "poisson":
            jobs.append(partial(_boosted, sample, recipe, random[3]))
    with threaded(jobs, threads_for(cells.size * trees // 10, min(threads, 2))) as results:
        found = [result() for result in results]
    asked = np.all([each.asked for each in found], axis=0)
    if not asked.any():
        return found[0]
    shares = _best_shares(np.array([misses(sample, each.held_out, asked) for each in found]))
    # A few rows cannot tell the members apart, and the forest is the safest of them.
    shares += (np.eye(len(found))[1] - shares) * FEW_ROWS / (FEW_ROWS + sample.witnesses.sum())
    shares[shares < 0.02] = 0  # Not worth asking.
    used = [
        (share, each) for share, each in zip(shares / shares.sum(), found, strict=True) if share
    ]
    # Boosting can overshoot, as to a count below zero.
    low, high = (0, np.inf) if classes else (targets.min(), targets.max())
    if recipe.criterion == "poisson":  # No split could set apart rows whose rate is 0.
        low = max(low, _LEAST_RATE * np.average(targets, weights=weights))

    def ask(cells: Floats) -> Floats:
        return np.asarray(sum(share * each.ask(cells) for share, each in used)).clip(low, high)

    held_out = reduce(np.add, (share * each.held_out for share, each in used))
    return Teacher(ask, held_out.clip(low, high), asked)


def misses(sample: Sample[Y], outputs: Floats, rows: Flags) -> Floats:
    """Return errors whose squares add up to some rows' mean squared error, or Brier score."""
    _, targets, weights = arrays(sample.table)
    errors, targets, weights = outputs[rows], targets[rows], weights[rows]
    if sample.table.schema.classes:
        errors[np.arange(len(errors)), targets.astype(np.int64)] -= 1
    else:
        errors -= targets[:, None]
    errors *= np.sqrt(weights / weights.sum())[:, None]
    return errors


def _best_shares(errors: Floats) -> Floats:
    """Return the shares, none negative, of the blend with the least squared error."""
    flat = errors.reshape(count := len(errors), -1)
    gram = np.einsum("ik,jk->ij", flat, flat)
    gram = gram / (gram.max() or 1) + 1e-9 * np.eye(count)

    def solved(used: list[int]) -> Floats:
        shares = np.zeros(count)
        shares[used] = np.linalg.solve(gram[np.ix_(used, used)], np.ones(len(used)))
        return np.asarray(shares / shares.sum())

    subsets = (used for size in range(count) for used in combinations(range(count), size + 1))
    allowed = (shares for used in subsets if (shares := solved(list(used))).min() >= 0)
    return min(allowed, key=lambda shares: float(shares @ gram @ shares))


def _constant(sample: Sample[Y]) -> Teacher:
    ask = pack(grow(sample.table, CART(max_depth=0), threads=1)).outputs
    return Teacher(ask, ask(arrays(sample.table).cells.T), np.ones(len(sample.table), bool))


def forest_of(
    sample: Sample[Y], recipe: Recipe, trees: int, random: np.random.Generator
) -> Teacher:
    """Return a forest whose trees each leave out a third of the witnesses, or more of very many."""
    job, witnesses = prepare(sample.table, recipe, 1), sample.witnesses
    rate = 1 - min(2 / 3, _TREE_ROWS / len(witnesses))
    left_out = random.binomial(witnesses, rate, (trees, len(witnesses))) / witnesses
    left_out[(left_out == 1).all(axis=1)] = 0
    seeds = random.integers(2**62, size=trees).tolist()
    jobs = map(partial(resampled, job), job.weights * (1 - left_out), seeds)
    grown, bag = list(grow_together(jobs)), OutOfBag(job)
    for tree, shares in zip(grown, left_out, strict=True):
        bag.ask(tree, shares)
    return Teacher(
        predictor_of(Forest(job.schema, Members(grown))).outputs, bag.means(), bag.asked > 0
    )


def _boosted(sample: Sample[Y], recipe: Recipe, random: np.random.Generator) -> Teacher:
    """Return the mean of boosted models that each leave out a fold, stopped where those do best."""
    table, witnesses = sample.table, sample.witnesses
    (cells, targets, weights), least = arrays(table), min(5, 1 + len(table) // 30)
    shallow = evolve(recipe, max_depth=_DEPTH, max_features=0.5, min_samples_leaf=least)
    booster = Booster(table, shallow, 1)
    models = min(max(_ROUND_CELLS // (len(booster.start) * cells.size), 1), _FOLDS)
    folds = (random.multinomial(witnesses, [1 / _FOLDS] * _FOLDS).T / witnesses)[:models]
    held = [fold.nonzero()[0] for fold in folds]
    rows, purpose = np.concatenate(held), prepare(table, recipe, 1).purpose

    def samples() -> Iterator[Floats]:
        while True:
            drawn = random.binomial(
                witnesses, min(_SUBSAMPLE, _TREE_ROWS / len(table)), folds.shape
            )
            kept = (1 - folds) * drawn / witnesses
            yield weights * np.where(kept.any(axis=1, keepdims=True), kept, 1.0)

    def loss(scores: list[Floats]) -> float:
        together = np.hstack([own[:, at] for own, at in zip(scores, held, strict=True)])
        return mean_loss(
            table.schema, purpose, together, targets[rows], weights[rows] * folds[folds > 0]
        )

    l2 = _L2 * (math.exp(booster.start[0]) if purpose.criterion == "poisson" else 1.0)
    rounds = booster.rounds(samples(), _RATE, l2, int(random.integers(2**30)))
    played, kept, best = [], 0, [repeated(booster.start, len(table))] * models
    lowest = first = loss(best) if len(rows) else 0.0
    for trees, scores in islice(rounds, _MOST_ROUNDS if first else 0):
        played.append(trees)
        if (now := loss(scores)) < lowest - 2e-4 * first:
            kept, best, lowest = len(played), scores, now
        elif len(played) - kept >= _PATIENCE:
            break

    def ask(cells: Floats) -> Floats:
        start, each = repeated(booster.start, len(cells)), zip(*played[:kept], strict=True)
        scores = [added(start, chain.from_iterable(trees), cells) for trees in each] or [start]
        return np.asarray(np.mean(list(map(booster.loss.outputs, scores)), axis=0).T)

    asked = folds.sum(axis=0)
    said = reduce(np.add, map(np.multiply, folds, map(booster.loss.outputs, best)))
    return Teacher(ask, (said / np.maximum(asked, 1e-300)).T, asked > 0)
