"""Whether some valid tree of the book's gives certain predictions, grown, pre- or post-pruned.

No tree is listed. The search descends through each tied split, and gives up a branch as soon as the
predictions below it cannot be explained.
"""

from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property
from math import inf
from typing import NamedTuple

from attrs import define

from melon_fp.laws.stating import ROUNDING
from melon_fp.laws.textbook import Values
from melon_fp.laws.valid_splits import Example, Test, best_tests, class_weights
from melon_fp.strategies import Sample


class Probe(NamedTuple):
    """A complete row that the code under test was asked about."""

    row: Values
    answer: Hashable
    pruned_answer: Hashable
    truths: Values  # the labels of the validation rows that equal it


@define(slots=False, eq=False)
class Node:
    """The training rows and the probes that reach a place in any of the valid trees."""

    criterion: str
    seen: Sequence[Example]
    probes: Sequence[Probe]
    used: frozenset[int] = frozenset()
    inherited: Values = ()  # what an empty branch may say (figure 4.2, line 12)

    @staticmethod
    def root(criterion: str, training: Sample, probes: Sequence[Probe]) -> "Node":
        weights = training.weights or [1.0] * len(training.rows)
        lines = zip(training.rows, training.labels, weights, strict=True)
        return Node(criterion, [Example(*line, 1.0) for line in lines], probes)

    @cached_property
    def labels(self) -> Values:
        """The classes that it may have as a leaf."""
        weights = class_weights(self.seen)
        most = max(weights.values(), default=0.0)
        return [y for y, weight in weights.items() if weight >= most - ROUNDING] or self.inherited

    @cached_property
    def must_stop(self) -> bool:
        """Whether it is pure, or no column has two known values (lines 2 and 5)."""
        columns = zip(*(example.row for example in self.seen), strict=True)
        return len({e.label for e in self.seen}) < 2 or all(len({*c, None}) < 3 for c in columns)

    @property
    def may_stop(self) -> bool:
        # Splitting one row's worth of fractions is the book's letter, but not its meaning.
        return self.must_stop or sum(example.fraction for example in self.seen) <= 1 + ROUNDING

    @cached_property
    def splits(self) -> Sequence[Sequence["Node"]]:
        """The children under each test that can win."""
        tests = () if self.must_stop else best_tests(self.seen, self.used, self.criterion)
        return [[*self._children(test)] for test in tests]

    def _children(self, test: Test) -> Iterator["Node"]:
        """Give each branch its known rows, and its share of those with a gap (section 4.4.2)."""
        seen: dict[Hashable, list[Example]] = {}
        probes: dict[Hashable, list[Probe]] = {}
        for example in self.seen:
            seen.setdefault(test.branch(example.row), []).append(example)
        for probe in self.probes:
            probes.setdefault(test.branch(probe.row), []).append(probe)
        gaps = seen.pop(None, [])
        used = self.used | {test.column} if test.threshold is None else self.used
        known = sum(example.weight for part in seen.values() for example in part)
        for key, asked in probes.items():
            own = seen.get(key, [])
            if gaps and own:
                share = sum(example.weight for example in own) / known
                own += [Example(row, y, w * share, part * share) for row, y, w, part in gaps]
            yield Node(self.criterion, own, asked, used, self.labels)

    def hits(self, label: Hashable) -> int:
        """Return how many validation rows it gets right as a leaf."""
        return sum([probe.truths.count(label) for probe in self.probes])

    @property
    def answers_as_leaf(self) -> bool:
        return all(probe.answer in self.labels for probe in self.probes)


def could_grow(node: Node) -> bool:
    """Say whether figure 4.2 can give the answers."""
    if node.may_stop and node.answers_as_leaf:
        return True
    return any(all(map(could_grow, children)) for children in node.splits)


def could_pre_prune(node: Node) -> bool:
    """Say whether the answers can come of splitting only where one split helps (section 4.3.1)."""
    if node.may_stop and node.answers_as_leaf:
        return True
    as_leaf = [*map(node.hits, node.labels)]
    for children in node.splits:
        as_leaves = [[*map(child.hits, child.labels)] for child in children]
        if sum(map(min, as_leaves)) <= max(as_leaf) and node.answers_as_leaf:
            return True
        if sum(map(max, as_leaves)) >= min(as_leaf) and all(map(could_pre_prune, children)):
            return True
    return False


def could_post_prune(node: Node) -> bool:
    """Say whether a tree with the answers, pruned from the bottom up, gives the pruned ones."""
    said = {probe.pruned_answer for probe in node.probes}
    if said <= {*node.labels} and _fewest_hits_below(node) <= max(map(node.hits, said)):
        return True
    if node.may_stop and node.answers_as_leaf and said <= {*node.labels}:
        return True
    hits = sum(probe.truths.count(probe.pruned_answer) for probe in node.probes)
    is_worth_keeping = hits >= min(map(node.hits, node.labels))
    return is_worth_keeping and any(all(map(could_post_prune, each)) for each in node.splits)


def _fewest_hits_below(node: Node) -> float:
    """Return the fewest rows that its pruned children can get right, or inf if no tree fits."""

    def fewest(child: Node) -> float:
        as_leaf = min(map(child.hits, child.labels))
        is_leaf = child.may_stop and child.answers_as_leaf
        return as_leaf if is_leaf else max(as_leaf, _fewest_hits_below(child))

    return min((sum(map(fewest, children)) for children in node.splits), default=inf)
