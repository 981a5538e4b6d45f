"""The subquery for a shared row, in a tree too deep or too large for arithmetic.

The tree is listed as rows, and a recursive query walks the branches that the row reaches.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import count

from melon_fp.export.plan import Plan, stand_in
from melon_fp.export.sql_cells import Cell
from melon_fp.export.sql_dialects import Dialect
from melon_fp.tree.purpose import PROBABILITY_TOLERANCE

# PostgreSQL raises an error where a product underflows, so the walk drops parts below this.
_NEGLIGIBLE = "1e-150"

_WALK = """\
(WITH RECURSIVE
{_}edges({_}from, {_}low, {_}high, {_}share, {_}to, {_}feature) AS MATERIALIZED (VALUES
{edges}),
{_}ends({_}end, {_}class, {_}value) AS MATERIALIZED (VALUES
{ends}),
{_}walk({_}node, {_}part, {_}cell) AS (
  SELECT 0, {one}, {one} * {first}
  WHERE CASE{gaps} ELSE 0 END = 1
  UNION ALL
  SELECT {_}to, CASE WHEN {_}cell IS NULL THEN {_}part * {_}share ELSE {_}part END,
    {one} * CASE {_}feature{cells} END
  FROM {_}walk JOIN {_}edges ON {_}from = {_}node
  WHERE {_}part > {negligible} AND CASE WHEN {_}cell IS NULL THEN {_}share > 0
    ELSE {_}cell <= {_}high AND ({_}low IS NULL OR {_}cell > {_}low) END)
"""
_AVERAGE = "SELECT sum({_}part * {_}value) FROM {_}walk JOIN {_}ends ON {_}end = {_}node)"
_VOTE = """\
SELECT CASE min({_}class){classes} END FROM (
  SELECT {_}class, sum({_}part * {_}value) AS {_}sum,
    max(sum({_}part * {_}value)) OVER () AS {_}best
  FROM {_}walk JOIN {_}ends ON {_}end = {_}node GROUP BY {_}class) AS {_}votes
WHERE {_}sum >= {_}best - {tolerance})"""


def walk(plan: Plan, cells: Sequence[Cell], dialect: Dialect) -> str:
    """Return the subquery that gives the answer for a shared row."""
    real = dialect.real
    ends = (
        f"({~end}, {position}, {dialect.roughly(value)})"
        for end, (_, parts) in enumerate(plan.ends)
        for position, value in parts
    )
    shared = dict.fromkeys(test.feature for test in plan.tests if test.gap is None)
    return (_WALK + (_VOTE if plan.classes else _AVERAGE)).format(
        _=_free_prefix(plan.schema.names),
        edges=",\n".join(_edges(plan, dialect)),
        ends=",\n".join(ends),
        one=real(1.0),
        first=cells[plan.tests[0].feature].encoded(),
        # DuckDB runs a subquery for every row, so complete rows are turned away at its start.
        gaps="".join(f"\n    WHEN {cells[feature].gap} THEN 1" for feature in shared),
        cells=_cases(cell.encoded() for cell in cells),
        negligible=_NEGLIGIBLE,
        classes=_cases(dialect.literal(stand_in(label)) for label in plan.classes),
        tolerance=real(PROBABILITY_TOLERANCE),
    )


def _edges(plan: Plan, dialect: Dialect) -> Iterator[str]:
    """Yield a row for each range of each test. Only one row to a child carries its share."""
    real, tests = dialect.real, plan.tests
    for node, test in enumerate(tests):
        highs, shares = list(map(real, test.limits)), dict(test.shares)
        ranges = list(zip(["NULL", *highs], highs, test.targets, strict=False))
        ranges += [("NULL", "NULL", to) for to in sorted(shares.keys() - test.targets)]
        for low, high, to in ranges:
            feature = tests[to].feature if to >= 0 else -1
            share = dialect.roughly(shares.pop(to, 0.0))
            yield f"({node}, {low}, {high}, {share}, {to}, {feature})"


def _cases(results: Iterable[str]) -> str:
    return "".join(f"\n    WHEN {i} THEN {result}" for i, result in enumerate(results))


def _free_prefix(names: Sequence[str]) -> str:
    """Return a start for the subquery's own names, so that they hide no column."""
    prefixes = (f"_{number or ''}_" for number in count())
    return next(p for p in prefixes if not any(name.startswith(p) for name in names))
