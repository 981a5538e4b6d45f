"""The saved format: its records, its header and its limits. docs/saving.md describes it."""

import json
import re
from collections import Counter
from typing import Annotated, Any, Literal, NoReturn, TypeAlias, TypeVar

from msgspec import Meta, Struct, ValidationError, convert

from melon_fp.collector import uncollected
from melon_fp.data.schema import Kind, Task
from melon_fp.data.values import show
from melon_fp.errors import FormatError, OptionError
from melon_fp.tree.criteria import CriterionName
from melon_fp.tree.packed import MOST_NODES

T = TypeVar("T")

# A label or a category as it is written, which `values.py` checks.
Json: TypeAlias = Any
Figure: TypeAlias = float | Literal["inf", "-inf"]
Finite: TypeAlias = Annotated[float, Meta(ge=-1.7976931348623157e308, le=1.7976931348623157e308)]
Position: TypeAlias = Annotated[int, Meta(ge=0)]

VERSION = 2
# A later release may raise a limit, but never lower one: saved files must go on opening.
LIMITS = {"bytes": 2**30, "nodes": MOST_NODES, "nested values": 16}

_NAME = "melon_fp"
# Quotes inside text are escaped, so this can only be a key.
_NODE_KEY = '"node":'


class Record(Struct, forbid_unknown_fields=True, omit_defaults=True, gc=False):
    """An object that has no keys but its own."""


class ColumnRecord(Record):
    name: str
    kind: Kind
    categories: list[Json]
    writing: tuple[str, Literal[".", ","], float] | None = None


class SchemaRecord(Record):
    task: Task
    classes: list[Json]
    columns: list[ColumnRecord]


class MonotoneRecord(Record):
    up: list[str]
    down: list[str]
    positive: Json


class PurposeRecord(Record):
    criterion: CriterionName | None
    class_weights: list[tuple[Json, float]]
    monotone: MonotoneRecord | None
    cutoff: tuple[Json, float] | None
    costs: list[tuple[Json, Json, float]]


class OwnClasses(Record):
    classes: list[Json]
    values: list[float]


class LinearRecord(Record):
    linear: list[tuple[str | tuple[str, Json], float]]


class LeafRecord(Record, tag_field="node", tag="leaf"):
    schema: Position | None
    label: Json
    weight: float
    impurity: Figure
    distribution: list[float] | dict[str, Json]
    counts: list[float] | dict[str, Json]


class _Branching(LeafRecord):
    feature: str | LinearRecord
    children: list[Position]
    shares: tuple[float, ...]


class SplitRecord(_Branching, tag="split"):
    groups: list[list[Json]]


class ThresholdRecord(_Branching, tag="threshold"):
    threshold: Figure
    between: tuple[Figure, Figure] | None


class TreeRecord(Record):
    schemas: list[SchemaRecord]
    nodes: Annotated[list[LeafRecord | SplitRecord | ThresholdRecord], Meta(min_length=1)]
    # Each with the nodes that have it; the first has all the others. Format 1 has none.
    purposes: list[tuple[PurposeRecord, list[Position]]] = []


class EnsembleRecord(Record, tag_field="method", kw_only=True):
    schema: SchemaRecord
    trees: list[TreeRecord]
    purpose: PurposeRecord | None = None  # Format 1 has none.


class ForestRecord(EnsembleRecord, tag="random_forest"):
    out_of_bag: Finite | None


class AdaBoostRecord(EnsembleRecord, tag="adaboost"):
    votes: list[Finite]
    errors: list[Finite]


class GradientBoostRecord(EnsembleRecord, tag="gradient_boost"):
    start: list[Finite]
    validation_losses: list[Finite]


AnyEnsemble: Json = ForestRecord | AdaBoostRecord | GradientBoostRecord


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


def validated(written: Json, kind: type[T]) -> T:
    """Return parsed JSON as a record, or as another type that msgspec knows."""
    try:
        return convert(written, kind)
    except ValidationError as error:
        raise FormatError(f"The document does not follow the format: {error}.") from None


def encoded(value: Json) -> bytes:
    """Return compact JSON. msgspec would refuse a lone surrogate, which Python's text may hold."""
    text = json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    if not text.isascii() and (pair := re.search("[\ud800-\udbff][\udc00-\udfff]", text)):
        raise FormatError(
            f"JSON would read the surrogates {pair[0]!r} as one character. Decode the text."
        )
    return text.encode(errors="backslashreplace")  # Python's escape is also JSON's.


def written(kind: str, members: bytes) -> str:
    """Return the text of a document, given that of the members that follow its header."""
    header = encoded({"format": _NAME, "version": VERSION, "kind": kind})
    check_limit("bytes", len(data := b"%b,%b}\n" % (header[:-1], members)))
    return data.decode()


@uncollected()
def parsed(text: str | bytes, kind: str) -> tuple[int, dict[str, Json]]:
    """Return the version of a document of this kind, and what follows its header."""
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
    return version, document


def _object(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
    record = dict(pairs)
    if len(record) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise FormatError(f"An object has the key {show(key)} more than once. Keep one.")
    return record


def _refuse_constant(token: str) -> NoReturn:
    raise FormatError(f'{token} is not standard JSON. Infinities are written "inf" and "-inf".')
