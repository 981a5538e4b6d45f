"""How SQL reads the features that a tree tests."""

from collections.abc import Sequence
from datetime import date
from math import floor, nan
from typing import NamedTuple, cast

from melon_fp.data.codebook import UNSEEN
from melon_fp.data.schema import Column
from melon_fp.data.values import Family, family_of, seconds, show
from melon_fp.export.plan import Fork, Plan, check_distinct, in_column, is_coded, stand_in
from melon_fp.export.sql_dialects import Dialect
from melon_fp.tree.linear import Linear, Term


class Cell(NamedTuple):
    """A feature in SQL."""

    value: str
    gap: str  # true where the value is missing, and never NULL
    categories: tuple[str, ...] | None  # the literals that the value is compared with
    may_be_nan: bool  # which, unlike NULL, counts as greater than every number
    is_time: bool = False

    def conditions(self, test: Fork, dialect: Dialect) -> dict[int, str]:
        """Return what a known value must satisfy to reach each of a test's targets."""
        if self.categories is None:
            limit = (dialect.instant if self.is_time else dialect.limit)(test.limits[0])
            signs = zip(test.targets, ("<=", ">"), strict=True)
            return {to: f"{self.value} {sign} {limit}" for to, sign in signs}
        stop, start = test.targets[0], 0
        groups: dict[int, list[str]] = {}
        for high, to in zip(test.limits, test.targets, strict=True):
            end = floor(min(high + 1, len(self.categories)))
            if to != stop and end > start:
                groups.setdefault(to, []).extend(self.categories[start:end])
            start = end
        conditions = {to: self._among(group) for to, group in groups.items()}
        listed = ", ".join(each for group in groups.values() for each in group)
        return conditions | {
            stop: f"{self.value} NOT IN ({listed})" if listed else f"NOT {self.gap}"
        }

    def _among(self, group: Sequence[str]) -> str:
        listed = ", ".join(group)
        return f"{self.value} = {listed}" if len(group) == 1 else f"{self.value} IN ({listed})"

    def encoded(self) -> str:
        """Return the cell that the plan's limits apply to, NULL for a gap."""
        if self.categories is None:
            known = f"ELSE {self.value}"
        else:
            cases = "".join(f" WHEN {each} THEN {i}" for i, each in enumerate(self.categories))
            unseen = int(UNSEEN)
            known = (
                f"ELSE CASE {self.value}{cases} ELSE {unseen} END" if cases else f"ELSE {unseen}"
            )
        return f"CASE WHEN {self.gap} THEN NULL {known} END"


def cells_of(plan: Plan, dialect: Dialect) -> list[Cell]:
    """Return the cell of each of the plan's features."""
    from toolz import groupby

    namesakes = groupby(dialect.name_key, plan.schema.names)
    for column in plan.columns:
        if len(same := namesakes[dialect.name_key(column.name)]) > 1:
            limit = f"{dialect.name_limit}, so {show(same[0])} and {show(same[1])} are one column"
            raise dialect.refusal(limit, "Rename one of them")
    return [
        _combination(each, plan, dialect) if isinstance(each, Linear) else _single(each, dialect)
        for each in plan.features
    ]


def _number(value: str, dialect: Dialect, categories: tuple[str, ...] | None = None) -> Cell:
    gap = f"{value} IS NULL"
    if dialect.has_nan:
        gap = f"({gap} OR {value} = {dialect.real(nan)})"
    return Cell(value, gap, categories, dialect.has_nan)


def _single(column: Column, dialect: Dialect) -> Cell:
    value = dialect.name(column.name)
    if column.kind == "numeric":
        return _number(dialect.as_number(value), dialect)
    if not is_coded(column):
        value = dialect.as_time(value)
        return Cell(value, f"{value} IS NULL", None, False, is_time=True)
    with in_column(column.name):
        return _coded(value, list(map(stand_in, column.categories)), dialect)


def _coded(value: str, categories: list[object], dialect: Dialect) -> Cell:
    families = one_kind(categories, "categories", dialect)
    if families == {"date"}:
        value = dialect.as_time(value)
        categories = [seconds(cast(date, each)) for each in categories]
        literals = tuple(dialect.instant(cast(float, each)) for each in categories)
    else:
        value = dialect.as_text(value) if "text" in families else value
        literals = tuple(map(dialect.literal, categories))
    check_distinct(categories, "categories")
    if families == {"number"}:
        return _number(value, dialect, literals)
    return Cell(value, f"{value} IS NULL", literals, False)


def _combination(linear: Linear, plan: Plan, dialect: Dialect) -> Cell:
    if (count := len(linear.coefficients)) > dialect.most_terms:
        limit = f"{dialect.depth_limit} leaves room for {dialect.most_terms} terms in a sum"
        raise dialect.refusal(
            f"{limit}, and a Linear has {count}", "Combine fewer columns, or use to_python"
        )

    def value_of(term: Term) -> str:
        if isinstance(term, str):
            return dialect.as_term(dialect.name(term))
        column = plan.schema.columns[plan.schema.names.index(term[0])]
        value, gap, literals, *_ = _single(column, dialect)
        literal = (literals or ())[column.categories.index(term[1])]
        one, zero = dialect.real(1.0), dialect.real(0.0)
        return f"CASE WHEN {gap} THEN NULL WHEN {value} = {literal} THEN {one} ELSE {zero} END"

    terms = (f"{value_of(term)} * {dialect.real(x)}" for term, x in linear.coefficients.items())
    return _number(f"({' + '.join(terms)})", dialect)


def guarded(answer: str, plan: Plan, dialect: Dialect) -> str:
    """Return the answer behind checks that fail on a column which the engine would misread."""
    checks = []
    for column in plan.columns:
        categories = list(map(stand_in, column.categories))
        if check := dialect.check(column.name, _family(column, categories), categories):
            checks.append(check)
    if not checks:
        return answer
    failure = dialect.failure.format(
        "\n  ".join(["CASE /* Fail on a column of the wrong type. */", *checks]) + "\nEND"
    )
    return f"CASE WHEN {failure} IS NULL THEN\n{answer}\nEND"


def _family(column: Column, categories: Sequence[object]) -> Family:
    """Return the one family of a column's values, or else "object"."""
    if column.kind in ("numeric", "date", "datetime"):
        return "number" if column.kind == "numeric" else "date"
    families = {family_of(type(each)) for each in categories}
    return families.pop() if len(families) == 1 else "object"


def one_kind(values: Sequence[object], title: str, dialect: Dialect) -> set[Family]:
    """Return the families of values that are to share a column, if the engine lets them."""
    families = {family_of(type(value)) for value in values}
    if len(families) > 1 and not dialect.mixes_kinds:
        limit = f"a column has one type, but the {title} mix {' and '.join(sorted(families))}"
        raise dialect.refusal(limit, "Convert them to one kind")
    return families
