"""A tree as a Python module that needs only the standard library."""

from collections.abc import Iterable, Mapping
from datetime import date, datetime, time, timedelta
from decimal import Decimal

from melon_fp.data.schema import Column, Y
from melon_fp.data.values import show
from melon_fp.errors import TreeError
from melon_fp.export.plan import (
    Output,
    Probability,
    check_distinct,
    in_column,
    is_coded,
    plan_of,
    stand_in,
)
from melon_fp.tree.linear import Linear, Term
from melon_fp.tree.nodes import Tree
from melon_fp.tree.purpose import PROBABILITY_TOLERANCE

_MODULE = '''\
"""A decision tree, written by melon_fp. Call predict with a mapping from column name to value."""

import datetime
from bisect import bisect_left
from decimal import Decimal
from enum import Enum
from functools import reduce
from math import inf, nan
from numbers import Real
from operator import add


def predict(row):
    """Return {returns}."""
    cells = [
{cells}    ]
    node = {root}
    while node >= 0:
        feature, limits, targets, _, gap = TESTS[node]
        cell = cells[feature]
        if cell == cell:
            node = targets[bisect_left(limits, cell)]
        elif gap is not None:
            node = gap
        else:
            return {shared}
    return ENDS[~node][0]
{blend}

def _plain(value):
    """Return Python's own scalar for one of NumPy's, and None for every kind of gap."""
    if type(value).__name__ in ("NAType", "NaTType", "MaskedConstant"):
        return None
    if type(value).__module__ == "numpy":
        kind, unit = value.dtype.kind, value.dtype.name.partition("[")[2]
        if kind == "m" or (kind == "M" and unit not in ("Y]", "M]", "W]", "D]")):
            value = value.astype(kind + "8[us]")
        value = value.item()
    return None if value != value else value


def _kind(value):
    kinds = bool, (Real, Decimal), str, datetime.date, object
    return next(kind for kind in kinds if isinstance(value, kind))


def _misfit(name, value, expected):
    return TypeError(f"Column {{name!r}} has {{value!r}}, where {{expected}} should be.")


def _number(name, value):
    if type(value) is not int:
        if (value := _plain(value)) is None:
            return nan
        if isinstance(value, (bool, Enum)) or not isinstance(value, (Real, Decimal)):
            raise _misfit(name, value, "a number")
    return float(value)


def _seconds(name, value):
    if (value := _plain(value)) is None:
        return nan
    if not isinstance(value, datetime.date):
        raise _misfit(name, value, "a date")
    if not isinstance(value, datetime.datetime):
        value = datetime.datetime.combine(value, datetime.time())
    zone = None if value.utcoffset() is None else datetime.timezone.utc
    return (value - datetime.datetime(1970, 1, 1, tzinfo=zone)) // datetime.timedelta(0, 0, 1) / 1e6


def _code(name, value):
    """Return a category's position, or -1 for one that was never seen."""
    codes = CATEGORIES[name]
    if type(value) is str and value in codes:
        return codes[value]
    if (value := _plain(value.value if isinstance(value, Enum) else value)) is None:
        return nan
    if codes and _kind(value) not in KINDS[name]:
        raise _misfit(name, value, f"a category such as {{next(iter(codes))!r}}")
    return codes.get(value, -1)


CATEGORIES = {{
{categories}}}
KINDS = {{name: set(map(_kind, codes)) for name, codes in CATEGORIES.items()}}
CLASSES = {classes}

# Feature; upper limits; the target for each limit; the targets of a gap, with their shares; and
# the target that gets the whole of a gap. A target from 0 up is a test, and ~target is an end.
TESTS = (
{tests})

# The answer; and what a row that is shared among ends blends: by class, its probability, or
# under a cut-off or costs its merit, of which the greatest wins.
ENDS = (
{ends})
'''

_BLEND = '''

def _blend(cells):
    """Send a row down every branch of its gaps, and weigh the ends that it reaches."""
    totals, pending = [0.0] * (len(CLASSES) or 1), [(0, 1.0)]
    while pending:
        node, part = pending.pop()
        while node >= 0:
            feature, limits, targets, shares, _ = TESTS[node]
            cell = cells[feature]
            if cell != cell:
                for target, share in reversed(shares):
                    pending.append((target, part * share))
                break
            node = targets[bisect_left(limits, cell)]
        else:
            for position, value in ENDS[~node][1]:
                totals[position] += part * value
'''
_AVERAGE = "    return totals[0]\n"
_VOTE = f"""\
    enough = max(totals) - {PROBABILITY_TOLERANCE!r}  # The earliest class wins a tie.
    return next(label for label, total in zip(CLASSES, totals) if total >= enough)
"""


