"""What every saved document shares, whatever its kind: strict JSON, a header, and limits."""

import json
import re
from collections import Counter
from collections.abc import Mapping
from typing import Any, NoReturn, TypeAlias

from melon_fp.data.values import show
from melon_fp.errors import FormatError, OptionError

# What a JSON parser returns. Nothing is known of it until it has been checked.
Json: TypeAlias = Any

VERSION = 1
# A later release may raise a limit, but never lower one: saved files must go on opening.
LIMITS = {"bytes": 2**30, "nodes": 5_000_000, "nodes × classes": 100_000_000, "nested values": 16}

_NAME = "melon_fp"
# Quotes inside text are escaped, so this can only be a key.
_NODE_KEY = '"node":'
_ENCODER = json.JSONEncoder(
    ensure_ascii=False, allow_nan=False, check_circular=False, separators=(",", ":")
)


def damaged(place: str, value: object, expected: str) -> FormatError:
    """Return the error for a part of a document that is not what the format says."""
    return FormatError(f"{place} is {show(value)}, but must be {expected}.")


def check_limit(name: str, size: int) -> None:
    """Refuse a size past one of `LIMITS`."""
    if size > LIMITS[name]:
        raise FormatError(
            f"A saved tree is limited to {LIMITS[name]:,} {name}, and this one has more. "
            "Save a smaller tree."
        )


def fields(record: Json, keys: tuple[str, ...], place: str) -> list[Json]:
    """Return the values of an object that has these keys and no others."""
    if type(record) is not dict:
        raise damaged(place, record, "an object")
    if absent := [key for key in keys if key not in record]:
        raise FormatError(f"{place} lacks the key {absent[0]!r}.")
    if unknown := [key for key in record if key not in keys]:
        raise FormatError(f"{place} has the unknown key {show(unknown[0])}.")
    return [record[key] for key in keys]


def items(value: Json, place: str) -> list[Json]:
    """Return the value if it is a list."""
    if type(value) is not list:
        raise damaged(place, value, "a list")
    return value


def least_zeros(classes: int) -> float:
    """Return how many of a node's figures must be 0 for the others to be written by position."""
    return max(8, classes / 2)


def as_text(value: Json) -> str:
    """Return compact JSON, with a line for each node."""
    return _ENCODER.encode(value).replace("{" + _NODE_KEY, "\n{" + _NODE_KEY)


def members(record: Mapping[str, Json]) -> str:
    """Return the text of an object without its braces."""
    return as_text(record)[1:-1]


def written(kind: str, body: str) -> str:
    """Return the text of a document, given that of the members that follow its header."""
    header = members({"format": _NAME, "version": VERSION, "kind": kind})
    text = f"{{{header},{body}}}"
    try:
        data = text.encode()
    except UnicodeEncodeError:
        if pair := re.search("[\ud800-\udbff][\udc00-\udfff]", text):
            raise FormatError(
                f"JSON would read the surrogates {pair[0]!r} as one character. Decode the text."
            ) from None
        data = text.encode(errors="backslashreplace")  # Python's escape is also JSON's.
        text = data.decode()
    check_limit("bytes", len(data) + 1)
    return text + "\n"


def parsed(text: str | bytes, kind: str) -> dict[str, Json]:
    """Return what follows the header of a document of this kind."""
    if not isinstance(text, str | bytes):
        raise OptionError(f"text is a {type(text).__name__}. Pass JSON text, or a path to load.")
    check_limit("bytes", len(text))
    if isinstance(text, str):
        text = text.removeprefix("\ufeff")
        check_limit("nodes", text.count(_NODE_KEY))
    else:
        check_limit("nodes", text.count(_NODE_KEY.encode()))
    try:
        document = json.loads(text, object_pairs_hook=_object, parse_constant=_refuse_constant)
    except FormatError:
        raise
    except RecursionError:
        raise FormatError("The JSON is nested far deeper than a saved model ever is.") from None
    except ValueError as error:
        raise FormatError(
            f"This is not whole, valid JSON in UTF-8 ({error}). If the file was cut short or "
            "edited, restore it or save the model again."
        ) from None
    if type(document) is not dict or document.pop("format", None) != _NAME:
        raise FormatError(
            f'This JSON lacks "format": "{_NAME}". Pass what save or to_json has written.'
        )
    version = document.pop("version", None)
    if type(version) is not int or version < 1:
        raise damaged("The version", version, "a whole number from 1 up")
    if version > VERSION:
        raise FormatError(
            f"The document is in format {show(version)}, which is newer than this release reads "
            f"(up to {VERSION}). Upgrade melon_fp."
        )
    if (found := document.pop("kind", None)) != kind:
        wrong = damaged("The kind of model", found, repr(kind))
        raise FormatError(
            f"{wrong} A tree is read by load or from_json, and an ensemble by load_ensemble or "
            "ensemble_from_json."
        )
    return document


def _object(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
    record = dict(pairs)
    if len(record) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise FormatError(f"An object has the key {show(key)} more than once. Keep one.")
    return record


def _refuse_constant(token: str) -> NoReturn:
    raise FormatError(f'{token} is not standard JSON. Infinities are written "inf" and "-inf".')
