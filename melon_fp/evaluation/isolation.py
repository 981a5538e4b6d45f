"""A training table that knows nothing of the rows held out from it.

`take` keeps the whole table's schema, and a schema tells on its rows: a category that only test
rows have would get a branch, and the class that a test row brought in first would win the ties.
"""

import numpy as np
from attrs import evolve

from melon_fp.arrays import Floats, Ints
from melon_fp.data.schema import Column, Schema, Y
from melon_fp.data.table import Arrays, Table, arrays
from melon_fp.growth.ranks import MISSING, ranks_of
from melon_fp.parallel import thread_count

_FIRST_LOOK = 512


def divide(table: Table[Y], train: Ints, test: Ints) -> tuple[Table[Y], Table[Y]]:
    """Return a table to learn from and one to test on."""
    return Table(*_learned_from(table, train)), _tested_on(table, test)


def divide_sorted(table: Table[Y], train: Ints, test: Ints) -> tuple[Table[Y], Table[Y]]:
    """Do as `divide` does for one of many folds, which all reuse one sort of the table."""
    schema, own = _learned_from(table, train)
    ranks = ranks_of(table, thread_count(None)).take(train, axis=1)
    for place, column in enumerate(schema.columns):
        if column is not table.schema.columns[place]:  # A category's rank is its code plus 1.
            ranks[place] = np.where(np.isnan(own.cells[place]), MISSING, own.cells[place] + 1)
    return Table(schema, own, {"ranks": ranks}), _tested_on(table, test)


def _tested_on(table: Table[Y], rows: Ints) -> Table[Y]:
    return Table(table.schema, _taken(table, rows), set_aside=table.set_aside)


def _taken(table: Table[object], rows: Ints) -> Arrays:
    return Arrays(*(array.take(rows, axis=-1) for array in arrays(table)))


def _learned_from(table: Table[Y], rows: Ints) -> tuple[Schema[Y], Arrays]:
    cells, targets, weights = _taken(table, rows)
    columns = list(table.schema.columns)
    for place, column in enumerate(columns):
        if column.kind != "categorical":
            continue
        count = len(column.categories)
        if (met := _first_met(cells[place], count)) != list(range(count)):
            new_codes = np.full(count + 1, np.nan)  # The last is for gaps.
            new_codes[met] = np.arange(len(met))
            cells[place] = new_codes.take(np.fmin(cells[place], count).astype(np.int64))
            categories = tuple(map(column.categories.__getitem__, met))
            columns[place] = Column(column.name, "categorical" if met else "empty", categories)
    if order := _class_order(table, targets):
        targets = np.argsort(order).astype(np.float64)[targets.astype(np.int64)]
    classes = tuple(table.schema.classes[code] for code in order)
    schema = evolve(table.schema, columns=tuple(columns), classes=classes)
    return schema, Arrays(cells, targets, weights)


def _class_order(table: Table[object], training_targets: Floats) -> list[int]:
    """Keep every class, since options name them, but not an order that the rows decided."""
    every = list(range(len(table.schema.classes)))
    if not every or _first_met(arrays(table).targets, len(every)) != every:
        return every
    return list(dict.fromkeys([*_first_met(training_targets, len(every)), *every]))


def _first_met(cells: Floats, count: int) -> list[int]:
    """Return the codes among the cells, by first appearance. The first rows often have them all."""
    for part in cells[:_FIRST_LOOK], cells:
        codes = part[part == part].astype(np.int64)
        first = np.full(count, len(codes))
        np.minimum.at(first, codes, np.arange(len(codes)))
        if (found := np.count_nonzero(first < len(codes))) == count:
            break
    met: list[int] = first.argsort()[:found].tolist()
    return met