def to_python(tree: Tree[Y], *, output: Output[Y] = "label") -> str:
    """Return the source of a module whose `predict(row)` on a mapping equals `predict`.

    `output` is as for `to_sql`. The tree is listed flat, so any depth works. The module cannot
    know your enums: it takes members or their values, and returns values.

    >>> from melon_fp import ID3, datasets, grow
    >>> module = {}
    >>> exec(to_python(grow(datasets.watermelon("3.0", language="en"), ID3())), module)
    >>> module["predict"]({"texture": "clear", "density": 0.7, "touch": None})
    'yes'
    """
    plan = plan_of(tree, output)
    classes = tuple(map(stand_in, plan.classes))
    columns = {column.name: column for column in plan.schema.columns}
    source = _MODULE.format(
        returns=_promise(output),
        cells=_lines((_cell(feature, columns) for feature in plan.features), indent=8),
        root=plan.root,
        shared="_blend(cells)" if plan.blends else "None",
        blend=_BLEND + (_VOTE if classes else _AVERAGE) if plan.blends else "",
        categories=_lines(map(_codes, filter(is_coded, plan.columns))),
        classes=_literal(classes),
        # A name such as inf would keep the compiler from storing the table as one constant.
        tests=_lines(repr(tuple(test)).replace("inf", "1e999") for test in plan.tests),
        ends=_lines(f"({_literal(answer)}, {parts!r})" for answer, parts in plan.ends),
    )
    check_distinct(classes, "classes")
    return source


def _promise(output: Output[object]) -> str:
    if isinstance(output, Probability):
        return "the probability of the class that this module was written for"
    return "the label" if output == "label" else "the position of the row's one leaf, or None"


def _lines(items: Iterable[str], indent: int = 4) -> str:
    return "".join(f"{' ' * indent}{item},\n" for item in items)


def _cell(feature: Column | Linear, columns: Mapping[str, Column]) -> str:
    if isinstance(feature, Linear):
        # Added in a loop: a long chain of + is too deep to compile, and sum() rounds otherwise.
        terms = (f"{_term(term, columns)} * {x!r}" for term, x in feature.coefficients.items())
        return f"reduce(add, [{', '.join(terms)}])"
    if feature.kind == "numeric":
        return _number(feature.name)
    name = _literal(feature.name)
    return f"{'_code' if is_coded(feature) else '_seconds'}({name}, row[{name}])"


def _term(term: Term, columns: Mapping[str, Column]) -> str:
    if isinstance(term, str):
        return _number(term)
    column = columns[term[0]]
    return f"(0.0 * (x := {_cell(column, columns)}) + (x == {column.categories.index(term[1])}))"


def _number(name: str) -> str:
    key = _literal(name)
    return f"(x if type(x := row[{key}]) is float else _number({key}, x))"


def _codes(column: Column) -> str:
    categories = list(map(stand_in, column.categories))
    with in_column(column.name):
        entries = ", ".join(f"{_literal(each)}: {code}" for code, each in enumerate(categories))
        check_distinct(categories, "categories")
    return f"{_literal(column.name)}: {{{entries}}}"


def _literal(value: object) -> str:
    """Write a value by the rules of its built-in type: a subclass's `repr` could be any code."""
    match value := stand_in(value):
        case None | bool():
            return repr(value)
        case str():
            return str.__repr__(value)
        case int():
            return int.__repr__(value)
        case float():
            return float.__repr__(value)
        case bytes():
            return bytes.__repr__(value)
        case tuple():
            return f"({''.join(f'{_literal(each)}, ' for each in value).rstrip()})"
        case Decimal():
            return repr(Decimal(value))
        case datetime():
            return f"datetime.datetime.fromisoformat({datetime.isoformat(value)!r})"
        case date():
            return f"datetime.date.fromisoformat({date.isoformat(value)!r})"
        case time():
            return f"datetime.time.fromisoformat({time.isoformat(value)!r})"
        case timedelta():
            return repr(timedelta(value.days, value.seconds, value.microseconds))
    raise TreeError(
        f"{show(value)} cannot be written with the standard library alone. "
        "Convert such labels and categories to text, numbers, dates or tuples of them."
    )
