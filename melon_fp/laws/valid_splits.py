"""Every split that the book allows at a node: all the ties, and each reading where it is silent."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import pairwise
from math import log2
from typing import NamedTuple, cast

from melon_fp.laws.stating import ROUNDING
from melon_fp.laws.textbook import Impurity, Values, entropy_of, gini_of


class Example(NamedTuple):
    row: Values
    label: Hashable
    weight: float
    fraction: float  # how much of the row came this far


class Test(NamedTuple):
    column: int
    threshold: float | None

    def branch(self, row: Values) -> Hashable:
        """Return the key of a row's branch, or None for a gap."""
        value = row[self.column]
        return (
            value
            if value is None or self.threshold is None
            else cast(float, value) > self.threshold
        )


class _Scored(NamedTuple):
    test: Test
    gain: float  # times ρ (equation 4.12)
    after: float  # the mean impurity of the branches (4.6)
    branches: Sequence[float]  # their known weights


def class_weights(seen: Iterable[Example]) -> dict[Hashable, float]:
    weights: dict[Hashable, float] = {}
    for _, label, weight, _ in seen:
        weights[label] = weights.get(label, 0.0) + weight
    return weights


def best_tests(seen: Sequence[Example], used: frozenset[int], criterion: str) -> list[Test]:
    """Return the tests that can win. `used` holds the categorical columns that were split on."""
    impurity, total = gini_of if criterion == "gini" else entropy_of, sum(e.weight for e in seen)
    columns = [_scores(seen, column, impurity, total) for column in range(len(seen[0].row))]
    unused = [scores for column, scores in enumerate(columns) if column not in used]
    every = [each for scores in unused for each in scores]
    winners = _best(every, [each.gain for each in every])
    if criterion == "gini":  # With gaps, the book does not say how ρ enters the Gini index.
        known = [each for each in every if each.branches]
        winners += _best(known, [-each.after for each in known])
        varied = [each for each in every if len(each.branches) > 1]
        winners += _best(varied, [-each.after for each in varied])
    elif criterion != "entropy":
        winners = [*_by_ratio(columns, unused, total, criterion == "c45")]
    return list(dict.fromkeys(each.test for each in winners))


def _best(things: Sequence[_Scored], scores: Sequence[float]) -> list[_Scored]:
    bar = max(scores, default=0.0) - ROUNDING
    return [thing for thing, score in zip(things, scores, strict=True) if score >= bar]


def _by_ratio(
    columns: Sequence[list[_Scored]], unused: Sequence[list[_Scored]], total: float, is_c45: bool
) -> Iterator[_Scored]:
    """Yield the winners by gain ratio, under each reading of section 4.2.2.

    A threshold may be chosen by its gain or its ratio; gaps may be left out of the intrinsic value,
    be a branch in it, or only add to its total; used or constant columns may count in the mean.
    """
    varied = [scores for scores in unused if len(scores[0].branches) > 1]
    means = {0.0}
    if is_c45:
        means = {
            sum(max(s.gain for s in c) for c in pool) / len(pool)
            for pool in (columns, unused, varied)
        }
    by_gain = [_best(scores, [each.gain for each in scores]) for scores in unused]
    has_gaps = any(sum(scores[0].branches) < total - ROUNDING for scores in unused)
    for gaps in ("out", "branch", "total") if has_gaps else ("out",):
        for mean in means:
            for offers in by_gain, unused:
                ratios = [
                    [(_ratio(s, total, gaps), s) for s in c if s.gain >= mean - ROUNDING]
                    for c in offers
                ]
                # Of thresholds with equal gain, a column may offer the one with the least ratio.
                offered = min if offers is by_gain else max
                bar = max(offered(ratio for ratio, _ in each) for each in ratios if each) - ROUNDING
                yield from (scored for each in ratios for ratio, scored in each if ratio >= bar)


def _ratio(scored: _Scored, total: float, gaps: str) -> float:
    if len(scored.branches) < 2:
        return 0.0
    known = sum(scored.branches)
    spread = entropy_of(scored.branches)
    if gaps != "out" and known < total - ROUNDING:
        spread = entropy_of([*scored.branches, total - known])
        spread -= (gaps == "total") * (1 - known / total) * log2(total / (total - known))
    return scored.gain / spread


def _scores(
    seen: Sequence[Example], column: int, impurity: Impurity, total: float
) -> list[_Scored]:
    """Score a column's one test by category, or each midpoint (equation 4.7)."""
    by_value: dict[Hashable, list[Example]] = {}
    for example in seen:
        by_value.setdefault(example.row[column], []).append(example)
    by_value.pop(None, None)
    known = class_weights(e for part in by_value.values() for e in part).values()
    weight, before = sum(known), impurity(known)

    def scored(threshold: float | None, parts: Iterable[Iterable[Example]]) -> _Scored:
        branches = [class_weights(part).values() for part in parts]
        after = sum([sum(each) / weight * impurity(each) for each in branches])
        return _Scored(
            Test(column, threshold), weight / total * (before - after), after, [*map(sum, branches)]
        )

    if len(by_value) < 2 or not isinstance(next(iter(by_value)), float):
        return [scored(None, by_value.values())]
    values = sorted(cast("dict[float, list[Example]]", by_value))
    ordered, below, scores = [e for value in values for e in by_value[value]], 0, []
    for low, high in pairwise(values):
        below += len(by_value[low])
        scores.append(scored((low + high) / 2, (ordered[:below], ordered[below:])))
    return scores
