"""A workbook's sheet as text, so that it gets the same reading and checks as a CSV file."""

from collections.abc import Collection
from datetime import timedelta
from pathlib import Path
from typing import cast

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from melon_fp.errors import DataError, OptionError, file_error
from melon_fp.readers.limits import SHEET_CELLS
from melon_fp.readers.options import FileOptions
from melon_fp.readers.sheet import HEAD_ROWS, Record, Sheet, extent, header_of, sheet_of_records


def read_workbook(path: Path, expected: Collection[str], options: FileOptions) -> Sheet:
    """Return the sheet that `options` name, or else the one with most of the `expected` names."""
    try:
        with (
            path.open("rb") as file,
            CalamineWorkbook.from_filelike(file) as book,
        ):
            sheet = _chosen(book, expected, options)
            records = _records(sheet, options, None)
    except CalamineError as error:
        raise DataError(f"The workbook cannot be read: {error}. Save it again as xlsx.") from None
    except OSError as error:
        raise file_error("read", path, error) from None
    records = records[: len(records) - (options.get("footer_lines") or 0)]
    header = header_of(records[: HEAD_ROWS + (options.get("header_line") or 0)], expected, options)
    return sheet_of_records(header, records[header.height :])


def _chosen(
    book: CalamineWorkbook, expected: Collection[str], options: FileOptions
) -> CalamineSheet:
    names, given = book.sheet_names, options.get("sheet")
    if type(given) is int and 0 <= given < len(names):
        return _sheet(book, names[given])
    if isinstance(given, str) and given in names:
        return _sheet(book, given)
    if given is not None:
        raise OptionError(f"sheet is {given!r}. Pass one of {names}, or a position from 0.")
    kind = SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible
    shown = [each.name for each in book.sheets_metadata if (each.typ, each.visible) == kind]
    sheets = [_sheet(book, name) for name in shown or names]
    heads = [_records(sheet, options, 2 * HEAD_ROWS) for sheet in sheets]
    hits = [header_of(head, expected, {}).hits if head else -1 for head in heads]
    best = [sheet for sheet, hit in zip(sheets, hits, strict=True) if hit == max(hits)]
    if len(best) > 1 and (max(hits) > 0 or options.get("names")):
        raise DataError(
            f"The sheets {[sheet.name for sheet in best]} all have the columns. Pass sheet=."
        )
    return best[0]


def _sheet(book: CalamineWorkbook, name: str) -> CalamineSheet:
    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:
        return book.get_sheet_by_name(name, load_merged_cells=False)


def _records(sheet: CalamineSheet, options: FileOptions, most: int | None) -> list[Record]:
    SHEET_CELLS.check((sheet.total_height + 1) * (sheet.total_width + 1), "The sheet")
    rows = cast("list[list[object]]", sheet.to_python(False, most, preserve_errors=True))
    mark = options.get("decimal") or "."
    # A cell that is merged downwards holds for each of its rows.
    for (top, left), (bottom, _) in (sheet.merged_cell_ranges or []) if most is None else []:
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    texts = ([cell if type(cell) is str else _text(cell, mark) for cell in row] for row in rows)
    return [Record(line, cells) for line, cells in enumerate(texts, 1) if extent(cells)]


def _text(cell: object, mark: str) -> str:
    if isinstance(cell, timedelta):
        cell = cell.total_seconds()
    if type(cell) is not float:
        return cell.value if isinstance(cell, CellError) else str(cell)
    if cell.is_integer() and abs(cell) < 2**53:
        return str(int(cell))
    # The 0 shows that the mark in 1.234 groups no digits.
    text = repr(cell)
    return (text + "0" * (text[-4:-3] == "." and "e" not in text)).replace(".", mark)
