"""Results that print as a table, in a terminal and in a notebook."""

from collections.abc import Iterable, Sequence

from melon_fp.report.markdown import escaped, grid
from melon_fp.report.wording import name_of


class Tabulated:
    """A value whose `str` is Markdown."""

    __slots__ = ()

    def _repr_markdown_(self) -> str:
        return str(self)


def tabulate(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    """Return a Markdown table in which users' names stay text."""
    first, *rest = ([escaped(name_of(cell)) for cell in row] for row in (header, *rows))
    return grid(first, rest)


def figure(score: float, digits: int = 4) -> str:
    """Return a score to so many figures, or as a whole number if that has more."""
    is_large = 10 ** (digits - 1) - 0.05 <= abs(score) < 1e12
    return f"{score:.0f}" if is_large else f"{score:#.{digits}g}"
