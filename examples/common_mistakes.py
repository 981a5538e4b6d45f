"""Common mistakes, each a few wrong lines beside `homework.py`, with the law that catches it.

Run `python -m examples.common_mistakes` to see a small table that shows each one.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import melon_fp as mf
from examples import homework as right
from examples.homework import Node, Rows, Values
from melon_fp import laws
from melon_fp.growth.recipe import Selection
from melon_fp.pruning.reduced_error import Ties


def bare_comparison(rows: Rows, labels: Values) -> int:
    """Equal gains can differ in their last bit, so `>` needs a tolerance."""
    gains = [right.gain(values, labels) for values in zip(*rows, strict=True)]
    return gains.index(max(gains))


def no_empty_branches(node: Node, row: Values) -> Hashable:
    """With branches only for the values at a node, some rows have nowhere to go."""
    while node.branches:
        node = node.branches[row[node.column]]
    return node.label


def leaf_from_validation_rows(node: Node, rows: Rows, labels: Values) -> Node:
    """A pruned leaf's label must come from the training rows."""
    node = right.below(node, rows, labels, leaf_from_validation_rows)
    cut = right.leaf(right.majority(labels) if labels else node.label)
    return max(cut, node, key=lambda tree: right.hits(tree, rows, labels))


def skipping_unreached_subtrees(node: Node, rows: Rows, labels: Values) -> Node:
    """0 against 0 is a tie like any other, and this pruner cuts on ties."""
    if not rows:
        return node
    node = right.below(node, rows, labels, skipping_unreached_subtrees)
    return node if right.better(node, rows, labels) else right.leaf(node.label)


def judging_the_whole_subtree(rows: Rows, labels: Values, held: Rows, truth: Values) -> Node:
    """Pre-pruning compares a leaf with one split, not with all that could grow below it."""

    def stop_early(node: Node, rows: Rows, labels: Values) -> Node:
        helps = right.better(node, rows, labels)
        return right.below(node, rows, labels, stop_early) if helps else right.leaf(node.label)

    return stop_early(right.grow(rows, labels), held, truth)


def merging_agreeing_leaves(tree: mf.Tree[str], held: mf.Table[str], ties: Ties) -> mf.Tree[str]:
    """A split whose leaves agree is a tie, and the book keeps it."""
    return mf.simplify(mf.post_prune(tree, held, ties=ties))


def rho_times_entropy(values: Values, labels: Values) -> float:
    """With gaps, ρ multiplies the fall in entropy, not the entropy."""
    known = [y for v, y in zip(values, labels, strict=True) if v is not None]
    return len(known) / len(labels) * right.entropy(known)


def resetting_weights(
    table: mf.Table[str], feature: str, threshold: float | None
) -> Mapping[Hashable, mf.Table[str]]:
    """A shared row must keep its fraction in the child."""
    parts = mf.partition(table, feature, threshold).items()
    return {key: mf.table(part.rows, part.labels, schema=part) for key, part in parts}


def highest_gain_ratio(columns: dict[int, Values], labels: Values) -> int:
    """C4.5 first keeps the columns with at least the mean gain."""
    return max(columns, key=lambda c: right.gain_ratio(columns[c], labels))


def strictly_above_the_mean(columns: dict[int, Values], labels: Values) -> int:
    """Nothing is above the mean when all gains are equal."""
    mean = sum(right.gain(values, labels) for values in columns.values()) / len(columns)
    eligible = {c: values for c, values in columns.items() if right.gain(values, labels) > mean}
    return highest_gain_ratio(eligible, labels)


def dividing_by_zero(values: Values, labels: Values) -> float:
    """The intrinsic value of a constant column is 0."""
    return right.gain(values, labels) / right.entropy(values)


def growing_until_pure(rows: Rows, labels: Values, depth: int = 0) -> Node:
    """Equal rows with unequal labels never become pure."""
    if len(set(labels)) == 1:
        return right.leaf(labels[0])
    c = depth % len(rows[0])
    values = dict.fromkeys(row[c] for row in rows)
    below = {v: growing_until_pure(*right.branch(rows, labels, c, v), depth + 1) for v in values}
    return Node(right.majority(labels), c, below)


