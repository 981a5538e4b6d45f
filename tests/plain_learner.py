"""The book's algorithm (Zhou, figure 4.2) as a slow recursion in exact fractions.

It shares no code with the library. Only logarithms are rounded, to 40 digits.
"""

from collections import Counter
from decimal import Context
from fractions import Fraction
from functools import cache
from itertools import combinations, pairwise
from math import inf
from typing import NamedTuple

TIE = Fraction(1, 10**12)


class Example(NamedTuple):
    row: tuple
    label: object
    given: Fraction  # The sample weight.
    boost: Fraction  # The class weight.
    part: Fraction = Fraction(1)  # How much of the row got this far.

    @property
    def weight(self):
        return self.given * self.boost * self.part


class Cut(NamedTuple):
    """One way to divide a node's examples."""

    column: int
    threshold: float | None
    groups: tuple | None
    shares: tuple
    branches: tuple
    gain: Fraction
    intrinsic_value: Fraction


class Node(NamedTuple):
    label: object
    distribution: dict
    examples: list
    impurity: Fraction
    cut: Cut | None = None
    children: tuple = ()


class UnspecifiedError(Exception):
    """Two groupings gain the same but differ in gain ratio, so more than one tree is right."""


def weight(examples):
    return sum(example.weight for example in examples)


def size(examples):
    return sum(example.part for example in examples)


def class_shares(examples):
    weights = Counter()
    for example in examples:
        weights[example.label] += example.weight
    total = weights.total()
    return {label: w / total for label, w in weights.items()}


@cache
def log2(p):
    exact = Context(prec=40)
    return Fraction(exact.divide(exact.ln(exact.divide(p.numerator, p.denominator)), exact.ln(2)))


def information(shares):
    return -sum(p * log2(p) for p in shares if p)


def entropy(examples):
    """Equation 4.1."""
    return information(class_shares(examples).values())


def gini(examples):
    """Equation 4.5."""
    return 1 - sum(p * p for p in class_shares(examples).values())


def mean(examples):
    return sum(e.weight * Fraction(e.label) for e in examples) / weight(examples)


def variance(examples):
    centre = mean(examples)
    return sum(e.weight * (Fraction(e.label) - centre) ** 2 for e in examples) / weight(examples)


def best(things, score, slack):
    """Return all that score within `slack` of the highest, in their order."""
    top = max(map(score, things), default=0)
    return [thing for thing in things if score(thing) >= top - slack]


