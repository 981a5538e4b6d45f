"""The arithmetic for a row that a gap shares among branches.

A split is the sum of its subtrees, each multiplied by the part of the row that it gets, so a sum
holds each subtree once. A vote takes one sum for each pair of classes: the lead of the earlier one.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from melon_fp.export.plan import Plan, stand_in
from melon_fp.export.sql_cells import Cell
from melon_fp.export.sql_dialects import Dialect
from melon_fp.export.sql_walk import walk
from melon_fp.tree.purpose import PROBABILITY_TOLERANCE

# Before 3.46, SQLite's parser holds 100 symbols, and each level of a sum takes five.
_MOST_LEVELS = 10
# Arithmetic visits every split, so beyond this many characters a walk is the better form.
_SHORT = 30_000
_LONGEST = 2**26  # MySQL's default for a whole statement


def blend(plan: Plan, cells: Sequence[Cell], dialect: Dialect) -> str:
    """Return the answer for a shared row: as arithmetic, unless the engine has a better way."""
    parents: dict[int, int] = {}
    levels: dict[int, int] = {}
    for node, test in enumerate(plan.tests):
        for to in (*test.targets, *dict(test.shares)):
            parents[to], levels[to] = node, levels.get(node, 0) + 1
    if dialect.walks and max(levels.values()) > _MOST_LEVELS:
        return walk(plan, cells, dialect)

    sums, pieces, length = _Sums(plan, cells, dialect, parents), [], 0
    for piece in sums.answer():
        pieces.append(piece)
        length += len(piece)
        if dialect.walks and length > _SHORT:
            return walk(plan, cells, dialect)
        if length > _LONGEST:
            limit = f"blending its gaps takes more than {_LONGEST:,} characters"
            raise dialect.refusal(limit, "Prune the tree, or export each class's Probability")
    return "".join(pieces)


class _Sums(NamedTuple):
    """Writes the arithmetic piece by piece. A branch that could only add zero is left out."""

    plan: Plan
    cells: Sequence[Cell]
    dialect: Dialect
    parents: Mapping[int, int]

    def answer(self) -> Iterator[str]:
        labels = [self.dialect.literal(stand_in(label)) for label in self.plan.classes]
        merits: list[dict[int, float]] = [{} for _ in range(len(labels) or 1)]
        for end, (_, parts) in enumerate(self.plan.ends):
            for position, value in parts:
                merits[position][~end] = value
        if len(labels) < 2:
            yield from labels or self._sum(merits[0], 0)
            return
        # The first class that no later one beats is the first that ties with the best.
        yield "CASE /* Each sum is the lead of a class over a later one. */"
        for place, own in enumerate(merits[:-1]):
            for count, rival in enumerate(merits[place + 1 :]):
                leads = {end: own.get(end, 0.0) - rival.get(end, 0.0) for end in own | rival}
                yield "\n  AND (" if count else "\n  WHEN ("
                yield from self._sum(leads, 2)
                yield f"\n  ) >= {self.dialect.real(-PROBABILITY_TOLERANCE)}"
            yield f" THEN {labels[place]}"
        yield f"\n  ELSE {labels[-1]}\nEND"

    def _sum(self, values: Mapping[int, float], level: int) -> Iterator[str]:
        """Yield the mean of the ends' values, each weighed by the part of the row that it gets."""
        branches: dict[int, list[int]] = {}
        for node in (end for end, value in values.items() if value):
            while node in self.parents:
                siblings = branches.setdefault(parent := self.parents[node], [])
                siblings.append(node)
                if len(siblings) > 1:
                    break
                node = parent
        pending: list[str | tuple[int, int]] = [(0, level)]
        if 0 not in branches:
            pending = [self.dialect.real(0.0)]
        while pending:
            if isinstance(item := pending.pop(), str):
                yield item
                continue
            node, level = item
            # A deeper indent would make the text of a long chain quadratic.
            start = "\n" + "  " * min(level, _MOST_LEVELS)
            ends = {to: values[to] for to in sorted(branches[node], reverse=True) if to < 0}
            terms: list[str | tuple[int, int]] = [start + self._case(node, ends)] if ends else []
            for to in sorted(to for to in branches[node] if to >= 0):
                factor = f"{start}{'+ ' if terms else ''}{self._case(node, {to: 1.0})} * ("
                terms += factor, (to, level + 1), ")"
            pending += reversed(terms)

    def _case(self, node: int, values: Mapping[int, float]) -> str:
        """Return the value of the branch that a row takes, or for a gap their mean."""
        test, number = self.plan.tests[node], self.dialect.roughly
        cell = self.cells[test.feature]
        mean = sum(share * values.get(to, 0.0) for to, share in test.shares)
        conditions = cell.conditions(test, self.dialect)
        whens = "".join(
            f" WHEN {conditions[to]} THEN {'1' if value == 1 else number(value)}"
            for to, value in values.items()
            if to in conditions
        )
        return f"CASE WHEN {cell.gap} THEN {number(mean)}{whens} ELSE 0 END"
