"""Which columns only tell the rows apart. A tree that splits on one is perfect and useless."""

import re
from collections.abc import Collection
from functools import lru_cache

import numpy as np

from melon_fp.arrays import Floats
from melon_fp.data.schema import Schema
from melon_fp.errors import DataError

# In fewer rows than this, honest categories may all differ by chance.
ROWS_FOR_TEXT_IDS = 15

_ID = re.compile(
    r"|(?i:unnamed: ?\d+|(.*[\W_])?(id|uuid|guid)|id[\W_].*|(row|user|customer|patient)id)"
    r"|.*[a-z](Id|ID)|.*[^\0-\x7f](?i:id)|.*(编号|序号|編號|序號|学号|工号|行号)"
)
# These may also head a measurement: NO is a gas, and an index may be one of prices.
_COUNTER = re.compile(
    r"(?i)((row|case|record|sample|serial)[\W_]?)?(#|№|no|nr|num|number|index|idx)\.?"
    r"|row|rownames|s/n"
)


def is_id_like(name: str) -> bool:
    """Return whether a header is blank, or of the sort that stands over ids."""
    return bool(_ID.fullmatch(name) or _COUNTER.fullmatch(name))


def are_ids(name: str, cells: Floats) -> bool:
    """Return whether the numbers, or category codes, under an id-like header are ids."""
    known = cells[np.isfinite(cells)]
    if len(known) <= max(1, len(cells) // 2) or (known % 1).any():
        return False
    if len(np.unique(known)) < len(known):
        return False
    return bool(_ID.fullmatch(name) or np.ptp(known) == len(known) - 1)


@lru_cache(maxsize=16)  # The same names come again with each fold or batch.
def _suspects(names: tuple[str, ...]) -> tuple[int, ...]:
    return tuple(place for place, name in enumerate(names) if is_id_like(name))


def refuse_ids(schema: Schema[object], cells: Floats, declared: Collection[str]) -> None:
    """Refuse a column of ids, unless its kind was declared."""
    for place in _suspects(tuple([column.name for column in schema.columns])):
        column = schema.columns[place]
        name, may_be_ids = column.name, column.kind in ("numeric", "categorical")
        if may_be_ids and name not in declared and are_ids(name, cells[place]):
            raise DataError(
                f"Column {name!r} looks like a row id: no two rows share a value. "
                f"Drop it with ignore=[{name!r}], or keep it with {column.kind}=[{name!r}]."
            )