class PlainLearner:
    """Grow the tree of a `Sample` by a recipe, of which only the fields are read."""

    def __init__(self, sample, recipe):
        self.recipe = recipe
        self.regression = sample.task == "regression"
        self.classes = () if self.regression else tuple(dict.fromkeys(sample.labels))
        self.categories = tuple(
            tuple(dict.fromkeys(cell for cell in column if isinstance(cell, str)))
            for column in zip(*sample.rows, strict=True)
        )
        self.impurity = (
            variance if self.regression else gini if recipe.criterion == "gini" else entropy
        )
        weights = sample.weights or [1] * len(sample.rows)
        examples = [
            Example(row, label, Fraction(w), Fraction(1))
            for row, label, w in zip(sample.rows, sample.labels, weights, strict=True)
            if w
        ]
        boosts = recipe.class_weight or {}
        if boosts == "balanced":
            shares = class_shares(examples)
            boosts = {label: 1 / (len(shares) * p) for label, p in shares.items()}
        self.examples = [e._replace(boost=Fraction(boosts.get(e.label, 1))) for e in examples]

    def grow(self, like=None):
        """Return the tree. `like`, a library tree, only chooses among equally good groupings."""
        tree = self.generate(self.examples, self.categories, 0, like)
        return tree if self.recipe.max_leaf_nodes is None else self.best_first(tree)

    def generate(self, examples, reachable, depth, like):
        node, recipe = self.leaf(examples), self.recipe
        if (
            len({example.label for example in examples}) == 1
            or size(examples) <= 1
            or size(examples) < (recipe.min_samples_split or 0)
            or depth == recipe.max_depth
        ):
            return node
        cut = self.choose(examples, reachable, like)
        if cut is None or self.decrease(examples, cut) < (recipe.min_impurity_decrease or 0) - TIE:
            return node
        children = []
        for i, branch in enumerate(cut.branches):
            if not branch:
                children.append(node._replace(examples=[]))
                continue
            below = list(reachable)
            if cut.groups and recipe.branching == "binary":
                below[cut.column] = cut.groups[i]
            hint = like.children[i] if like is not None and i < len(like.children) else None
            children.append(self.generate(branch, below, depth + 1, hint))
        return node._replace(cut=cut, children=tuple(children))

    def leaf(self, examples):
        if self.regression:
            return Node(mean(examples), {}, examples, variance(examples))
        shares = dict.fromkeys(self.classes, 0) | class_shares(examples)
        label = best(self.classes, shares.get, Fraction(1, 10**9))[0]
        return Node(label, shares, examples, self.impurity(examples))

    def choose(self, examples, reachable, like):
        """Return the best cut of the best column, or None if nothing tells the rows apart."""
        slack = TIE * self.impurity(examples)
        by_ratio = not self.regression and self.recipe.criterion in ("c45", "gain_ratio")
        cuts = []
        for column, categories in enumerate(reachable):
            tied = best(list(self.cuts(examples, column, categories)), lambda c: c.gain, slack)
            if tied and self.categories[column] and self.recipe.branching == "binary":
                if by_ratio and len({round(cut.intrinsic_value, 20) for cut in tied}) > 1:
                    raise UnspecifiedError
                tied = [cut for cut in tied if resembles(cut, like)] or tied
            cuts += tied[:1]
        if not cuts:
            return None
        if not by_ratio:
            return best(cuts, lambda cut: cut.gain, slack)[0]
        if self.recipe.criterion == "c45":
            mean_gain = sum(cut.gain for cut in cuts) / len(cuts)
            cuts = [cut for cut in cuts if cut.gain >= mean_gain - slack]
        return best(cuts, lambda cut: cut.gain / cut.intrinsic_value, slack)[0]

    def cuts(self, examples, column, reachable):
        """Yield every allowed cut of a column, in the order that breaks ties."""
        known = [e for e in examples if e.row[column] is not None]
        gaps = [e for e in examples if e.row[column] is None]
        learn = bool(gaps) and self.recipe.missing == "learn"
        for threshold, groups in self.tests(column, {e.row[column] for e in known}, learn):
            if groups is None:
                parts = [[e for e in known if (e.row[column] > threshold) == s] for s in (0, 1)]
            else:
                parts = [[e for e in known if e.row[column] in group] for group in groups]
            if not learn:
                # Section 4.4.2: score the known rows, then share out the others.
                ways = [([weight(part) / weight(known) for part in parts], parts)]
            else:
                if len(parts) == 2 and not parts[1] and (groups is None or not groups[1]):
                    homes = [1]
                elif groups is None:
                    homes = [1, 0]
                else:
                    homes = [i for i, part in enumerate(parts) if part]
                ways = [
                    (
                        [int(i == home) for i in range(len(parts))],
                        [part + gaps * (i == home) for i, part in enumerate(parts)],
                    )
                    for home in homes
                ]
            for shares, scored in ways:
                branches = tuple(
                    part + [e._replace(part=e.part * share) for e in gaps if share]
                    for part, share in zip(parts, shares, strict=True)
                )
                if all(size(b) >= (self.recipe.min_samples_leaf or 0) for b in branches if b):
                    complete = groups and self.with_absent(groups, branches, reachable)
                    scores = self.score(scored, weight(examples))
                    yield Cut(column, threshold, complete, tuple(shares), branches, *scores)

    def tests(self, column, values, learn):
        """Yield (threshold, groups) for each question to ask of a column's known values."""
        categories = self.categories[column]
        present = tuple(category for category in categories if category in values)
        if not categories:
            yield from (((low + high) / 2, None) for low, high in pairwise(sorted(values)))
        elif self.recipe.branching == "binary":
            for count in range(1, len(present)):
                for second in combinations(present[1:], count):
                    yield None, (tuple(c for c in present if c not in second), second)
        elif len(present) > 1:
            yield None, tuple((category,) for category in categories)
        if learn and values:
            yield (None, (present, ())) if categories else (inf, None)

    def with_absent(self, groups, branches, reachable):
        """Put the categories that have no rows here in the heavier of two groups."""
        if self.recipe.branching == "multiway" and groups[-1]:
            return groups
        if groups[1] and weight(branches[1]) > weight(branches[0]):
            return groups[0], tuple(c for c in reachable if c not in groups[0])
        return tuple(c for c in reachable if c not in groups[1]), groups[1]

    def score(self, parts, node_weight):
        """Return the gain times ρ (equations 4.2 and 4.12), and the intrinsic value (4.4)."""
        parts = [part for part in parts if part]
        whole = [example for part in parts for example in part]
        total = weight(whole)
        ratios = [weight(part) / total for part in parts]
        after = sum(r * self.impurity(part) for r, part in zip(ratios, parts, strict=True))
        return total / node_weight * (self.impurity(whole) - after), information(ratios)

    def decrease(self, examples, cut):
        return weight(examples) / weight(self.examples) * cut.gain

    def best_first(self, tree):
        """Keep a full tree's splits, most useful first, while the leaves stay within budget."""
        waiting, kept, n_leaves = [tree], set(), 1
        while waiting := [node for node in waiting if node.cut]:
            node = best(waiting, lambda n: self.decrease(n.examples, n.cut), TIE * tree.impurity)[0]
            waiting = [other for other in waiting if other is not node]
            if n_leaves + len(node.children) - 1 <= self.recipe.max_leaf_nodes:
                n_leaves += len(node.children) - 1
                kept.add(id(node))
                waiting += node.children

        def trim(node):
            if id(node) in kept:
                return node._replace(children=tuple(map(trim, node.children)))
            return node._replace(cut=None, children=())

        return trim(tree)


def resembles(cut, split):
    return getattr(split, "groups", None) == cut.groups and all(
        abs(ours - theirs) < 1e-9 for ours, theirs in zip(cut.shares, split.shares, strict=True)
    )
