"""The parts of a worksheet that show one feature, and the way its numbers are written."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from math import isclose, nan

import numpy as np
from attrs import frozen

from melon_fp.arrays import Floats
from melon_fp.data.schema import Column
from melon_fp.growth.candidates import Candidate
from melon_fp.growth.splitting import midpoint
from melon_fp.report.markdown import escaped, grid
from melon_fp.report.questions import Question
from melon_fp.report.wording import Language, answers_of, limit_text, name_of, number, say
from melon_fp.report.workings import Node, Workings, cuts

_LARGEST_DENOMINATOR = 300
# A sum of more terms is not written out.
_MOST_TERMS = 6


def amount(weight: float) -> str:
    """Return a weight as a student would keep it: as a fraction, if it is a simple one.

    >>> amount(3.0), amount(7 / 15), amount(2**0.5)
    ('3', '7/15', '1.414')
    """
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

    def score(self, value: Floats | float) -> str:
        """Return an impurity or a gain. Squared error has the scale of the targets."""
        return f"{float(value):.4f}" if self.node.classes else f"{float(value):.5g}"

    def most(self, merits: Floats) -> list[int]:
        """Return the positions of as many of the greatest merits as may be shown, in order."""
        return sorted((-merits).argsort(kind="stable")[: self.max_rows].tolist())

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
        for name, tally in zip(names, tallies, strict=True):
            weight, gini = float(node.weight(tally)), self.score(node.impurity(tally, False))
            sizes = [amount(weight), ratio(weight, whole)]
            if node.classes:
                entropy = self.score(node.impurity(tally, True))
                rows.append([name, *self._counts(tally), *sizes, entropy, gini])
            else:
                mean = number(node.centre + tally[1] / weight) if weight else "–"
                rows.append([name, *sizes, mean, gini])
        measures = ["Ent", "Gini"] if node.classes else [self.say("Mean", "均值"), "MSE"]
        sizes = [self.say("Total", "合计"), self.say("Share", "占比")]
        return grid([title, *self.names, *sizes, *measures], rows)

    def scores(self, branches: Floats) -> list[str]:
        """Return the scores of a split, in the order of `score_names`."""
        node = self.node
        gini = [self.score(node.remainder(branches, False)), self.score(node.fall(branches, False))]
        if not node.classes:
            return gini
        gain, spread = float(node.fall(branches, True)), node.intrinsic_value(branches)
        return [*map(self.score, (gain, spread, gain / spread if spread else 0.0)), *gini]

    @property
    def score_names(self) -> list[str]:
        if not self.node.classes:
            return [self.say("MSE after", "划分后 MSE"), self.say("Fall in MSE", "MSE 下降")]
        english = "Gain,IV,Gain ratio,Gini index,Fall in Gini"
        return self.say(english, "信息增益,固有值,增益率,基尼指数,基尼值下降").split(",")

    def split_text(self, column: Column, candidate: Candidate, worked: Workings) -> list[str]:
        """Return what leads down each branch of a candidate's split."""
        threshold, low, high = nan, nan, nan
        if candidate.threshold is not None:
            threshold = candidate.threshold
            if (above := worked.values.searchsorted(threshold, "right")) < len(worked.values):
                low, high = worked.values[above - 1 : above + 1].tolist()
        groups = candidate.groups and tuple(
            group if len(group) <= self.max_rows else (*group[: self.max_rows], self._more(group))
            for group in candidate.groups
        )
        question = Question(column.name, column, groups, threshold, low, high, worked.gap_branch)
        return [escaped(answer) for answer in answers_of(question, self.language)]

    def feature(self, column: Column, candidate: Candidate, worked: Workings) -> Iterator[str]:
        """Yield the paragraphs that work out one feature's scores."""
        yield f"### {escaped(name_of(column.name))}"
        whole = float(self.node.weight(worked.branches).sum())
        if candidate.groups is None:
            yield from self._thresholds(column, candidate, worked)
        elif any(len(group) != 1 for group in candidate.groups):
            names = [escaped(name_of(category)) for category in column.categories]
            yield from self._heaviest(self.say("Value", "取值"), names, worked.by_value, whole)
        names = self.split_text(column, candidate, worked)
        yield from self._heaviest(self.say("Branch", "分支"), names, worked.branches, whole)
        yield "\n".join(f"- {line}" for line in self._sums(worked))

    def _more(self, group: Sequence[object]) -> str:
        count = len(group) - self.max_rows
        return self.say(f"… {count:,} more", f"…另有 {count:,} 个")

    def _counts(self, tally: Floats) -> list[str]:
        return [amount(tally.item(position)) for position in self.shown]

    def _heaviest(
        self, title: str, names: Sequence[str], tallies: Floats, whole: float
    ) -> Iterator[str]:
        kept = self.most(self.node.weight(tallies))
        yield self.tallies(title, [names[i] for i in kept], tallies[kept], whole)
        yield from self.hidden(len(names), "values, the lightest", "取值")

    def _thresholds(self, column: Column, candidate: Candidate, worked: Workings) -> Iterator[str]:
        node, sides, values = self.node, cuts(self.node, worked), worked.values
        if not (count := sides.shape[1]):
            return
        merits = node.fall(sides, node.by_entropy)
        chosen = values.searchsorted(np.float64(candidate.threshold), "right") - 1
        merits[chosen : chosen + 1] = np.inf
        rows = []
        for cut in self.most(merits):
            low, high = values[cut : cut + 2].tolist()
            both, limit = sides[:, cut], limit_text(column, midpoint(low, high), low, high)
            counts = [", ".join(self._counts(side)) or amount(side.item(0)) for side in both]
            rows.append([escaped(limit) + " ✓" * int(cut == chosen), *counts, *self.scores(both)])
        order = f" ({', '.join(self.names)})" if self.names else ""
        header = [self.say("Threshold", "候选划分点"), f"≤{order}", f">{order}", *self.score_names]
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

        def mean(entropy: bool) -> str:
            terms = zip(shares, node.impurity(filled, entropy), strict=False)
            return written([f"{share} × {score(value)}" for share, value in terms])

        def written(terms: Sequence[str]) -> str:
            return " + ".join([*terms, *["…"] * (len(filled) > _MOST_TERMS)])

        def fall(entropy: bool, after: str) -> str:
            before = node.impurity(known, entropy)
            if not is_shared:
                return f"{score(before)} − {after}"
            plain = score(np.maximum(before - node.remainder(branches, entropy), 0.0))
            return f"ρ × ({score(before)} − {after}) = {rho} × {plain}"

        if is_shared:
            measure = "Ent" if node.classes else "MSE"
            yield self.say(
                "ρ = {}; over the known rows, {} = {}", "ρ = {}；无缺失值样本的 {} = {}"
            ).format(rho, measure, score(node.impurity(known, True)))
        formulas = [mean(False), fall(False, results[-2])]
        if node.classes:
            spread = f"−({written([f'{share} × log₂ {share}' for share in shares])})"
            gain = fall(True, f"({mean(True)})")
            formulas = [gain, spread, f"{results[0]} / {results[1]}", *formulas]
        yield from map(" = ".join, zip(names, formulas, results, strict=True))
