"""An ensemble as the body of a document, and back. Each tree is written as it is on its own."""

import math
from collections.abc import Iterable
from enum import Enum

import attrs

from melon_fp.errors import FormatError, TreeError
from melon_fp.export import json_reading, json_writing
from melon_fp.export.json_document import Json, check_limit, damaged, fields, items, members
from melon_fp.export.json_values import ValueReader, ValueWriter
from melon_fp.tree.combined import Ensemble, Figure
from melon_fp.tree.packing import pack


def ensemble_body(model: Ensemble[object], writer: ValueWriter) -> str:
    """Return the text of the method, the schema, the figures of the model's kind, and the trees."""
    check_limit("nodes", sum(len(pack(tree).first) for tree in model.trees))
    figures = model._figures().items()
    head = {
        "method": model.method,
        "schema": json_writing.schema_entry(model.schema, writer),
        **{name: _written_figure(value, name) for name, value in figures},
    }
    trees = ",".join(f"{{{json_writing.body_of(tree, writer)}}}" for tree in model.trees)
    return f'{members(head)},"trees":[{trees}]'


def ensemble_of(
    body: dict[str, Json],
    kinds: Iterable[type[Ensemble[object]]],
    label_type: object,
    enums: Iterable[type[Enum]],
) -> Ensemble[object]:
    """Return the ensemble, of one of `kinds`, which is then sure to predict."""
    by_method, method = {kind.method: kind for kind in kinds}, body.get("method")
    if type(method) is not str or method not in by_method:
        raise damaged("The method", method, f"one of {list(by_method)}")
    own = attrs.fields(by_method[method])[2:]
    keys = ("method", "schema", "trees", *(each.name for each in own))
    _, schema, trees, *written = fields(body, keys, "The document")
    figures = [
        _figure(value, each.name, listed=each.default is not None)
        for each, value in zip(own, written, strict=True)
    ]
    reader = ValueReader(label_type, enums)
    # Gradient boosting's trees hold scores, whatever the type of its labels.
    tree_reader = ValueReader(None, reader.enums.values()) if method == "gradient_boost" else reader
    parts = tuple(json_reading.tree_of(tree, tree_reader) for tree in items(trees, "'trees'"))
    try:
        return by_method[method](json_reading.schema_of(schema, reader), parts, *figures)
    except TreeError as error:
        raise FormatError(f"The trees do not fit together. {error}") from None


def _written_figure(figure: Figure, name: str) -> Json:
    if isinstance(figure, tuple):
        return [_number(each, name) for each in figure]
    return _figure(figure, name, listed=False)


def _figure(value: Json, name: str, *, listed: bool) -> Figure:
    if listed:
        return tuple(_number(each, name) for each in items(value, repr(name)))
    return None if value is None else _number(value, name)


def _number(value: Json, name: str) -> float:
    if type(value) not in (int, float) or not abs(value) <= math.nextafter(math.inf, 0):
        raise damaged(f"A figure in {name!r}", value, "a finite number")
    return float(value)
