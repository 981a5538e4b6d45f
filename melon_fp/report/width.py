"""How wide text is in a terminal."""

from functools import lru_cache


def cells(text: str) -> int:
    """Return the cells that printable text takes. A Chinese character takes two.

    >>> cells("色泽 a")
    6
    """
    # The commonest sign in a tree is not worth a look-up.
    return len(text) if text.replace("≤", "").isascii() else _looked_up(text)


@lru_cache(maxsize=4096)
def _looked_up(text: str) -> int:
    from wcwidth import wcswidth

    return int(wcswidth(text))