def only_where_the_class_changes(values: Sequence[float], labels: Values) -> float | None:
    """Equal values of different classes hide the change from their neighbours."""
    pairs = sorted(zip(values, labels, strict=True), key=lambda pair: pair[0])
    cuts = [(a + b) / 2 for (a, y), (b, z) in pairwise(pairs) if a < b and y != z]
    return right.best_cut(cuts, values, labels)


def shortcut_under_a_minimum(values: Sequence[float], labels: Values, least: int) -> float | None:
    """Under a leaf minimum, the best cut may lie between two rows of one class."""

    def worth_trying(a: float, b: float) -> bool:
        mixed = len({y for v, y in zip(values, labels, strict=True) if v in (a, b)}) > 1
        return mixed and least <= sum(v <= a for v in values) <= len(values) - least

    cuts = [(a + b) / 2 for a, b in pairwise(sorted(set(values))) if worth_trying(a, b)]
    return right.best_cut(cuts, values, labels)


def naive_midpoint(values: Sequence[float], labels: Values) -> float | None:
    """`(a + b) / 2` can round up to `b`, which then goes left."""
    return right.best_cut([(a + b) / 2 for a, b in pairwise(sorted(set(values)))], values, labels)


class Mistake(NamedTuple):
    wrong: Callable[..., object]
    part: str
    law: laws.Law[...]

    def caught(self, *, shrink: bool = True) -> laws.Result:
        """Try the law on the homework, with the wrong lines in place of the right ones."""
        parts: dict[str, Callable[..., object]] = {"grow": right.grow, "predict": right.predict}
        criterion: Selection | None = None
        if self.part == "choose":
            parts["grow"], criterion = partial(parts["grow"], choose=self.wrong), "c45"
        parts = {n: f for n, f in (parts | {self.part: self.wrong}).items() if n in self.law.parts}
        (result,) = laws.check(
            laws=[self.law],
            criterion=criterion,
            examples=1000,
            shrink=shrink,
            **parts,  # type: ignore[arg-type]
        )
        return result


GALLERY = (
    Mistake(bare_comparison, "earliest_best", laws.ties_go_to_the_earliest_column),
    Mistake(no_empty_branches, "predict", laws.every_mix_of_known_values_gets_a_class),
    Mistake(leaf_from_validation_rows, "prune", laws.pruned_leaves_take_training_labels),
    Mistake(skipping_unreached_subtrees, "prune", laws.unreached_subtrees_are_ties),
    Mistake(judging_the_whole_subtree, "pre_prune", laws.pre_pruning_looks_one_split_ahead),
    Mistake(merging_agreeing_leaves, "post_prune", laws.keeping_ties_cuts_only_for_a_gain),
    Mistake(rho_times_entropy, "gain", laws.gaps_scale_the_gain),
    Mistake(resetting_weights, "partition", laws.partition_conserves_weight),
    Mistake(highest_gain_ratio, "choose", laws.splits_follow_the_criterion),
    Mistake(strictly_above_the_mean, "choose", laws.splits_follow_the_criterion),
    Mistake(dividing_by_zero, "gain_ratio", laws.a_constant_column_has_no_gain_ratio),
    Mistake(growing_until_pure, "grow", laws.equal_rows_get_their_majority),
    Mistake(only_where_the_class_changes, "threshold", laws.no_threshold_gains_more),
    Mistake(shortcut_under_a_minimum, "limited_threshold", laws.no_allowed_threshold_gains_more),
    Mistake(naive_midpoint, "threshold", laws.a_threshold_parts_neighbouring_floats),
)

if __name__ == "__main__":
    for mistake in GALLERY:
        print(f"{mistake.wrong.__name__}: {mistake.wrong.__doc__}\n{mistake.caught()}\n")
