"""How wide text is in a terminal."""


def cells(text: str) -> int:
    """Return the cells that printable text takes. A Chinese character takes two.

    >>> cells("色泽 a")
    6
    """
    from wcwidth import wcswidth

    return len(text) if text.isascii() else int(wcswidth(text))
