"""A file's content as UTF-8, whatever its compression and encoding."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa

from melon_fp.data.values import show
from melon_fp.errors import DataError, OptionError, file_error
from melon_fp.readers.limits import FILE_BYTES

PACKINGS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}
# With no more distinct letters beyond ASCII than this, a detector is often wrong.
_HANDFUL = 4
_SPECIAL, _CELL_END = re.compile("[^\0-\x7f]"), re.compile("[,;\t\r\n]")
_ODD_RUN = re.compile(rb"(?<![\x80-\xff])([\x80-\xff]{2})*[\x80-\xff](?![\x80-\xff])")
_NOT_TEXT = "The file is not text. A workbook goes to read_excel; for text, pass its encoding=."


def checked_path(path: str | PathLike[str]) -> Path:
    """Return the path of a file that is there, and within the limit."""
    if not isinstance(path, str | PathLike):
        raise OptionError(f"path is a {type(path).__name__}. Pass the path of a file.")
    try:
        FILE_BYTES.check(Path(path).stat().st_size, "The file")
    except OSError as error:
        raise file_error("read", path, error) from None
    return Path(path)


def read_text(path: Path, encoding: str | None) -> bytes:
    """Return a file as UTF-8, with no byte order mark."""
    with opened(path) as stream:
        data = stream.read()
    if packing := PACKINGS.get(path.suffix.lower()):
        data = _unpacked(data, packing)
    return as_utf8(data, encoding)


@contextmanager
def opened(path: Path) -> Iterator[BinaryIO]:
    """Open a file for its bytes."""
    try:
        with path.open("rb") as stream:
            yield stream
    except OSError as error:
        raise file_error("read", path, error) from None


def encoding_of(data: bytes, top: int = 1) -> str | None:
    """Return the encoding of some lines, which start at line `top`, or None for UTF-8."""
    if b"\0" not in data and _is_utf8(data):
        return None
    import chardet

    era = ~chardet.EncodingEra.MAINFRAME  # It takes many a file of digits for EBCDIC.
    guess = chardet.detect(data, encoding_era=era, max_bytes=len(data), prefer_superset=True)
    if (name := guess["encoding"]) is None:
        raise DataError(_NOT_TEXT)
    if not name.lower().startswith("utf"):
        _refuse_a_handful(data, _decoded(data, name, top), name, top)
    return name


def as_utf8(data: bytes, encoding: str | None, top: int = 1) -> bytes:
    """Return some lines, which start at line `top`, as UTF-8."""
    if (name := encoding_of(data, top) if encoding is None else encoding) is not None:
        data = _decoded(data, name, top).encode(errors="replace")
        if (zero := data.find(b"\0")) >= 0:
            line = data.count(b"\n", 0, zero) + top
            raise DataError(f"Line {line} has a zero byte. {_NOT_TEXT}")
    return data.removeprefix(BOM_UTF8).removesuffix(b"\x1a")


def _unpacked(data: bytes, packing: str) -> bytes:
    stream, parts, size = pa.input_stream(pa.py_buffer(data), packing), [], 0
    try:
        while part := stream.read(2**24):
            parts.append(part)
            FILE_BYTES.check(size := size + len(part), "Unpacked, the file")
    except OSError as error:
        raise DataError(f"The file cannot be unpacked as {packing}: {error}.") from None
    return b"".join(parts)


def _is_utf8(data: bytes) -> bool:
    with suppress(UnicodeDecodeError):
        return data.isascii() or bool(data.decode())
    return False


def _decoded(data: bytes, name: str, top: int) -> str:
    try:
        return data.decode(name)
    except (LookupError, TypeError):
        raise OptionError(f'encoding is {name!r}. Use a name like "utf-8" or "gbk".') from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + top
        raise DataError(
            f'Line {line} is not {name} text. Pass the file\'s encoding=, such as "gbk".'
        ) from None


def _refuse_a_handful(data: bytes, text: str, guess: str, top: int) -> None:
    # A wrong guess may take each Chinese character for two letters.
    may_be_pairs = len(text) == len(data) and not _ODD_RUN.search(data)
    seen: set[str] = set()
    for match in _SPECIAL.finditer(text):
        seen.add(match[0])
        if len(seen) > _HANDFUL:
            break
    if (may_be_pairs or len(seen) <= _HANDFUL) and (first := _SPECIAL.search(text)):
        before, after = text[: first.start()], text[first.start() :][:40]
        cell = _CELL_END.split(before[-40:])[-1] + _CELL_END.split(after)[0]
        line = before.count("\n") + top
        raise DataError(
            f"The file is not Unicode, and has too few special letters to tell what it is: as "
            f'{guess}, line {line} has {show(cell)}. Pass encoding=, such as "cp1252" or "gbk".'
        )
