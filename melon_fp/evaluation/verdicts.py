"""What a comparison finds, and how it prints."""

from collections.abc import Mapping, Sequence

from attrs import frozen

from melon_fp.evaluation.significance import Significance
from melon_fp.evaluation.tabulated import Tabulated, figure, tabulate
from melon_fp.evaluation.validation import Scores, estimate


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
