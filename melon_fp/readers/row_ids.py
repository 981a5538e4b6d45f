"""Which columns only tell the rows apart. A tree that splits on one is perfect and useless."""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from melon_fp.arrays import Floats

# In fewer rows, honest categories may all differ by chance, and honest numbers may count up.
_ROWS_FOR_TEXTS, _ROWS_FOR_COUNTERS = 15, 10
# Days of the month count up too, and start again.
_LONGEST_CYCLE = 31

_ID = re.compile(
    r"(?i:(.*[\W_])?(id|uuid|guid)|id[\W_].*|(row|user|customer|patient)id)"
    r"|.*[a-z](Id|ID)|.*[^\0-\x7f](?i:id)|.*(编号|序号|編號|序號|学号|工号|行号)"
)
_UNNAMED = re.compile(r"(?i)|unnamed: ?\d+|__index_level_\d__")
# These may also head a measurement: NO is a gas, and an index may be one of prices.
_COUNTER = re.compile(
    r"(?i)((row|case|record|sample|serial|sl|s)[\W_]?)?(#|№|no|nr|num|number|index|idx)\.?"
    r"|row|rownames|s/n"
)
_NUMBERED = re.compile(r"(\D*)(\d+)")


@lru_cache(maxsize=4096)
def header_says(name: str) -> tuple[bool, bool]:
    """Say whether a header is of the sort that stands over ids, and over counters."""
    is_blank = bool(_UNNAMED.fullmatch(name))
    return is_blank or bool(_ID.fullmatch(name)), is_blank or bool(_COUNTER.fullmatch(name))


def are_numbered_ids(name: str, cells: Floats, *, is_alone: bool) -> bool:
    """Say whether numbers are ids: they count the rows, or all differ under an id's header."""
    says_id, says_counter = header_says(name)
    start = cells[:_ROWS_FOR_COUNTERS].tolist()
    may_count = not is_alone and len(set(start)) == _ROWS_FOR_COUNTERS and start[0] % 1 == 0
    if not (
        says_id
        or says_counter
        or (may_count and 0 <= min(start) <= max(start) <= len(cells) * 1.25)
    ):
        return False
    if not (says_id or says_counter) and 3 * np.fmax.reduce(cells) < len(cells):
        return False
    known = cells[np.isfinite(cells)]
    if len(known) <= max(1, len(cells) // 2) or (known % 1).any():
        return False
    count, from_one = len(np.unique(known)), known.min() in (0, 1)
    if count == len(known) and (
        says_id or (np.ptp(known) == count - 1 and (says_counter or from_one))
    ):
        return True
    # Rows may have been dropped, or several tables stacked.
    steps = np.diff(known)
    counts_up = ((steps == 1) | (known[1:] == known.min())).mean() > 0.8 and (
        steps == 1
    ).mean() >= 0.5
    is_long = count == len(known) or count > max(_LONGEST_CYCLE, len(known) / 2)
    return bool(counts_up and (says_counter or (from_one and is_long)))


def are_written_ids(
    name: str, texts: Sequence[object], filled: int, rows: int, *, is_alone: bool
) -> bool:
    """Say whether the distinct `texts` of so many `filled` cells are names, or like D1, D2, …"""
    if len(texts) < 0.95 * filled or filled <= max(1, rows // 2):
        return False
    if len(texts) == filled and any(header_says(name)):
        return True
    if is_alone or len(texts) < _ROWS_FOR_COUNTERS or not all(type(t) is str for t in texts):
        return False
    if len(texts) >= _ROWS_FOR_TEXTS:
        return True
    parts = [_NUMBERED.fullmatch(str(text)) for text in texts]
    return all(parts) and len({part and part[1] for part in parts}) == 1
