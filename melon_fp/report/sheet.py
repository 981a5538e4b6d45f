"""The parts of a worksheet that show one feature, and the way its numbers are written."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from math import isclose, nan

import numpy as np
from attrs import frozen

from melon_fp.arrays import Floats
from melon_fp.data.schema import Column
from melon_fp.growth.candidates import Candidate
from melon_fp.growth.splitting import midpoint
from melon_fp.report.markdown import escaped, grid
from melon_fp.report.questions import Question, answers_of
from melon_fp.report.thresholds import limit_text, signs_of
from melon_fp.report.wording import Language, name_of, number, say
from melon_fp.report.workings import Node, Workings, best_cuts, largest
from melon_fp.tree.criteria import ENTROPY, GINI, SQUARED_ERROR, Criterion, is_own

_LARGEST_DENOMINATOR = 300
# A sum of more terms is not written out.
_MOST_TERMS = 6


def amount(weight: float) -> str:
    """Return a weight as a student would keep it: as a fraction, if it is a simple one.

    >>> amount(3.0), amount(7 / 15), amount(2**0.5)
    ('3', '7/15', '1.414')
    """
    if weight < 1e9 and weight == int(weight):
        return str(int(weight))
    fraction = Fraction(weight).limit_denominator(_LARGEST_DENOMINATOR)
    exact = weight < 1e9 and isclose(fraction, weight, rel_tol=1e-13)
    return str(fraction) if exact else number(weight)


def ratio(part: float, whole: float) -> str:
    """Return a share, uncancelled if both weights are whole."""
    above, below = amount(part), amount(whole)
    return f"{above}/{below}" if above.isdigit() and below.isdigit() else f"{part / whole:.4f}"


@frozen
class Sheet:
    """A node, and how to write about it."""

    node: Node
    names: tuple[str, ...]  # of the classes that are shown, escaped
    shown: tuple[int, ...]  # and their positions
    max_rows: int
    language: Language

    def say(self, english: str, chinese: str) -> str:
        return say(self.language, english, chinese)

    @property
    def by(self) -> Criterion:
        """What is shown beside entropy: the caller's own impurity, or else the Gini value."""
        return self.node.criterion if is_own(self.node.criterion) else GINI

    @property
    def measure(self) -> str:
        """The name of `by`, or of the regression impurity."""
        if self.node.classes:
            return "Gini" if self.by == GINI else self.say("Impurity", "不纯度")
        return (
            "MSE" if self.node.criterion == SQUARED_ERROR else self.say("Half deviance", "半偏差")
        )

    def score(self, value: Floats | float) -> str:
        """Return an impurity or a gain. Squared error has the scale of the targets."""
        return f"{float(value):.4f}" if self.node.classes else f"{float(value):.5g}"

    def most(self, merits: Floats) -> list[int]:
        """Return the positions of as many of the greatest merits as may be shown, in order."""
        return list(largest(merits, self.max_rows).tolist())

    def hidden(self, count: int, english: str, chinese: str) -> Iterator[str]:
        """Yield a statement of what a list of this length had to leave out."""
        if (left_out := count - self.max_rows) > 0:
            yield self.say(
                f"Not shown: {left_out:,} of {count:,} {english}. Raise max_rows to see them.",
                f"共 {count:,} 个{chinese}，有 {left_out:,} 个未列出；调大 max_rows 即可查看。",
            )

    def tallies(self, title: str, names: Sequence[str], tallies: Floats, whole: float) -> str:
        """Return a table of sets of rows: their counts, share of `whole`, and impurity."""
        node, rows = self.node, []
        impurities = (node.impurity(tallies, by).tolist() for by in (ENTROPY, self.by))
        for name, tally, weight, entropy, gini in zip(
            names, tallies, node.weight(tallies).tolist(), *impurities, strict=True
        ):
            sizes = [amount(weight), ratio(weight, whole)]
            if node.classes:
                rows.append([name, *self._counts(tally), *sizes, *map(self.score, (entropy, gini))])
            else:
                mean = number(node.centre + tally[1] / weight) if weight else "–"
                rows.append([name, *sizes, mean, self.score(gini)])
        measures = ["Ent" if node.classes else self.say("Mean", "均值"), self.measure]
        sizes = [self.say("Total", "合计"), self.say("Share", "占比")]
        return grid([title, *self.names, *sizes, *measures], rows)

    def scores(self, branches: Floats) -> list[str]:
        """Return the scores of a split, in the order of `score_names`."""
        return self._scores_of_each(branches[:, None])[0]

    def _scores_of_each(self, splits: Floats) -> list[list[str]]:
        node = self.node
        columns = [node.remainder(splits, self.by), node.fall(splits, self.by)]
        if node.classes:
            gain, spread = node.fall(splits, ENTROPY), node.intrinsic_value(splits)
            columns = [gain, spread, gain / np.where(spread > 0, spread, np.inf), *columns]
        return [list(map(self.score, row)) for row in np.transpose(columns).tolist()]

    @property
    def score_names(self) -> list[str]:
        if not self.node.classes:
            names = self.say("{0} after,Fall in {0}", "划分后 {0},{0} 下降").format(self.measure)
            return names.split(",")
        last = self.say("Gini index,Fall in Gini", "基尼指数,基尼值下降")
        if self.by != GINI:
            last = self.say("Impurity after,Fall in impurity", "划分后不纯度,不纯度下降")
        return (self.say("Gain,IV,Gain ratio,", "信息增益,固有值,增益率,") + last).split(",")

    def split_text(self, column: Column, candidate: Candidate, worked: Workings) -> list[str]:
        """Return what leads down each branch of a candidate's split."""
        threshold = nan if candidate.threshold is None else candidate.threshold
        question = Question(
            column.name, column, candidate.groups, threshold, *worked.between, worked.gap_branch
        )
        return [escaped(answer) for answer in answers_of(question, self.language, self.max_rows)]

    def feature(self, column: Column, candidate: Candidate, worked: Workings) -> Iterator[str]:
        """Yield the paragraphs that work out one feature's scores."""
        yield f"### {escaped(name_of(column.name))}"
        whole = float(self.node.weight(worked.branches).sum())
        if candidate.groups is None:
            yield from self._thresholds(column, worked)
        elif any(len(group) != 1 for group in candidate.groups):
            values, tallies = list(column.categories), worked.by_value
            if worked.gap_branch >= 0:  # They count in the shares.
                values.append(self.say("(missing)", "（缺失）"))
                tallies = np.vstack([tallies, worked.gaps])
            title = self.say("Value", "取值")
            yield from self._heaviest(title, lambda i: escaped(name_of(values[i])), tallies, whole)
        name = self.split_text(column, candidate, worked).__getitem__
        yield from self._heaviest(self.say("Branch", "分支"), name, worked.branches, whole)
        yield "\n".join(f"- {line}" for line in self._sums(worked))

    def _counts(self, tally: Floats) -> list[str]:
        return [amount(tally.item(position)) for position in self.shown]

    def _heaviest(
        self, title: str, name: Callable[[int], str], tallies: Floats, whole: float
    ) -> Iterator[str]:
        kept = self.most(self.node.weight(tallies))
        yield self.tallies(title, list(map(name, kept)), tallies[kept], whole)
        yield from self.hidden(len(tallies), "values, the lightest", "取值")

    def _thresholds(self, column: Column, worked: Workings) -> Iterator[str]:
        count, lows, highs, sides = best_cuts(self.node, worked, self.max_rows)
        if not count:
            return
        rows = []
        for low, high, both, scores in zip(
            lows.tolist(),
            highs.tolist(),
            sides.swapaxes(0, 1),
            self._scores_of_each(sides),
            strict=True,
        ):
            limit = escaped(limit_text(column, midpoint(low, high), low, high))
            counts = [", ".join(self._counts(side)) or amount(side.item(0)) for side in both]
            rows.append([limit + " ✓" * (low == worked.between[0]), *counts, *scores])
        order = f" ({', '.join(self.names)})" if self.names else ""
        signs = [escaped(sign) + order for sign in signs_of(column, lows.item(0))]
        header = [self.say("Threshold", "候选划分点"), *signs, *self.score_names]
        yield grid(header, rows)
        yield from self.hidden(count, "thresholds, those that gain least", "候选划分点")

    def _sums(self, worked: Workings) -> Iterator[str]:
        """Yield each formula with its numbers filled in."""
        node, branches, score = self.node, worked.branches, self.score
        known, filled = branches.sum(axis=0), branches[node.weight(branches) > 0]
        whole, total = float(node.weight(known)), float(node.weights.sum())
        shares = [ratio(weight, whole) for weight in node.weight(filled)[:_MOST_TERMS].tolist()]
        is_shared = bool(node.weight(worked.gaps)) and worked.gap_branch < 0
        names, results, rho = self.score_names, self.scores(branches), ratio(whole, total)

        def mean(by: Criterion) -> str:
            terms = zip(shares, node.impurity(filled, by), strict=False)
            return written([f"{share} × {score(value)}" for share, value in terms])

        def written(terms: Sequence[str]) -> str:
            return " + ".join([*terms, *["…"] * (len(filled) > _MOST_TERMS)])

        def fall(by: Criterion, after: str) -> str:
            before = node.impurity(known, by)
            if not is_shared:
                return f"{score(before)} − {after}"
            plain = score(node.plain_fall(branches, by))
            return f"ρ × ({score(before)} − {after}) = {rho} × {plain}"

        if is_shared:
            entropy, gini = (score(node.impurity(known, by)) for by in (ENTROPY, self.by))
            measures = f"Ent = {entropy}, " * bool(node.classes) + f"{self.measure} = {gini}"
            lead = self.say(f"ρ = {rho}; over the known rows, ", f"ρ = {rho}；无缺失值样本的 ")
            yield lead + measures
        formulas = [mean(self.by), fall(self.by, results[-2])]
        if node.classes:
            spread = f"−({written([f'{share} × log₂ {share}' for share in shares])})"
            gain = fall(ENTROPY, f"({mean(ENTROPY)})")
            formulas = [gain, spread, f"{results[0]} / {results[1]}", *formulas]
        yield from map(" = ".join, zip(names, formulas, results, strict=True))
