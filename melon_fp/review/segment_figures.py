"""What a table says of each leaf and of the tree's ranking, and what moved in a later table."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Generic, NamedTuple, Self, overload

import numpy as np
from attrs import evolve, field, frozen
from numpy.typing import NDArray

from melon_fp.arrays import Floats, Ints
from melon_fp.data.schema import Y_co
from melon_fp.evaluation.significance import holm
from melon_fp.frozen_map import FrozenMap
from melon_fp.report.conditions import Condition, clause, narrowed
from melon_fp.report.questions import question_of
from melon_fp.report.wording import Language, feature_text, language_of, say
from melon_fp.review import rates
from melon_fp.review.rates import Estimate, Sums, quietly
from melon_fp.review.scores import Scored, pooled, ranked
from melon_fp.tree.linear import Linear
from melon_fp.tree.nodes import Leaf, Tree
from melon_fp.tree.packing import nodes_of, pack

_BANDS = 10
_FIGURES = ("rows", "weight", "share", "rate", "low", "high", "lift", "gain")


@frozen
class Segment(Generic[Y_co]):
    """The rows that end at one leaf. A figure that they cannot give is None.

    `rate` is the observed share of the positive class, or the mean, and `low` to `high` its 95%
    interval. `gain` is the part of all positives in the segments `predicted` at least as high.
    """

    leaf: int | None
    rule: str
    label: Y_co
    predicted: float
    rows: float
    weight: float
    share: float
    rate: float | None
    low: float | None
    high: float | None
    lift: float | None
    gain: float | None
    later: Segment[Y_co] | None = None
    psi: float | None = None
    share_moved: bool = False
    rate_moved: bool = False

    @property
    def interval(self) -> tuple[float, float] | None:
        """`low` and `high` as a pair."""
        return None if self.low is None or self.high is None else (self.low, self.high)


class Band(NamedTuple):
    """Rows with like predictions: their mean prediction, and what was observed."""

    predicted: float
    rate: float
    low: float | None
    high: float | None
    share: float


@frozen(eq=False, repr=False)
class Findings(Sequence[Segment[Y_co]]):
    """The figures of `Segments`, each worked out when it is first read."""

    tree: Tree[Y_co]
    positive: Y_co | None
    _scored: Scored
    _later: Scored | None = None
    _beside: Scored | None = field(default=None, kw_only=True)  # a table with the same segments

    @property
    def rows(self) -> float:
        """The number of rows that have any weight."""
        return float(Sums(*self._scored.by_score.T).rows.sum())

    @property
    def rate(self) -> float:
        """The whole table's share of `positive`, or its mean."""
        total = Sums(*self._scored.by_score.sum(axis=0))
        return float(total.wy / total.w) + self._scored.centre

    @cached_property
    def roc(self) -> tuple[tuple[float, float], ...]:
        """The (false, true) positive rates at each cut-off. Empty without rows of both kinds."""
        sums = Sums(*self._by_rank[1].T)
        found = np.pad([sums.w - sums.wy, sums.wy], [(0, 0), (1, 0)]).cumsum(axis=1)
        if not pack(self.tree).schema.classes or not found[:, -1].all():
            return ()
        return tuple(zip(*(found / found[:, -1:]).tolist(), strict=True))

    @property
    def auc(self) -> float | None:
        """The area under `roc`."""
        return float(np.trapezoid(*np.transpose(self.roc)[::-1])) if self.roc else None

    @property
    def ks(self) -> float | None:
        """The Kolmogorov–Smirnov statistic: the widest gap between the two rates of `roc`."""
        return max((abs(true - false) for false, true in self.roc), default=None)

    @cached_property
    def calibration(self) -> tuple[Band, ...]:
        """A band for each prediction from the lowest up, or ten at most of about equal weight."""
        scores, sums = (part[::-1] for part in self._by_rank)
        weights, groups = Sums(*sums.T).w, np.arange(len(scores))
        shares = weights / weights.sum()
        if len(scores) > _BANDS:
            tenths = np.minimum((shares.cumsum() - shares / 2) * _BANDS // 1, _BANDS - 1)
            groups = np.unique(tenths, return_inverse=True)[1]
        share = np.bincount(groups, shares)
        predicted = np.bincount(groups, shares * scores) / share
        figures = predicted, *self._observed(Sums(*pooled(sums, groups).T)), share
        return tuple(map(Band._make, zip(*map(_listed, figures), strict=True)))

    @property
    def calibration_error(self) -> float:
        """The mean gap between predicted and observed, over the bands."""
        return sum(band.share * abs(band.rate - band.predicted) for band in self.calibration)

    @cached_property
    def later(self) -> Self | None:
        """The same segments, of the second table."""
        return self._later and evolve(self, scored=self._later, later=None, beside=self._scored)

    @property
    def psi(self) -> float | None:
        """The population stability index between the two tables' shares."""
        return None if self._later is None else sum(each.psi or 0.0 for each in self)

    @property
    def moved(self) -> tuple[Segment[Y_co], ...]:
        """Those whose share or rate moved beyond chance, at 5% for all the tests together."""
        return tuple(each for each in self if each.share_moved or each.rate_moved)

    @property
    def records(self) -> tuple[Mapping[str, object], ...]:
        """A flat mapping for each segment, from which to make a frame."""

        def record(each: Segment[Y_co]) -> Iterator[tuple[str, object]]:
            for name in ("leaf", "rule", "label", "predicted", *_FIGURES):
                yield name, getattr(each, name)
            if each.later:
                yield from ((f"later_{name}", getattr(each.later, name)) for name in _FIGURES)
                yield from ((n, getattr(each, n)) for n in ("psi", "share_moved", "rate_moved"))

        return tuple(FrozenMap(record(each)) for each in self)

    @overload
    def __getitem__(self, at: int) -> Segment[Y_co]: ...
    @overload
    def __getitem__(self, at: slice) -> tuple[Segment[Y_co], ...]: ...
    def __getitem__(self, at: int | slice) -> Segment[Y_co] | tuple[Segment[Y_co], ...]:
        return self._segments[at]

    def __len__(self) -> int:
        return len(self._nodes)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Findings) and self._value() == other._value()

    def __hash__(self) -> int:
        return hash(self._value())

    def _value(self) -> Hashable:
        return self.positive, self._segments, self.roc, self.calibration, self.later

    @cached_property
    def _nodes(self) -> Ints:
        packed, tables = pack(self.tree), filter(None, [self._scored, self._later, self._beside])
        is_reached = np.any([Sums(*each.by_node.T).w > 0 for each in tables], axis=0)
        return np.append(packed.leaves, np.flatnonzero(is_reached & (packed.tests.width > 0)))

    @cached_property
    def _sums(self) -> Sums:
        return Sums(*self._scored.by_node[self._nodes].T)

    @cached_property
    def _by_rank(self) -> tuple[Floats, Floats]:
        has_weight = Sums(*self._scored.by_score.T).w > 0
        return ranked(self._scored.by_score[has_weight], self._scored.scores[has_weight])[:2]

    def _estimate(self, sums: Sums) -> Estimate:
        return (rates.rate_of if pack(self.tree).schema.classes else rates.mean_of)(sums)

    def _observed(self, sums: Sums) -> list[Floats]:
        """Return the rates, and the two ends of their intervals."""
        estimate, classifies = self._estimate(sums), pack(self.tree).schema.classes
        ends = (rates.wilson_interval if classifies else rates.student_interval)(estimate)
        return [each + self._scored.centre for each in (estimate.mean, *ends)]

    @cached_property
    @quietly
    def _segments(self) -> tuple[Segment[Y_co], ...]:
        packed, nodes, sums = pack(self.tree), self._nodes, self._sums
        predicted, (rate, low, high) = self._scored.scores[nodes], self._observed(sums)
        overall = self.rate if self._scored.is_amount and self.rate > 0 else np.nan
        _, by_rank, ranks = ranked((sums.wy + self._scored.centre * sums.w)[:, None], predicted)
        found, share = by_rank.cumsum(), sums.w / sums.w.sum()
        gain = found[ranks] / (found[-1] if overall > 0 else np.nan)
        figures = predicted, sums.rows, sums.w, share, rate, low, high, rate / overall, gain
        leaves = [*range(len(packed.leaves)), *[None] * (len(nodes) - len(packed.leaves))]
        names = (
            leaves,
            rules_of(self.tree, nodes, language_of(packed.schema)),
            packed.node_labels[nodes].tolist(),
        )
        own = tuple(map(Segment, *names, *map(_listed, figures)))
        return own if self.later is None else tuple(self._compared(own, self.later))

    def _compared(
        self, own: Sequence[Segment[Y_co]], later: Findings[Y_co]
    ) -> Iterator[Segment[Y_co]]:
        shares = rates.share_of(self._sums), rates.share_of(later._sums)
        differ = rates.rates_differ if pack(self.tree).schema.classes else rates.means_differ
        of_shares = np.where(self._sums.w + later._sums.w > 0, rates.rates_differ(*shares), np.nan)
        p = np.array([of_shares, differ(self._estimate(self._sums), self._estimate(later._sums))])
        p[~np.isnan(p)] = holm(p[~np.isnan(p)].tolist())
        terms, moves = rates.stability_terms(*shares).tolist(), (p.T < rates.LEVEL).tolist()
        for each, then, psi, (share, rate) in zip(own, later, terms, moves, strict=True):
            yield evolve(each, later=then, psi=psi, share_moved=share, rate_moved=rate)


def rules_of(tree: Tree[object], ends: Ints, language: Language) -> list[str]:
    """Return what a row must meet to end at each of some nodes."""
    packed, nodes = pack(tree), nodes_of(tree)
    paths: dict[int, Mapping[str | Linear, tuple[Condition | None, str]]] = {0: {}}
    for at, (node, first) in enumerate(zip(nodes, packed.first.tolist(), strict=True)):
        if not isinstance(node, Leaf):
            path, feature = paths[at], node.feature
            branches = narrowed(path.get(feature, (None,))[0], question_of(node, packed.schema))
            for child, condition in enumerate(branches, first):
                paths[child] = {**path, feature: (condition, clause(condition, language))}
            stop = say(language, "{} has no branch", "{}无对应分支").format(feature_text(feature))
            paths[at] = {**path, feature: (None, stop)}
    joint, always = say(language, " and ", "，且"), say(language, "all rows", "全部样本")
    return [joint.join([text for _, text in paths[at].values()]) or always for at in ends.tolist()]


def _listed(figures: NDArray[np.generic]) -> list[float | None]:
    return [each if each == each else None for each in figures.tolist()]
