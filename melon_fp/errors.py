"""Every error that the library raises on purpose."""

from collections.abc import Sequence
from difflib import get_close_matches
from os import PathLike, fspath


class MelonError(Exception):
    """The base of all our errors. Each is also the built-in error that fits."""


class DataError(MelonError, ValueError):
    """Rows, labels or weights cannot be used as they are."""


class KindError(DataError, TypeError):
    """A value is of the wrong kind, such as text in a numeric column."""


class UnknownColumnError(DataError):
    """A column was asked for that is not there."""


class OptionError(MelonError, ValueError):
    """An option has a value that it does not allow."""


class TreeError(MelonError, ValueError):
    """The parts of a tree do not fit together, or a model does not fit the job."""


class FormatError(MelonError, ValueError):
    """A document is not in the saved format, or a model cannot be put in it."""


class FileError(MelonError, OSError):
    """A file cannot be read or written."""

    def __str__(self) -> str:
        return self.strerror or super().__str__()


class MissingFileError(FileError, FileNotFoundError):
    """There is no file or folder at a path."""


class MissingExtraError(MelonError, ModuleNotFoundError):
    """An optional dependency is not installed."""


class FontError(MelonError, LookupError):
    """No installed font can draw some text."""


class BrokenLawError(MelonError, AssertionError):
    """A law does not hold for a case. `zh` gives the reason in Chinese, if the law has one."""

    def __init__(self, reason: str = "", zh: str = "") -> None:
        super().__init__(reason)
        self.zh = zh


def unknown_column(name: object, columns: Sequence[str]) -> UnknownColumnError:
    """Return the error for a column that is not among `columns`, with the nearest name."""
    close = get_close_matches(str(name), columns, n=1)
    choices = ", ".join(map(repr, columns[:20])) + (", …" if len(columns) > 20 else "")
    hint = f"Did you mean {close[0]!r}?" if close else f"The columns are: {choices or 'none'}."
    return UnknownColumnError(f"There is no column {name!r}. {hint}")


def file_error(verb: str, path: str | PathLike[str], cause: OSError) -> FileError:
    """Return the error for a file that the system would not let us "read" or "write"."""
    kind = MissingFileError if isinstance(cause, FileNotFoundError) else FileError
    message = f"Cannot {verb} {fspath(path)[:500]!r}: {cause.strerror}. Check the path."
    return kind(cause.errno, message, fspath(path))
