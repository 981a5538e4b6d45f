"""On tables too large for exact fractions, every split is the one that trying them all finds.

The grower skips ranges of thresholds that cannot win, but only in nodes with many rows.
"""

from itertools import product
from typing import NamedTuple

import numpy as np
import pytest

import melon_fp as mf
from melon_fp import tiers
from tests.strategies import CRITERIA
from tests.trees import close


class Best(NamedTuple):
    column: int
    threshold: float
    gaps_go: int | None
    gain: float
    ratio: float


def information(weights):
    shares = weights / weights.sum(axis=-1, keepdims=True)
    return -(shares * np.log2(np.where(shares > 0, shares, 1))).sum(axis=-1)


def cost(sums, criterion):
    """Return weight × impurity, from sums of (rows, weight, class weights or moments)."""
    weight, rest = sums[..., 1], sums[..., 2:]
    if criterion == "regression":
        return rest[..., 1] - rest[..., 0] ** 2 / weight
    if criterion == "gini":
        return weight - (rest**2).sum(axis=-1) / weight
    return weight * information(rest)


def statistics(labels, weights, parts, criterion):
    weights = weights * parts
    if criterion == "regression":
        centred = labels - np.average(labels, weights=weights)
        rest = np.column_stack([centred, centred**2])
    else:
        rest = labels[:, None] == np.unique(labels)
    return np.column_stack([parts, weights, weights[:, None] * rest])


def best_threshold(column, values, stats, criterion, recipe, slack):
    """Score every threshold of a column, in the order that breaks ties."""
    known = ~np.isnan(values)
    order = np.argsort(values[known])
    ordered, rows, gaps = values[known][order], stats[known][order], stats[~known].sum(axis=0)
    ends = np.flatnonzero(ordered[1:] > ordered[:-1])
    thresholds = (ordered[ends] + ordered[ends + 1]) / 2
    left, right = rows.cumsum(axis=0)[ends], rows[::-1].cumsum(axis=0)[::-1][ends + 1]
    sides = np.stack([left, right], axis=1)
    if recipe.missing == "learn" and known.any() and not known.all():
        gaps_go = [1, 0] * len(ends) + [1]
        thresholds = np.append(thresholds.repeat(2), np.inf)
        sides = np.concatenate([sides.repeat(2, axis=0), [[rows.sum(axis=0), 0 * gaps]]])
        sides[np.arange(len(sides)), gaps_go] += gaps
        sizes = sides[..., 0]
    else:
        gaps_go = [None] * len(ends)
        sizes = sides[..., 0] + gaps[0] * sides[..., 1] / sides[..., 1].sum(axis=1, keepdims=True)
    allowed = sizes.min(axis=1) >= (recipe.min_samples_leaf or 0) - 1e-9
    if not allowed.any():
        return None
    fall = cost(sides.sum(axis=1), criterion) - cost(sides, criterion).sum(axis=1)
    gains = np.where(allowed, fall / stats[:, 1].sum(), -np.inf)
    i = np.argmax(gains >= gains.max() - slack)
    return Best(column, thresholds[i], gaps_go[i], gains[i], gains[i] / information(sides[i, :, 1]))


def best_split(rows, stats, criterion, recipe):
    total = stats.sum(axis=0)
    slack = 1e-11 * cost(total, criterion) / total[1]
    found = (best_threshold(j, v, stats, criterion, recipe, slack) for j, v in enumerate(rows.T))
    if not (bests := [best for best in found if best]):
        return None
    if criterion == "c45":
        bests = [b for b in bests if b.gain >= np.mean([b.gain for b in bests]) - slack]
    scores = np.array([b.ratio if criterion in ("c45", "gain_ratio") else b.gain for b in bests])
    return bests[np.argmax(scores >= scores.max() - slack)]


def check(node, rows, labels, weights, parts, criterion, recipe, depth=0):
    assert node.weight == close((weights * parts).sum())
    best = None
    if depth != recipe.max_depth and len(set(labels)) > 1 and parts.sum() > 1 + 1e-9:
        best = best_split(rows, statistics(labels, weights, parts, criterion), criterion, recipe)
    if best is None:
        assert isinstance(node, mf.Leaf)
        return
    assert (node.feature, node.threshold) == (f"x{best.column}", close(best.threshold)), best
    values = rows[:, best.column]
    sides = values <= node.threshold, values > node.threshold
    known = np.array([(weights * parts)[side].sum() for side in sides])
    shares = known / known.sum() if best.gaps_go is None else np.eye(2)[best.gaps_go]
    assert node.shares == close(tuple(shares))
    for child, side, share in zip(node.children, sides, shares, strict=True):
        below = parts * np.where(np.isnan(values), share, side)
        kept = below > 0
        subset = rows[kept], labels[kept], weights[kept], below[kept]
        check(child, *subset, criterion, recipe, depth + 1)


