"""How large an input may be, and the refusal of anything larger."""

from typing import NamedTuple

from melon_fp.errors import DataError


class Limit(NamedTuple):
    """The most that we take of something, and what to do about more."""

    most: int
    unit: str
    advice: str

    def check(self, amount: int, subject: str) -> None:
        """Refuse an amount past the limit."""
        if amount > self.most:
            raise DataError(
                f"{subject} has {amount:,} {self.unit}, and the limit is {self.most:,}. "
                f"{self.advice}."
            )


FILE_BYTES = Limit(4 * 2**30, "bytes", "Take a sample, or pass a frame of fewer columns to table")
SHEET_CELLS = Limit(100_000_000, "cells", "Delete the stray cells, or save it as CSV")
COLUMNS = Limit(100_000, "columns", "Keep fewer, and check that rows and columns are not swapped")
CLASSES = Limit(10_000, "classes", 'Check the target, merge rare classes or pass task="regression"')
