"""Four beliefs that sound like laws. Run this file for a counterexample to each."""

from collections.abc import Hashable

import melon_fp as mf
from melon_fp import laws
from melon_fp.strategies import CATEGORIES, CLASSES, samples

TABLES = samples(
    kinds=[CATEGORIES[:2]], classes=CLASSES[:2], max_columns=2, gaps=False, weighted=False
)


def require_as_accurate(
    one: mf.Tree[Hashable], other: mf.Tree[Hashable], table: mf.Table[Hashable]
) -> None:
    a, b = mf.accuracy(one, table), mf.accuracy(other, table)
    laws.require(a >= b, f"The accuracy is {a:.0%} against {b:.0%}.")


@laws.law(TABLES.flatmap(laws.with_validation))
def pre_pruning_is_as_good_as_post_pruning(case: laws.Case) -> None:
    """A pre-pruned tree is as accurate on the validation rows as a post-pruned one."""
    # A split that gains nothing itself may open the way to one that does.
    training, validation = case.training.table(), case.held_out.table()
    early = mf.grow(training, mf.ID3(), validation=validation)
    require_as_accurate(early, mf.post_prune(mf.grow(training, mf.ID3()), validation), validation)


@laws.law(TABLES.flatmap(laws.with_validation))
def pruning_never_lowers_test_accuracy(case: laws.Case) -> None:
    """Pruned on the first validation row, a tree is no less accurate on the others."""
    # The promise covers only the rows that the pruner saw.
    tree, held_out = mf.grow(case.training.table(), mf.ID3()), case.held_out.table()
    if len(held_out) > 1:
        pruned = mf.post_prune(tree, held_out.take([0]))
        require_as_accurate(pruned, tree, held_out.take(range(1, len(held_out))))


@laws.law(TABLES)
def gain_ignores_the_number_of_values(case: laws.Case) -> None:
    """Numbering the rows, which tells nothing of the labels, gains no more than a real column."""
    # Every branch of one row is pure. Gain ratio exists to charge for this.
    real = laws.ours.gain(case.values, case.labels)
    numbered = laws.ours.gain([f"#{i}" for i in range(len(case.labels))], case.labels)
    laws.require(numbered <= real + 1e-9, f"Row numbers gain {numbered:.3f}, against {real:.3f}.")


@laws.law(samples(kinds=[CATEGORIES[:2]], classes=CLASSES[:2], gaps=False, weighted=False))
def greedy_is_optimal(case: laws.Case) -> None:
    """No tree of depth 2 is more accurate on the training rows than the one that CART grows."""
    # The best first split need not be the first split of the best tree.
    table = case.training.table()
    greedy, best = mf.grow(table, mf.CART(max_depth=2)), mf.optimal_tree(table, max_depth=2).tree
    require_as_accurate(greedy, best, table)


BELIEFS = (
    pre_pruning_is_as_good_as_post_pruning,
    pruning_never_lowers_test_accuracy,
    gain_ignores_the_number_of_values,
    greedy_is_optimal,
)

if __name__ == "__main__":
    print(*laws.check(laws=BELIEFS, examples=1000), sep="\n\n")