def awkward_data(rng, n_rows, n_classes, gaps):
    """Return columns that are smooth, skewed, rounded, clipped, few-valued, mirrored, sparse."""
    a, b, c, d, e = rng.normal(size=(5, n_rows))
    signal = rng.choice([0, 1, 1, 5]) * (a * b + np.sin(3 * c) + (d > 1)) + rng.normal(size=n_rows)
    rows = np.column_stack([a, np.exp(3 * b), c.round(1), np.maximum(d, 0.8), e.round(), -a])
    rows = np.column_stack([rows, np.where(np.abs(signal) * rng.random(n_rows) > 1, signal, 0)])
    if gaps:
        rows[rng.random(rows.shape) < [0.1, 0, 0.5, 0.02, 0.2, 0.1, 0.05]] = np.nan
        rows[signal > np.quantile(signal, 0.9), 1] = np.nan
    if not n_classes:
        return rows, signal.round(rng.choice([0, 6]))
    return rows, np.digitize(signal, np.quantile(signal, np.sort(rng.random(n_classes - 1))))


CASES = list(product([*CRITERIA, "regression"], [None, "share", "learn"], [100, 400, 1500, 5000]))


@pytest.mark.parametrize("weighted", [False, True], ids=["unweighted", "weighted"])
@pytest.mark.parametrize(("criterion", "missing", "n_rows"), CASES)
def test_every_threshold_is_the_best_one(criterion, missing, n_rows, weighted):
    rng = np.random.default_rng([CASES.index((criterion, missing, n_rows)), weighted])
    regression = criterion == "regression"
    n_classes = 0 if regression else rng.choice([2, 2, 3, 12])
    rows, labels = awkward_data(rng, n_rows, n_classes, gaps=missing is not None)
    weights = np.ones(n_rows)
    if weighted:
        weights = rng.lognormal(size=n_rows) if rng.random() < 0.5 else rng.integers(1, 4, n_rows)
    recipe = mf.CART(
        criterion="gini" if regression else criterion,
        missing=missing or "learn",
        max_depth=5,
        **({"min_samples_leaf": int(rng.choice([3, n_rows // 8]))} if rng.random() < 0.4 else {}),
    )
    task = "regression" if regression else "classification"
    table = mf.table(rows, labels, weights=weights if weighted else None, task=task)
    with tiers.forced("compiled"):
        tree = mf.grow(table, recipe)
    assert tree.children
    check(tree, rows, labels, weights, np.ones(n_rows), criterion, recipe)


@pytest.mark.parametrize("criterion", ["gini", "entropy", "regression"])
@pytest.mark.parametrize("period", [1, 2, 7, 50])
def test_the_lowest_of_many_equal_thresholds_wins(criterion, period):
    rows = np.arange(700.0)[:, None]
    labels = np.arange(700) // period % 2
    regression = criterion == "regression"
    recipe = mf.CART(criterion="gini" if regression else criterion, max_depth=6)
    table = mf.table(rows, labels, task="regression" if regression else "classification")
    check(mf.grow(table, recipe), rows, labels, np.ones(700), np.ones(700), criterion, recipe)


@pytest.mark.parametrize("gaps", [False, True])
@pytest.mark.parametrize(
    ("criterion", "n_classes", "n_levels"),
    [("gini", 2, 13), ("entropy", 2, 13), ("regression", 9, 13), ("gini", 5, 10)],
)
def test_two_groups_of_categories_are_the_best_two(criterion, n_classes, n_levels, gaps):
    rng = np.random.default_rng([n_classes, n_levels, gaps])
    codes = rng.integers(0, n_levels + gaps, 600)
    labels, weights = rng.integers(0, n_classes, 600), rng.uniform(0.5, 2, 600)
    regression = criterion == "regression"
    rows = [(f"level {code}" if code < n_levels else None,) for code in codes]
    task = "regression" if regression else "classification"
    recipe = mf.CART(criterion="gini" if regression else criterion, max_depth=1)
    tree = mf.grow(mf.table(rows, labels, weights=weights, task=task), recipe)

    stats = statistics(labels, weights, np.ones(600), criterion)
    levels = np.array([stats[codes == code].sum(axis=0) for code in np.unique(codes)])
    masks = np.array(list(product([0, 1], repeat=len(levels)))[1:-1])
    least = (cost(masks @ levels, criterion) + cost((1 - masks) @ levels, criterion)).min()
    assert sum(child.weight * child.impurity for child in tree.children) == close(least)
