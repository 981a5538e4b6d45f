"""A training table that knows nothing of the rows held out from it.

`take` keeps the whole table's schema, and a schema tells on its rows: a category that only test
rows have would get a branch, and the class that a test row brought in first would win the ties.
"""

from typing import TypeVar

import numpy as np
from attrs import evolve

from melon_fp.arrays import Floats, Ints
from melon_fp.data.schema import Column
from melon_fp.data.table import Arrays, Table, arrays
from melon_fp.growth.ranks import MISSING, ranks_of
from melon_fp.tiers import thread_count

Y = TypeVar("Y")

_FIRST_LOOK = 512


def divide(table: Table[Y], train: Ints, test: Ints) -> tuple[Table[Y], Table[Y]]:
    """Return the two sides of a fold. The table is sorted once, and every fold reuses that."""
    ranks = ranks_of(table, thread_count(None)).take(train, axis=1)
    cells, targets, weights = (array.take(train, axis=-1) for array in arrays(table))
    columns = list(table.schema.columns)
    for place, column in enumerate(columns):
        if column.kind != "categorical":
            continue
        met = _first_met(cells[place], len(column.categories))
        if met != list(range(len(column.categories))):
            # A category's rank is its code plus 1.
            new_ranks = np.full(len(column.categories) + 1, MISSING, np.uint32)
            new_ranks[np.array(met, np.int64) + 1] = np.arange(1, len(met) + 1)
            cells[place] = np.where(new_ranks == MISSING, np.nan, new_ranks - 1.0)[ranks[place]]
            ranks[place] = new_ranks[ranks[place]]
            categories = tuple(column.categories[code] for code in met)
            columns[place] = Column(column.name, "categorical" if met else "empty", categories)
    if order := _class_order(table, targets):
        targets = np.argsort(order).astype(np.float64)[targets.astype(np.int64)]
    classes = tuple(table.schema.classes[code] for code in order)
    schema = evolve(table.schema, columns=tuple(columns), classes=classes)
    return Table(schema, Arrays(cells, targets, weights), {"ranks": ranks}), table.take(test)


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
