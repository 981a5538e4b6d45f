"""A tree as the schemas and nodes of a document."""

import math
from itertools import compress, count
from typing import SupportsFloat

from melon_fp.data.schema import Column, Schema
from melon_fp.data.values import show
from melon_fp.errors import FormatError
from melon_fp.export.json_arrays import is_in_range, node_lines
from melon_fp.export.json_document import Json, check_limit, least_zeros, members
from melon_fp.export.json_reading import schema_of, tree_of
from melon_fp.export.json_values import ValueReader, ValueWriter
from melon_fp.export.refusing import in_column
from melon_fp.tree.linear import Linear, Term
from melon_fp.tree.nodes import Leaf, Split, Tree
from melon_fp.tree.packing import pack
from melon_fp.tree.unpacking import is_unpacked


def body_of(tree: Tree[object], writer: ValueWriter) -> str:
    """Return the text of the schemas and of the nodes, breadth first, which is sure to load."""
    if not (is_unpacked(tree) and is_in_range(packed := pack(tree))):
        body = _from_nodes(tree, writer)
        tree_of(body, ValueReader(None, writer.enums.values()))
        return members(body)
    check_limit("nodes", len(packed.first))
    check_limit("nodes × classes", packed.statistics.counts.size)
    schema = schema_entry(packed.schema, writer)
    features = [_feature(feature, writer) for feature in packed.features]
    nodes = ",\n".join(node_lines(packed, schema, features))
    return f'{members({"schemas": [schema]})},"nodes":[\n{nodes}]'


def _from_nodes(tree: Tree[object], writer: ValueWriter) -> dict[str, Json]:
    nodes = [tree]
    for node in nodes:
        nodes += node.children
        check_limit("nodes", len(nodes))
    shared = {id(node.schema): node.schema for node in nodes if node.schema}
    schemas = {key: schema_entry(schema, writer) for key, schema in shared.items()}
    # Their text tells apart what `==` does not, such as 1 and 1.0.
    distinct = {repr(schema): schema for schema in schemas.values()}
    numbers = {text: number for number, text in enumerate(distinct)}
    number_of = {key: numbers[repr(schema)] for key, schema in schemas.items()}
    classes_of = {key: repr(schema["classes"]) for key, schema in schemas.items()}

    def by_class(node: Tree[object], name: str) -> Json:
        if origin := node._origin:  # It has just the classes of its schema.
            values = getattr(origin.packed.statistics, name)[node._index].tolist()
        else:
            figures = getattr(node, name)
            classes, values = list(map(writer.value, figures)), list(map(_number, figures.values()))
            if repr(classes) != classes_of.get(id(node.schema), "[]"):
                return {"classes": classes, "values": values}
        if values.count(0.0) < least_zeros(len(values)):
            return values
        return {str(place): values[place] for place in compress(count(), values)}

    records, first = [], 1
    for node in nodes:
        record = {
            "node": "leaf",
            "schema": number_of.get(id(node.schema)),
            "label": writer.value(node.label),
            "weight": _number(node.weight),
            "impurity": _number(node.impurity),
            "distribution": by_class(node, "distribution"),
            "counts": by_class(node, "counts"),
        }
        records.append(record)
        if isinstance(node, Leaf):
            continue
        record["feature"] = _feature(node.feature, writer)
        record["children"] = list(range(first, first := first + len(node.children)))
        record["shares"] = list(map(_number, node.shares))
        if isinstance(node, Split):
            with in_column(node.feature):
                groups = [list(map(writer.value, group)) for group in node.groups]
            record["node"], record["groups"] = "split", groups
        else:
            record["node"], record["threshold"] = "threshold", _number(node.threshold)
            record["between"] = list(map(_number, node.between)) if node.between else None
    return {"schemas": list(distinct.values()), "nodes": records}


def schema_entry(schema: Schema[object], writer: ValueWriter) -> Json:
    """Return a schema as it is written, once it is sure to load."""

    def entry(column: Column) -> Json:
        with in_column(column.name):
            categories = list(map(writer.value, column.categories))
        return {"name": writer.value(column.name), "kind": column.kind, "categories": categories}

    classes = list(map(writer.value, schema.classes))
    written = {"task": schema.task, "classes": classes, "columns": list(map(entry, schema.columns))}
    schema_of(written, ValueReader(None, writer.enums.values()))
    return written


def _feature(feature: Term | Linear, writer: ValueWriter) -> Json:
    if isinstance(feature, Linear):
        # Pairs, since the order of the sum matters and many parsers forget that of an object.
        return {"linear": [[_feature(t, writer), x] for t, x in feature.coefficients.items()]}
    return list(map(writer.value, feature)) if isinstance(feature, tuple) else writer.value(feature)


def _number(figure: object) -> float | str:
    if type(figure) is not float:
        if not isinstance(figure, SupportsFloat) or float(figure) != figure:
            raise FormatError(f"A node has the figure {show(figure)}. Give it a float instead.")
        figure = float(figure)
    return figure if math.isfinite(figure) else repr(figure)
