"""Refusing values that an export cannot write, by the column that they are in."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from melon_fp.data.values import show
from melon_fp.errors import FormatError, TreeError


@contextmanager
def in_column(name: str) -> Iterator[None]:
    """Add the name of a column to a refusal of one of its categories."""
    try:
        yield
    except (FormatError, TreeError) as error:
        raise type(error)(f"Column {show(name)}: {error}") from None


def check_distinct(stand_ins: Sequence[object], title: str) -> None:
    """Refuse values that generated code could not tell apart."""
    if len(set(stand_ins)) < len(stand_ins):
        raise TreeError(
            f"The {title} would not all be distinct once exported: {show(list(stand_ins))}. "
            "Convert them to one kind, and grow the tree again."
        )
