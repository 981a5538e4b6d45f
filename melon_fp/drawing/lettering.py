"""How much room text needs when the viewer chooses the font."""

import re
import unicodedata
from functools import lru_cache

# In ems: enough for Arial and for DejaVu Sans, the widest of the usual fallbacks.
_WIDTHS = {
    0.28: "ijl'",
    0.34: " I,.:;/\\|·",
    0.41: "frt!-()[]",
    0.55: 'Jcsz"*?`',
    0.62: "FLTaekovxy_",
    0.64: "0123456789bdghnpqu${}",
    0.70: "ABEKPSVXYZ",
    0.79: "CDGHNOQRU&",
    0.87: "Mw#+<=>^~≤≥→",
    1.02: "Wm%@…",
}
_EMS = {letter: width for width, letters in _WIDTHS.items() for letter in letters}
_BOLDER = 0.1
_EMOJI = 1.4
# Where a line may end, best first: between the items of a list or the terms of a sum, after a
# word, after a joining mark, after any letter.
_PARTS = [
    re.compile(r".+?(?:[,:] |[、：]| (?=[-+] )|$)"),
    re.compile(r"(?:[-+] )?[^ ]*. *"),
    re.compile(r"[^_/\-\u2e80-\uffff]*.[，、。）]?"),
    re.compile(r"."),
]


@lru_cache(maxsize=4096)
def width_of(text: str, size: float, *, bold: bool = False) -> float:
    """Return a width in pixels that the text stays within.

    >>> width_of("色泽", 10), width_of("WW", 10) > 3 * width_of("ii", 10)
    (20.0, True)
    """
    return size * sum(_ems(letter, bold) for letter in text)


@lru_cache(maxsize=8192)
def _ems(letter: str, bold: bool) -> float:
    if unicodedata.combining(letter):
        return 0.0
    if unicodedata.east_asian_width(letter) in "WF":
        return _EMOJI if unicodedata.category(letter) == "So" else 1.0
    unaccented = unicodedata.normalize("NFD", letter)[0]
    return _EMS.get(unaccented, 0.92 if letter.islower() else 1.15) + _BOLDER * bold


def wrapped(
    text: str, size: float, room: float, *, bold: bool = False, most: int | None = None
) -> list[str]:
    """Break text into lines no wider than `room`. Past `most` lines, "…" stands for the middle.

    >>> wrapped("slightly blurry", 10, 50), wrapped("一二三四五六七八九", 10, 30, most=2)
    (['slightly', 'blurry'], ['一二…', '七八九'])
    """

    def width(piece: str) -> float:
        return width_of(piece, size, bold=bold)

    if len(text) * size * _EMOJI <= room or width(text) <= room:
        return [text]
    pieces = [text]
    for part in _PARTS:
        pieces = [p for q in pieces for p in (part.findall(q) if width(q.rstrip()) > room else [q])]
    lines, used = [""], 0.0
    for piece in pieces:
        if used and used + width(piece.rstrip()) > room:
            lines.append("")
            used = 0.0
        lines[-1] += piece
        used += width(piece)
    if most and len(lines) > most:
        # The end often tells two names apart, or says "or missing".
        *head, last = lines[: max(1, most - 1)]
        while last and width(last + "…") > room + 1:
            last = last[:-1]
        lines = [*head, last + "…", lines[-1]][:most]
    return list(map(str.rstrip, lines))
