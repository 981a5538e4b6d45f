"""A tree as one SQL expression."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from melon_fp.checks import one_of
from melon_fp.data.schema import Y
from melon_fp.export.plan import Fork, Output, Plan, check_distinct, plan_of, stand_in
from melon_fp.export.sql_blend import blend
from melon_fp.export.sql_cells import Cell, cells_of, guarded, one_kind
from melon_fp.export.sql_dialects import DIALECTS, Dialect, DialectName
from melon_fp.tree.nodes import Tree

# Before 3.46, SQLite's parser holds 100 symbols, and each nested CASE takes six.
_MOST_NESTING = 8


def to_sql(tree: Tree[Y], *, dialect: DialectName, output: Output[Y] = "label") -> str:
    """Return an expression over the columns that equals `predict`, also for gaps and new values.

    `output` may instead be `Probability(a_class)`, or "leaf" for the position in `leaves(tree)`,
    which is NULL unless the row ends in one leaf. Text where a number or a date should be makes
    the query fail, and so does a column of 4-byte floats.

    >>> from melon_fp import Leaf, Split
    >>> tree = Split("touch", (("hard",), ("soft",)), (Leaf("no"), Leaf("yes")), shares=(0, 1))
    >>> print(to_sql(tree, dialect="ansi"))
    CASE
      WHEN ("touch" IS NULL OR "touch" = 'soft') THEN 'yes'
      WHEN "touch" = 'hard' THEN 'no'
      ELSE 'no'
    END
    """
    one_of(DIALECTS).check(dialect=dialect)
    engine, plan = DIALECTS[dialect], plan_of(tree, output)
    classes = list(map(stand_in, plan.classes))
    one_kind(classes, "classes", engine)
    answers = [
        "NULL" if answer is None and output == "leaf" else engine.literal(stand_in(answer))
        for answer, _ in plan.ends
    ]
    cells = cells_of(plan, engine)
    whole = _Descent(plan, cells, answers, _nestings(plan), engine).expression(plan.root, 0, 0)
    if plan.blends:
        shared = blend(plan, cells, engine).lstrip()
        whole = f"COALESCE({whole},\n/* A gap takes each branch by its share. */\n{shared})"
    check_distinct(classes, "classes")
    return guarded(whole, plan, engine)


def _nestings(plan: Plan) -> dict[int, int]:
    """Return how deep the CASEs of each test nest if its deepest branch is not nested.

    This is the Strahler number, which is at most log₂ of the number of ends.
    """
    nestings: dict[int, int] = {}
    for node in reversed(range(len(plan.tests))):
        below = [nestings.get(to, 0) for to in _targets(plan.tests[node])]
        *_, second, first = 0, *sorted(below)
        nestings[node] = max(first, second + 1)
    return nestings


def _targets(test: Fork) -> dict[int, None]:
    """Return where a whole row can go."""
    return dict.fromkeys(test.targets if test.gap is None else (*test.targets, test.gap))


class _Descent(NamedTuple):
    """Writes the CASEs that take a row down one path. They give NULL for a row that is shared.

    One CASE follows a whole path, with a WHEN for each branch that leaves it. `known` has a bit
    for each feature whose gaps have already gone another way.
    """

    plan: Plan
    cells: Sequence[Cell]
    answers: Sequence[str]
    nestings: dict[int, int]
    dialect: Dialect

    def expression(self, node: int, known: int, level: int) -> str:
        if node < 0:
            return self.answers[~node]
        indent = "\n" + "  " * level
        *clauses, (_, otherwise) = self._clauses(node, known, level + 1)
        whens = "".join(f"{indent}  WHEN {test} THEN {result}" for test, result in clauses)
        return f"CASE{whens}{indent}  ELSE {otherwise}{indent}END" if whens else otherwise

    def _clauses(self, node: int, known: int, level: int) -> Iterator[tuple[str, str]]:
        """Yield conditions with their results. The last condition is empty, and always holds."""
        while node >= 0:
            test = self.plan.tests[node]
            cell, bit = self.cells[test.feature], 1 << test.feature
            onward = max(reversed(_targets(test)), key=lambda to: self._rank(test, to))
            gap = None if known & bit else test.gap
            if test.gap is None and not known & bit:
                yield cell.gap, "NULL"
            for to, condition in self._exits(test, onward, gap):
                below = known if to == gap else known | bit
                if level < _MOST_NESTING:
                    yield condition, self.expression(to, below, level)
                else:
                    for further, result in self._clauses(to, below, level):
                        yield f"{condition} AND {further}" if further else condition, result
            node, known = onward, known if onward == gap else known | bit
        yield "", self.answers[~node]

    def _rank(self, test: Fork, to: int) -> tuple[int, bool]:
        """Order branches for staying in the CASE. A stop is best left to ELSE: it has no list."""
        is_stop = self.cells[test.feature].categories is not None and to == test.targets[0]
        return self.nestings.get(to, 0), is_stop

    def _exits(self, test: Fork, onward: int, gap: int | None) -> Iterator[tuple[int, str]]:
        """Yield the targets other than `onward`, with conditions to be tried in that order."""
        cell = self.cells[test.feature]
        conditions = cell.conditions(test, self.dialect)
        conditions.pop(onward, None)
        if gap is not None and gap != onward:
            own = conditions.pop(gap, None)
            # First, since a NaN would pass for a large number or an unseen category.
            yield gap, f"({cell.gap} OR {own})" if own else cell.gap
        for to, condition in conditions.items():
            nan_passes = gap == onward and cell.may_be_nan
            yield to, f"NOT {cell.gap} AND {condition}" if nan_passes else condition
