"""How wide text is in a terminal."""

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
