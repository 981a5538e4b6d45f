"""ID3 as the book gives it (Zhou, figure 4.2), with numbers and gaps, in folds over row tuples.

On unweighted rows it builds the same tree as `mf.grow(table, mf.ID3())`.
"""

from collections.abc import Hashable, Iterable, Sequence
from functools import reduce
from typing import Any, TypeAlias

from toolz import groupby

import melon_fp as mf

Row: TypeAlias = Sequence[Any]
Weighted: TypeAlias = tuple[Row, Hashable, float]


def id3(training: Iterable[tuple[Row, Hashable]], columns: Sequence[str]) -> mf.Tree[Hashable]:
    """Grow a tree. Ties go to the earliest column and to the class seen first."""
    everything = [(row, label, 1.0) for row, label in training]
    schema = reduce(mf.add_row, everything, mf.Tally(columns, task="classification")).schema
    blank = mf.Tally(schema.columns, task="classification")  # It knows every category.

    def generate(examples: Sequence[Weighted], parent_label: Hashable) -> mf.Tree[Hashable]:
        if not examples:
            return mf.Leaf(parent_label, weight=0)
        tally = reduce(mf.add_row, examples, blank)
        most = max(tally.total.values()) * (1 - 1e-9)  # Equal sums of shares can differ slightly.
        majority = next(y for y in schema.classes if tally.total.get(y, 0) >= most)
        best = next((each for each in mf.candidates(tally, mf.ID3()) if each.winner), None)
        if best is None or tally.weight <= 1 + 1e-9:
            return mf.Leaf(majority, weight=tally.weight)

        def branch(example: Weighted) -> Hashable:
            value = example[0][columns.index(best.feature)]
            return None if value is None else (value,) if best.groups else value > best.threshold

        parts = groupby(branch, examples)
        gaps = parts.pop(None, [])
        known = {key: sum(weight for _, _, weight in part) for key, part in parts.items()}

        def child(key: Hashable) -> mf.Tree[Hashable]:
            share = known.get(key, 0) / sum(known.values())  # Section 4.4.2.
            shared = [(row, label, weight * share) for row, label, weight in gaps if share]
            return generate(parts.get(key, []) + shared, majority)

        if best.threshold is not None:
            sides = child(False), child(True)
            return mf.ThresholdSplit(best.feature, best.threshold, sides, label=majority)
        groups = best.groups or ()
        return mf.Split(best.feature, groups, tuple(map(child, groups)), label=majority)

    return generate(everything, None)


if __name__ == "__main__":
    melons = mf.datasets.watermelon("2.0")
    print(mf.to_text(id3(melons, melons.columns)))
