"""What a table may hold without anyone having meant it: ids, totals, and numbers as text."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from melon_fp.arrays import Flags
from melon_fp.data.numerals import MISSING, amount, are_measured, is_code
from melon_fp.data.schema import Column
from melon_fp.data.table import Table, arrays, label_column
from melon_fp.data.values import decode, show
from melon_fp.errors import DataError, KindError
from melon_fp.readers.row_ids import are_numbered_ids, are_written_ids
from melon_fp.readers.totals import find_totals

SAMPLED = 40
_DIGIT = re.compile(r"\d")


def ids_of(
    table: Table[object], declared: Collection[str], *, is_named: bool, is_alone: bool
) -> list[Column]:
    """Return the columns of row ids. Without names, as in an array, numbers are never ids."""
    columns, (cells, _, _), rows = table.schema.columns, arrays(table), len(table)

    def are_ids(place: int, column: Column) -> bool:
        if column.kind == "numeric":
            return is_named and are_numbered_ids(column.name, cells[place], is_alone=is_alone)
        if column.kind != "categorical" or 3 * len(column.categories) < rows:
            return False
        filled = int(np.count_nonzero(cells[place] == cells[place]))
        return are_written_ids(column.name, column.categories, filled, rows, is_alone=is_alone)

    return [c for at, c in enumerate(columns) if c.name not in declared and are_ids(at, c)]


def refuse_ids(ids: Sequence[Column]) -> None:
    """Refuse the first of some columns of ids."""
    if ids:
        name, kind = ids[0].name, ids[0].kind
        raise DataError(
            f"Column {name!r} looks like a row id: it only tells the rows apart. "
            f"Drop it with ignore=[{name!r}], or keep it with {kind}=[{name!r}]."
        )


def refuse_numbers_as_text(table: Table[object], declared: Collection[str]) -> None:
    """Refuse categories that a file would have given as measurements or dates."""
    for column in table.schema.columns:
        if column.kind != "categorical" or (name := column.name) in declared:
            continue
        texts = [each for each in column.categories[:SAMPLED] if type(each) is str]
        if not _DIGIT.search("".join(texts)):
            continue
        texts = [text for each in texts if (text := each.strip()) and text not in MISSING]
        amounts = {t: found for t in texts if (found := amount(t) or amount(t, ","))}
        values = [each.value for each in amounts.values()]
        units = {a.unit for a in amounts.values()}
        least = 0.9 if all(type(value) is int for value in values) else 0.5
        are_amounts = len(units) == 1 and len(values) >= least * len(texts)
        if are_amounts and are_measured(values) and not any(map(is_code, texts)):
            raise KindError(
                f"Column {name!r} holds numbers as text, such as {show(next(iter(amounts)))}. "
                f"Parse them with numeric=[{name!r}], or keep them with categorical=[{name!r}]."
            )
        if len(column.categories) > 12 and _are_dates(texts):
            raise KindError(
                f"Column {name!r} holds dates as text, such as {show(texts[0])}. Convert them to "
                f"dates, or keep them as they are with categorical=[{name!r}]."
            )


def _are_dates(texts: Sequence[str]) -> bool:
    from melon_fp.readers.written_dates import moment  # It is slow to import, and seldom needed.

    return all(moment(text, "dmy") or moment(text, "mdy") for text in texts)


def refuse_totals(table: Table[object], declared: Collection[str]) -> None:
    """Refuse a row that holds the sums of those above it."""
    cells, targets, _ = arrays(table)
    columns, lines = (*table.schema.columns, label_column(table.schema)), (*cells, targets)
    pairs = list(zip(columns, lines, strict=True))
    numbers = [line for c, line in pairs if c.kind == "numeric" and c.name not in declared]

    def words_at(row: int) -> list[object]:
        values = ((c.categories, line.item(row), c) for c, line in pairs)
        return ["" if x != x else decode(c, x) if known else None for known, x, c in values]

    def namesakes(row: int, place: int) -> Flags:
        line = lines[place]
        return np.asarray(np.isnan(line) if np.isnan(line[row]) else line == line[row])

    if numbers and (found := find_totals(numbers, len(table), words_at, namesakes)):
        raise DataError(
            f"Row {found[0]} holds totals ({found[1]!r}) of the rows above it. Leave it out, or, "
            "if it is a row, name the columns of numbers in numeric=."
        )
