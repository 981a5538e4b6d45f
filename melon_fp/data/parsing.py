"""Text in a column of numbers, one value at a time."""

from melon_fp.data.codebook import CellError
from melon_fp.data.numerals import MISSING, OTHER_MARK, amount
from melon_fp.data.schema import Writing
from melon_fp.errors import DataError, KindError


class Parser:
    """Reads text as numbers in one unit, and with the decimal mark of the first that shows one."""

    def __init__(self, mark: str | None = None) -> None:
        self.mark, self.largest = mark, 0.0
        self.unit: str | None = None

    def __call__(self, value: object) -> object:
        if not isinstance(value, str):
            return value
        if not (text := value.strip()) or text in MISSING:
            return None
        for mark in self.mark or OTHER_MARK:
            if found := amount(text, mark):
                break
        else:
            raise CellError(KindError, value, "where numbers should be. Correct it, or use None.")
        if "." in text or "," in text:
            self.mark = mark
        if self.unit not in (None, found.unit):
            reason = f"but the unit above is {self.unit or 'none'!r}. Write the column in one unit."
            raise CellError(DataError, value, reason)
        self.unit, self.largest = found.unit, min(max(self.largest, abs(found.value)), 1e300)
        return found.value

    def writing(self) -> Writing | None:
        """Return how the text so far was written, if there was any."""
        return None if self.unit is None else Writing(self.unit, self.mark or ".", self.largest)
