"""The tests of section 2.4 of Zhou's *Machine Learning*, and Wilcoxon's. All are two-sided."""

import math
from collections.abc import Mapping, Sequence
from types import ModuleType
from typing import NamedTuple

import numpy as np
from attrs import frozen

from melon_fp.arrays import Flags, Floats
from melon_fp.checks import check_extra
from melon_fp.evaluation.scoring import SAME_SCORE
from melon_fp.evaluation.validation import Scores, estimate
from melon_fp.report.markdown import Tabulated, figure, tabulate


class Significance(NamedTuple):
    """A test's statistic, and the chance of one as extreme if the learners are equally good."""

    statistic: float
    p_value: float


def scipy_stats() -> ModuleType:
    """Return `scipy.stats`, which has the distributions."""
    check_extra("stats", "scipy")
    import scipy.stats

    module: ModuleType = scipy.stats
    return module


def five_by_two_t(one: Floats, other: Floats) -> Significance:
    """Test scores from five repeats of two folds, by the first repeat's mean difference."""
    differences = _differences(one, other).reshape(5, 2)
    mean = float(differences[0].mean())
    spread = math.sqrt(((differences[:, 0] - differences[:, 1]) ** 2 / 2).mean())
    t = mean / spread if spread else math.copysign(math.inf, mean) if mean else 0.0
    return Significance(t, float(2 * scipy_stats().t.sf(abs(t), 5)))


def mcnemar(one: Flags, other: Flags) -> Significance:
    """Test which rows two models label rightly, with the continuity correction."""
    wins, losses = int((one & ~other).sum()), int((other & ~one).sum())
    chi_squared = max(abs(wins - losses) - 1, 0) ** 2 / max(wins + losses, 1)
    return Significance(chi_squared, float(scipy_stats().chi2.sf(chi_squared, 1)))


def wilcoxon(one: Floats, other: Floats) -> Significance:
    """Test scores on several tables by the signed ranks of their differences, leaving out ties."""
    differences = _differences(one, other)
    if not len(differences := differences[differences != 0]):
        return Significance(0.0, 1.0)
    # Ranks in place of sizes, so that differences which are equal but for rounding tie.
    result = scipy_stats().wilcoxon(np.sign(differences) * ranks(np.abs(differences)))
    return Significance(float(result.statistic), float(result.pvalue))


def friedman(rankings: Floats) -> Significance:
    """Test tables × learners of ranks, by the F form of Friedman's statistic."""
    tables, k = rankings.shape
    spread = float(((rankings.mean(axis=0) - (k + 1) / 2) ** 2).sum())
    chi_squared = 12 * tables * spread / (k * (k + 1))
    if math.isclose(chi_squared, tables * (k - 1)):
        # Every table gives one order. F would call that impossible, but its chance is known.
        return Significance(math.inf, math.exp(-math.lgamma(k + 1) * (tables - 1)))
    f = (tables - 1) * chi_squared / (tables * (k - 1) - chi_squared)
    return Significance(f, float(scipy_stats().f.sf(f, k - 1, (k - 1) * (tables - 1))))


def nemenyi(tables: int, k: int, level: float) -> float:
    """Return the critical difference: by how much two of `k` mean ranks must differ."""
    q = float(scipy_stats().studentized_range.ppf(1 - level, k, math.inf)) / math.sqrt(2)
    return q * math.sqrt(k * (k + 1) / (6 * tables))


def holm(p_values: Sequence[float]) -> list[float]:
    """Return p-values raised so that they allow for all the tests made (Holm, 1979)."""
    order, adjusted = np.argsort(p_values), np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return [min(p, 1.0) for p in adjusted.tolist()]


def ranks(values: Floats) -> Floats:
    """Return ranks from 1 for the least. Values that are equal but for rounding share theirs."""
    gaps = _differences(values[:, None], values[None, :])
    return np.asarray((np.sign(gaps).sum(axis=1) + len(values) + 1) / 2)


def _differences(one: Floats, other: Floats) -> Floats:
    return np.where(np.isclose(one, other, rtol=SAME_SCORE, atol=0), 0.0, one - other)


@frozen
class PairTest:
    """One test of two learners. `adjusted` is the p-value that allows for the other pairs."""

    first: str
    second: str
    statistic: float
    p_value: float
    adjusted: float
    winner: str | None  # None unless `adjusted` is below the level


@frozen
class Comparison(Tabulated):
    """Learners on one table: their scores on five repeats of two folds, and tests of each pair."""

    scores: Mapping[str, Scores]
    t_tests: tuple[PairTest, ...]
    mcnemar: tuple[PairTest, ...]  # none for regression
    level: float

    def __str__(self) -> str:
        metric = next(iter(self.scores.values())).metric
        means = ([name, estimate(scores)] for name, scores in self.scores.items())
        parts = [tabulate(["learner", metric], means), _pairs("5×2cv t", self.t_tests, self.level)]
        if self.mcnemar:
            parts.append(_pairs("McNemar χ²", self.mcnemar, self.level))
        return "\n\n".join(parts)


@frozen
class Ranking(Tabulated):
    """Learners on several tables: their scores, by table and then learner, and their mean ranks."""

    metric: str
    scores: Mapping[str, Mapping[str, float]]
    ranks: Mapping[str, float]  # 1 is best
    friedman: Significance
    critical_difference: float
    wilcoxon: tuple[PairTest, ...]
    level: float

    def __str__(self) -> str:
        rows = [[name, *map(figure, scores.values())] for name, scores in self.scores.items()]
        rows.append(["mean rank", *(f"{rank:.2f}" for rank in self.ranks.values())])
        f, p_value = self.friedman
        finding = "The learners differ" if p_value < self.level else "No difference is shown"
        summary = (
            f"Friedman: F = {f:.3f}, p = {p_value:.2g}. {finding} at the {self.level:g} level.\n"
            f"Nemenyi: the critical difference of mean ranks is {self.critical_difference:.3f}."
        )
        pairs = _pairs("Wilcoxon W", self.wilcoxon, self.level)
        return "\n\n".join([tabulate([self.metric, *self.ranks], rows), summary, pairs])


def _pairs(statistic: str, tests: Sequence[PairTest], level: float) -> str:
    return tabulate(
        ["pair", statistic, "p", "Holm's p", f"better at {level:g}"],
        (
            [
                f"{test.first} vs {test.second}",
                f"{test.statistic:.2f}",
                figure(test.p_value, 2),
                figure(test.adjusted, 2),
                "–" if test.winner is None else test.winner,
            ]
            for test in tests
        ),
    )
