"""Text that lines up in a terminal."""

from collections.abc import Iterable, Sequence
from functools import lru_cache


def cells(text: str) -> int:
    """Return the cells that printable text takes. A Chinese character takes two.

    >>> cells("色泽 a")
    6
    """
    return len(text) if is_narrow(text) else _looked_up(text)


def is_narrow(text: str) -> bool:
    """Say whether text is plainly one cell a character: ASCII, and a tree's commonest sign."""
    return text.replace("≤", "").isascii()


@lru_cache(maxsize=4096)
def _looked_up(text: str) -> int:
    from wcwidth import wcswidth

    return int(wcswidth(text))


def padded(texts: Sequence[str], *, right: bool = False, least: int = 0) -> list[str]:
    """Return a column's texts, all as wide in a terminal as the widest, or as `least`."""
    widest, pad = max(least, *map(cells, texts)), str.rjust if right else str.ljust
    return [pad(text, len(text) + widest - cells(text)) for text in texts]


def side_by_side(columns: Iterable[Sequence[str]]) -> str:
    """Return padded columns as lines of plain text."""
    return "\n".join("  ".join(line).rstrip() for line in zip(*columns, strict=True))
