"""A model as the members of a document, which is sure to load."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, SupportsFloat, TypeVar

import attrs
from msgspec import Raw
from msgspec.json import Encoder, encode

from melon_fp.collector import uncollected
from melon_fp.data.schema import Column, Schema
from melon_fp.data.values import show
from melon_fp.errors import FormatError
from melon_fp.export.plan import in_column
from melon_fp.frozen_map import ByClass, held
from melon_fp.saving.document import (
    AnyEnsemble,
    Json,
    LeafRecord,
    SchemaRecord,
    SplitRecord,
    ThresholdRecord,
    check_limit,
    encoded,
    validated,
)
from melon_fp.saving.reading import check_figures, fitting_together, schema_of
from melon_fp.saving.values import ValueReader, ValueWriter
from melon_fp.tree.ensemble import Ensemble
from melon_fp.tree.linear import Linear, Term
from melon_fp.tree.nodes import Flat, Leaf, Split, Tree, flatten
from melon_fp.tree.packing import pack
from melon_fp.tree.prediction import predictor_of
from melon_fp.tree.purpose import Purpose

T = TypeVar("T")

# A node's figures are written by position if at least so many, and half, are 0.
_LEAST_ZEROS = 8


def ensemble_members(model: Ensemble[object], writer: ValueWriter) -> bytes:
    """Return the method, schema and purpose, the figures of the model's kind, and the trees."""
    check_limit("nodes", sum(len(tree.first) for tree, _ in predictor_of(model).members))
    own = [each.name for each in attrs.fields(type(model))[len(attrs.fields(Ensemble)) :]]
    head = {
        "method": model.method,
        "schema": _schema(model.schema, writer),
        "purpose": _purpose(model.purpose, writer),
        **{name: getattr(model, name) for name in own},
    }
    validated({**head, "trees": []}, AnyEnsemble)
    trees = b",".join(b"{%b}" % tree_members(tree, writer) for tree in model.trees)
    return b'%b,"trees":[%b]' % (encoded(head)[1:-1], trees)


@uncollected()
def tree_members(tree: Tree[object], writer: ValueWriter) -> bytes:
    """Return the schemas, the purposes, and a line for each node, breadth first."""
    check_limit("nodes", len((flat := flatten(tree)).kinds))
    schemas: dict[bytes, int] = {}  # Their text tells apart what `==` does not, such as 1 and 1.0.
    records = _records(flat, schemas, writer)
    with fitting_together("nodes"):
        check_figures(pack(tree))
    texts = _each(lambda purpose: encoded(_purpose(purpose, writer)), flat.fields["purpose"])
    purposes = {
        text: [i for i, own in enumerate(texts) if own == text] for text in dict.fromkeys(texts)
    }
    purposes[texts[0]] = []
    owners = b",".join(b"[%b,%b]" % (text, encode(nodes)) for text, nodes in purposes.items())
    lines = Encoder().encode_lines(records)[:-1].replace(b"\n", b",\n")
    return b'"schemas":[%b],"purposes":[%b],"nodes":[\n%b]' % (b",".join(schemas), owners, lines)


def _records(flat: Flat, schemas: dict[bytes, int], writer: ValueWriter) -> list[LeafRecord]:
    """Return a record for each node, and give each new schema a place among `schemas`."""
    kinds, starts, stops, fields = flat

    def schema_place(schema: Schema[object] | None) -> int | None:
        return (
            schemas.setdefault(encoded(_schema(schema, writer)), len(schemas)) if schema else None
        )

    def label(value: object) -> object:
        is_plain = type(value) is float and math.isfinite(value)
        return value if is_plain else Raw(encoded(writer.value(value)))

    common: list[Iterable[Json]] = [
        _each(schema_place, fields["schema"]),
        _each(label, fields["label"]),
    ]
    common += [_figures(fields["weight"]), _figures(fields["impurity"])]
    common += [_by_class(fields[n], fields["schema"], writer) for n in ("distribution", "counts")]
    features = _each(lambda feature: Raw(encoded(_feature(feature, writer))), fields["feature"])
    branching = zip(features, fields["feature"], starts, stops, fields["shares"], strict=True)
    groups = iter(fields["groups"])
    tests = zip(_figures(fields["threshold"]), fields["between"], strict=True)
    records: list[LeafRecord] = []
    for kind, own in zip(kinds, zip(*common, strict=True), strict=True):
        if kind is Leaf:
            records.append(LeafRecord(*own))
            continue
        feature, name, start, stop, shares = next(branching)
        own += feature, [*range(start, stop)], shares
        if kind is Split:
            with in_column(name):
                listed = [list(map(writer.value, group)) for group in next(groups)]
            own += (Raw(encoded(listed)),)
        else:
            threshold, between = next(tests)
            is_plain = not between or math.isfinite(sum(between))
            own += threshold, between if is_plain else _figures(between)
        records.append(SplitRecord(*own) if kind is Split else ThresholdRecord(*own))
    return records


