"""Whether one learner is better than another, on one table or on many."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import combinations
from typing import TypeVar, overload

import numpy as np
from attrs import evolve

from melon_fp.arrays import Flags, Floats
from melon_fp.checks import PROPER_SHARE
from melon_fp.data.schema import Y
from melon_fp.data.table import Table, checked_table
from melon_fp.data.values import show
from melon_fp.errors import DataError, OptionError
from melon_fp.evaluation import significance
from melon_fp.evaluation.cluster import Workers
from melon_fp.evaluation.folds import FoldRows, Folds, dealt, rows_of_folds
from melon_fp.evaluation.metrics import outcomes
from melon_fp.evaluation.pooling import Reading, reading
from melon_fp.evaluation.scoring import (
    Better,
    Metric,
    checked_score,
    metric_for,
    name_of_metric,
    sign_of,
)
from melon_fp.evaluation.significance import Comparison, PairTest, Ranking, Significance
from melon_fp.evaluation.validation import Learner, on_folds, scores_of, terms
from melon_fp.frozen_map import FrozenMap
from melon_fp.tree.prediction import Model

T = TypeVar("T")


@overload
def compare(
    learners: Mapping[str, Learner[Y]],
    tables: Table[Y],
    *,
    metric: Metric[Y] | None = None,
    better: Better | None = None,
    folds: Folds | None = None,
    level: float = 0.05,
    seed: int = 0,
    executor: Workers | None = None,
) -> Comparison: ...
@overload
def compare(
    learners: Mapping[str, Learner[Y]],
    tables: Mapping[str, Table[Y]],
    *,
    metric: Metric[Y] | None = None,
    better: Better | None = None,
    folds: int | None = None,
    level: float = 0.05,
    seed: int = 0,
    executor: Workers | None = None,
) -> Ranking: ...
def compare(
    learners: Mapping[str, Learner[Y]],
    tables: Table[Y] | Mapping[str, Table[Y]],
    *,
    metric: Metric[Y] | None = None,
    better: Better | None = None,
    folds: Folds | None = None,
    level: float = 0.05,
    seed: int = 0,
    executor: Workers | None = None,
) -> Comparison | Ranking:
    """Score named learners on the same folds, and test their differences. Print the result.

    One table gets the 5×2cv t-test and McNemar's. Named tables get ten folds each, then Friedman's
    test with Nemenyi's critical difference, and Wilcoxon's. It needs the `stats` extra.

    >>> from melon_fp import CART, table
    >>> bands = table([(n % 3,) for n in range(60)], [n % 3 == 1 for n in range(60)])
    >>> compare({"leaf": CART(max_depth=0), "tree": CART()}, bands).mcnemar[0].winner
    'tree'
    """
    _check_named(learners, "learners", "{'ID3': ID3(), 'CART': CART()}")
    PROPER_SHARE.check(level=level)
    significance.scipy_stats()  # Better to fail before the work than after it.
    if isinstance(tables, Table):
        metric = metric_for(tables, metric)
        sign, halves = sign_of(metric, better), _five_by_two(tables, folds, seed)
        measure = partial(_score_and_hits, metric)
        [trials] = on_folds([*learners.values()], [(tables, halves)], measure, "compare", executor)
        return _comparison(dict(zip(learners, trials, strict=True)), metric, sign, level)

    _check_named(tables, "tables", "{'iris': iris, 'wine': wine}, or one table by itself")
    if len({checked_table(table).schema.task for table in tables.values()}) > 1:
        raise DataError("The tables mix classification and regression. Compare on each apart.")
    metric = metric_for(next(iter(tables.values())), metric)
    better = "higher" if sign_of(metric, better) > 0 else "lower"
    work = [(t, dealt(t, 10 if folds is None else folds, 1, seed)) for t in tables.values()]  # type: ignore[arg-type]
    results = on_folds([*learners.values()], work, partial(reading, metric), "compare", executor)
    means = ([scores.mean for scores in scores_of(metric, result)] for result in results)
    by_learner = (dict(zip(learners, row, strict=True)) for row in means)
    ranking = compare_scores(dict(zip(tables, by_learner, strict=True)), better=better, level=level)
    return evolve(ranking, metric=name_of_metric(metric))


def compare_scores(
    scores: Mapping[str, Mapping[str, float]], *, better: Better, level: float = 0.05
) -> Ranking:
    """Do what `compare` does on many tables, with scores that you have, by table and learner.

    >>> errors = {"iris": {"A": 0.04, "B": 0.06}, "wine": {"A": 0.1, "B": 0.1}}
    >>> compare_scores(errors, better="lower").ranks
    {'A': 1.25, 'B': 1.75}
    """
    _check_named(scores, "tables", "{'iris': {'A': 0.9, 'B': 0.8}, 'wine': ...}")
    PROPER_SHARE.check(level=level)
    sign, first = sign_of(None, better), next(iter(scores.values()))
    for table, row in scores.items():
        _check_named(row, "learners", "{'A': 0.9, 'B': 0.8}")
        if odd := sorted(row.keys() ^ first.keys(), key=repr):
            raise DataError(f"Score every learner on every table; {table!r} differs in {odd[0]!r}.")
    names = list(first)
    grid = np.array([[checked_score(row[name]) for name in names] for row in scores.values()])
    rankings = np.array([significance.ranks(-sign * row) for row in grid])
    rows = (FrozenMap(zip(names, row, strict=True)) for row in grid.tolist())
    merits = dict(zip(names, sign * grid.T, strict=True))
    return Ranking(
        metric="score",
        scores=FrozenMap(zip(scores, rows, strict=True)),
        ranks=FrozenMap(zip(names, rankings.mean(axis=0).tolist(), strict=True)),
        friedman=significance.friedman(rankings),
        critical_difference=significance.nemenyi(len(scores), len(names), level),
        wilcoxon=_each_pair(merits, significance.wilcoxon, _signed_ranks, level),
        level=level,
    )


def _comparison(
    trials: Mapping[str, Sequence[tuple[Reading, Flags]]],
    metric: Metric[Y],
    sign: int,
    level: float,
) -> Comparison:
    readings = [[each for each, _ in folds] for folds in trials.values()]
    scores = dict(zip(trials, scores_of(metric, readings), strict=True))
    merits = {name: sign * np.array(terms(each)) for name, each in scores.items()}
    # McNemar's test assumes one model of each learner, so it takes the first fold alone.
    hits = {name: folds[0][1] for name, folds in trials.items() if len(folds[0][1])}
    return Comparison(
        FrozenMap(scores),
        _each_pair(merits, significance.five_by_two_t, lambda a, b: (a - b)[:2].sum(), level),
        _each_pair(hits, significance.mcnemar, lambda a, b: int(a.sum()) - int(b.sum()), level),
        level,
    )


def _each_pair(
    results: Mapping[str, T],
    test: Callable[[T, T], Significance],
    lead: Callable[[T, T], float],
    level: float,
) -> tuple[PairTest, ...]:
    """Test every two learners. `lead` is positive if the test's evidence favours the first."""
    pairs = list(combinations(results, 2))
    found = [test(results[a], results[b]) for a, b in pairs]
    adjusted = significance.holm([each.p_value for each in found])
    leaders = [a if lead(results[a], results[b]) > 0 else b for a, b in pairs]
    return tuple(
        PairTest(*pair, *each, p_value, leader if p_value < level else None)
        for pair, each, p_value, leader in zip(pairs, found, adjusted, leaders, strict=True)
    )


