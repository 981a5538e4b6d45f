"""Reading a file of bounded size, and replacing one in a single step."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from errno import EACCES, EINVAL
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TypeVar

from melon_fp.errors import FormatError, OptionError, file_error
from melon_fp.saving.document import LIMITS, check_limit

T = TypeVar("T")

_CHUNK = 2**20


def read_file(path: str | PathLike[str], parse: Callable[[bytes], T]) -> T:
    """Return what `parse` makes of a file. A fault in the file is reported with its path."""
    try:
        return parse(_contents(path))
    except FormatError as error:
        raise FormatError(f"Cannot load {str(path)!r}. {error}") from None


def _contents(path: str | PathLike[str]) -> bytes:
    """Return the bytes of a file, unless there are more than a document may have."""
    with _explained(path, "read"), open(path, "rb") as file:
        size = os.fstat(file.fileno()).st_size
        check_limit("bytes", size)
        chunks = [file.read(size)]
        # A pipe has no size, and may have no end.
        while len(chunks) <= LIMITS["bytes"] // _CHUNK + 1 and (chunk := file.read(_CHUNK)):
            chunks.append(chunk)
    return b"".join(chunks)


def replace_file(path: str | PathLike[str], data: bytes) -> None:
    """Write a file whole or not at all. A link is followed, and permissions are kept."""
    with _explained(path, "write"):
        target = Path(os.path.realpath(path))
        old = target.stat() if os.path.lexists(target) else None
        # Renaming would get past both of these.
        if old and not target.is_file():
            raise OSError(EINVAL, "it is not a regular file")
        if old and not os.access(target, os.W_OK):
            raise OSError(EACCES, "it is read-only")
        # Made beside the target, the draft inherits what a new file there would. It stays private
        # until it has an old file's mode.
        draft = target.parent / f".melon_fp-{os.urandom(8).hex()}.tmp"
        try:
            with open(draft, "xb", opener=partial(os.open, mode=0o600 if old else 0o666)) as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            if old:
                _hand_over(draft, old)
                shutil.copymode(target, draft)
            os.replace(draft, target)
        finally:
            draft.unlink(missing_ok=True)


def _hand_over(draft: Path, old: os.stat_result) -> None:
    """Keep the group and the owner, each as far as the system lets this user."""
    if hasattr(os, "chown"):
        for owner, group in (-1, old.st_gid), (old.st_uid, -1):
            with suppress(OSError):
                os.chown(draft, owner, group)


@contextmanager
def _explained(path: str | PathLike[str], verb: str) -> Iterator[None]:
    if not isinstance(path, str | PathLike) or "\0" in os.fsdecode(path):
        raise OptionError(f"path is a {type(path).__name__} that names no file. Pass a path.")
    try:
        yield
    except OSError as error:
        raise file_error(verb, path, error) from None