def _each(write: Callable[[Any], T], values: list[object]) -> list[T]:
    """Write each value, but only once where nodes share it."""
    written = {key: write(x) for key, x in dict(zip(map(id, values), values, strict=True)).items()}
    return list(map(written.__getitem__, map(id, values)))


def _figures(figures: Sequence[Any]) -> Sequence[Json]:
    if set(map(type, figures)) <= {float} and math.isfinite(sum(figures)):
        return figures
    for figure in figures:
        if not isinstance(figure, SupportsFloat) or (float(figure) != figure and figure == figure):
            raise FormatError(f"A node has the figure {show(figure)}. Give it a float instead.")
    return [each if math.isfinite(each) else repr(each) for each in map(float, figures)]


def _by_class(
    mappings: list[ByClass[object]],
    schemas: list[Schema[object] | None],
    writer: ValueWriter,
) -> list[Json]:
    """Return each node's figures as a list, or by position, or with classes of their own."""
    classes: dict[int, bytes] = {}

    def text_of(labels: Iterable[object]) -> bytes:
        if id(labels) not in classes:
            classes[id(labels)] = encoded(list(map(writer.value, labels)))
        return classes[id(labels)]

    def write(mapping: ByClass[object], schema: Schema[object] | None) -> Json:
        positions, figures = held(mapping)
        is_own = text_of(positions) != text_of(schema.classes if schema else ())
        if not is_own and len(positions) - len(figures) >= max(_LEAST_ZEROS, len(figures)):
            return figures
        values = [figures.get(position, 0.0) for position in range(len(positions))]
        return {"classes": Raw(text_of(positions)), "values": values} if is_own else values

    keys = list(zip(map(id, mappings), map(id, schemas), strict=True))
    pairs = dict(zip(keys, zip(mappings, schemas, strict=True), strict=True))
    written = {key: write(*pair) for key, pair in pairs.items()}
    return list(map(written.__getitem__, keys))


def _schema(schema: Schema[object], writer: ValueWriter) -> Json:
    def column(each: Column) -> Json:
        with in_column(each.name):
            categories = list(map(writer.value, each.categories))
        entry = {"name": each.name, "kind": each.kind, "categories": categories}
        return {**entry, "writing": list(each.writing)} if each.writing else entry

    classes = list(map(writer.value, schema.classes))
    entry = {"task": schema.task, "classes": classes, "columns": list(map(column, schema.columns))}
    schema_of(validated(entry, SchemaRecord), ValueReader(None, writer.enums.values()))
    return entry


def _purpose(purpose: Purpose, writer: ValueWriter) -> Json:
    label, cutoff, own = writer.value, purpose.cutoff, purpose.monotone
    return {
        "criterion": purpose.criterion,
        "class_weights": [[label(y), weight] for y, weight in purpose.class_weights.items()],
        "monotone": own and {"up": own.up, "down": own.down, "positive": label(own.positive)},
        "cutoff": None if cutoff is None else [label(purpose.positive), float(cutoff)],
        "costs": [[*map(label, pair), cost] for pair, cost in purpose.costs.items()],
    }


def _feature(feature: Term | Linear, writer: ValueWriter) -> Json:
    if isinstance(feature, Linear):
        # Pairs, since the order of the sum matters and many parsers forget that of an object.
        return {"linear": [[_feature(t, writer), x] for t, x in feature.coefficients.items()]}
    return list(map(writer.value, feature)) if isinstance(feature, tuple) else writer.value(feature)
