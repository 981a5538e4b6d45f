"""A tree as the schemas and nodes of a document."""

import math
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import SupportsFloat

import numpy as np

from melon_fp.arrays import Floats
from melon_fp.data.schema import Column, Schema
from melon_fp.data.values import show
from melon_fp.errors import FormatError
from melon_fp.export.json_document import Json, check_limit
from melon_fp.export.json_values import ValueWriter
from melon_fp.export.refusing import in_column
from melon_fp.tree.linear import Linear, Term
from melon_fp.tree.nodes import Leaf, Split, Tree
from melon_fp.tree.packed import Packed
from melon_fp.tree.packing import pack
from melon_fp.tree.unpacking import code_groups, is_unpacked

# Figures that are mostly zeros are written by position, if there are this many zeros.
_LEAST_ZEROS = 8


def body_of(tree: Tree[object], writer: ValueWriter) -> dict[str, Json]:
    """Return the schemas, and the nodes breadth first."""
    return _from_arrays(pack(tree), writer) if is_regular(tree) else _from_nodes(tree, writer)


def is_regular(tree: Tree[object]) -> bool:
    """Say whether a tree is held in arrays, with figures that loading is sure to accept."""
    if not is_unpacked(tree):
        return False
    target, *amounts = pack(tree).statistics
    in_range = (part.min(initial=0) >= 0 and part.max(initial=0) < np.inf for part in amounts)
    return all(in_range) and bool(np.isfinite(target).all())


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

    def by_class(figures: Mapping[object, float], schema: Schema[object] | None) -> Json:
        classes, values = list(map(writer.value, figures)), list(map(_number, figures.values()))
        if repr(classes) == classes_of.get(id(schema), "[]"):
            zeros = values.count(0)
            if zeros >= max(_LEAST_ZEROS, len(values) / 2):
                return {str(place): value for place, value in enumerate(values) if value}
            return values
        return {"classes": classes, "values": values}

    records, first = [], 1
    for node in nodes:
        record = {
            "node": "leaf",
            "schema": number_of.get(id(node.schema)),
            "label": writer.value(node.label),
            "weight": _number(node.weight),
            "impurity": _number(node.impurity),
            "distribution": by_class(node.distribution, node.schema),
            "counts": by_class(node.counts, node.schema),
        }
        records.append(record)
        if isinstance(node, Leaf):
            continue
        _add_branches(
            record, _feature(node.feature, writer), first, list(map(_number, node.shares))
        )
        first += len(node.children)
        if isinstance(node, Split):
            with in_column(node.feature):
                _add_groups(record, [list(map(writer.value, group)) for group in node.groups])
        else:
            _add_threshold(record, node.threshold, node.between)
    return {"schemas": list(distinct.values()), "nodes": records}


def _from_arrays(packed: Packed[object], writer: ValueWriter) -> dict[str, Json]:
    """Return what `_from_nodes` would, without the cost of making the nodes."""
    check_limit("nodes", len(packed.first))
    check_limit("nodes × classes", packed.statistics.counts.size)
    schema, tests, statistics = schema_entry(packed.schema, writer), packed.tests, packed.statistics
    classes, features = schema["classes"], [_feature(each, writer) for each in packed.features]
    records = [
        {
            "node": "leaf",
            "schema": 0,
            "label": classes[int(target)] if classes else target,
            "weight": weight,
            "impurity": impurity,
            "distribution": distribution,
            "counts": counts,
        }
        for target, weight, impurity, distribution, counts in zip(
            *(
                part.tolist()
                for part in (statistics.target, statistics.weight, statistics.impurity)
            ),
            *map(_all_by_class, (statistics.distribution, statistics.counts)),
            strict=True,
        )
    ]
    columns, thresholds, widths, firsts, shares, lows, highs = (
        part.tolist()
        for part in (
            *(tests.column, tests.threshold, tests.width),
            *(packed.first, packed.share, *packed.between.T),
        )
    )
    # Beside each node, the codes that can still reach it in each column.
    order: list[int] = [0]
    reach: list[Mapping[int, Sequence[int]]] = [{}]
    for index, reachable in zip(order, reach, strict=True):
        if not (width := widths[index]):
            continue
        record, column, first = records[index], columns[index], firsts[index]
        _add_branches(record, features[column], len(order), shares[first : first + width])
        order += range(first, first + width)
        if not math.isnan(threshold := thresholds[index]):
            between = None if math.isnan(highs[index]) else (lows[index], highs[index])
            _add_threshold(record, threshold, between)
            reach += [reachable] * width
            continue
        categories = schema["columns"][column]["categories"]
        groups = code_groups(tests, index, reachable.get(column, range(len(categories))))
        _add_groups(record, [[categories[code] for code in group] for group in groups])
        narrows = tests.otherwise[index] >= 0
        reach += [{**reachable, column: group} if narrows else reachable for group in groups]
    return {"schemas": [schema], "nodes": [records[index] for index in order]}


def _all_by_class(figures: Floats) -> list[Json]:
    """Return each node's figures, in the form that `_from_nodes` gives them."""
    classes = figures.shape[1]
    if classes < _LEAST_ZEROS:
        return list(figures.tolist())
    held = figures != 0
    sizes = held.sum(axis=1)
    is_sparse = classes - sizes >= max(_LEAST_ZEROS, classes / 2)
    places = np.flatnonzero(held & is_sparse[:, None])
    keys = np.array(list(map(str, range(classes))), object)[places % classes]
    pairs = zip(keys.tolist(), figures.take(places).tolist(), strict=True)
    whole = iter(figures[~is_sparse].tolist())
    return [
        dict(islice(pairs, size)) if sparse else next(whole)
        for size, sparse in zip(sizes.tolist(), is_sparse.tolist(), strict=True)
    ]


def _add_branches(record: Json, feature: Json, first: int, shares: list[Json]) -> None:
    record["feature"] = feature
    record["children"] = list(range(first, first + len(shares)))
    record["shares"] = shares


def _add_groups(record: Json, groups: list[list[Json]]) -> None:
    record["node"], record["groups"] = "split", groups


def _add_threshold(record: Json, threshold: float, between: Sequence[float] | None) -> None:
    record["node"], record["threshold"] = "threshold", _number(threshold)
    record["between"] = list(map(_number, between)) if between else None


def schema_entry(schema: Schema[object], writer: ValueWriter) -> Json:
    def entry(column: Column) -> Json:
        with in_column(column.name):
            categories = list(map(writer.value, column.categories))
        return {"name": writer.value(column.name), "kind": column.kind, "categories": categories}

    classes = list(map(writer.value, schema.classes))
    return {"task": schema.task, "classes": classes, "columns": list(map(entry, schema.columns))}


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