def _signed_ranks(one: Floats, other: Floats) -> float:
    return float(np.sign(one - other) @ significance.ranks(np.abs(one - other)))


def _score_and_hits(metric: Metric[Y], model: Model[Y], test: Table[Y]) -> tuple[Reading, Flags]:
    if test.schema.task == "regression":
        return reading(metric, model, test), np.empty(0, bool)
    found = outcomes(model, test, "classification", "compare")
    return reading(metric, model, test), (found.truth == found.verdicts())[found.weights > 0]


def _five_by_two(table: Table[object], folds: Folds | None, seed: int) -> Sequence[FoldRows]:
    if folds is None:
        return dealt(table, 2, 5, seed)
    rows = rows_of_folds(table, folds, seed)
    mirrored = zip(rows[::2], (pair[::-1] for pair in rows[1::2]), strict=False)
    if len(rows) != 10 or not all(all(map(np.array_equal, *pairs)) for pairs in mirrored):
        raise OptionError(
            "The tests on one table need five repeats of two folds. "
            "Leave out folds=, or pass k_folds(table, 2, repeats=5, groups=...)."
        )
    return rows


def _check_named(things: object, kind: str, example: str) -> None:
    if not isinstance(things, Mapping) or len(things) < 2:
        raise OptionError(f"Give two or more {kind} by name, as in {example}; got {show(things)}.")
