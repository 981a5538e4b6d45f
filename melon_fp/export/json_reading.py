"""A tree from the schemas and nodes of a document."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from itertools import chain, repeat
from typing import get_args

import numpy as np

from melon_fp.data.schema import Column, Kind, Schema, Task
from melon_fp.errors import FormatError, TreeError, UnknownColumnError
from melon_fp.export.json_checking import Checked, Field, checked_nodes
from melon_fp.export.json_document import Json, check_limit, damaged, fields, items
from melon_fp.export.json_values import ValueReader
from melon_fp.tree.linear import Linear, Term
from melon_fp.tree.nodes import Leaf, Split, ThresholdSplit, Tree
from melon_fp.tree.packed import Packed, Statistics
from melon_fp.tree.packing import pack
from melon_fp.tree.routing import NO_BRANCH, Tests
from melon_fp.tree.unpacking import unpack

_CODED = ("categorical", "ordinal")
_ORDERED = ("numeric", "ordinal", "date", "datetime")


def tree_of(body: Json, reader: ValueReader) -> Tree[Hashable]:
    """Return the tree, which is then sure to predict."""
    written, records = fields(body, ("schemas", "nodes"), "The document")
    schemas = [schema_of(schema, reader) for schema in items(written, "'schemas'")]
    nodes = checked_nodes(items(records, "'nodes'"), [len(schema.classes) for schema in schemas])
    if len(schemas) == 1 and (packed := _as_arrays(nodes, schemas[0], written[0], reader)):
        return unpack(packed)
    try:
        tree = _as_nodes(nodes, schemas, reader)
        pack(tree)  # It refuses tests and labels that do not fit the schemas.
    except (TreeError, UnknownColumnError, OverflowError) as error:
        raise FormatError(f"The nodes do not fit together. {error}") from None
    return tree


def schema_of(written: Json, reader: ValueReader) -> Schema[Hashable]:
    task, classes, listed = fields(written, ("task", "classes", "columns"), "A schema")
    if task not in get_args(Task):
        raise damaged("A schema's task", task, f"one of {get_args(Task)}")
    if task == "regression" and classes:
        raise damaged("The list of classes", classes, "empty for regression")
    columns = tuple(_column(column, reader) for column in items(listed, "'columns'"))
    _distinct([column.name for column in columns], reader.value, "The list of columns")
    return Schema(columns, _distinct(classes, reader.label, "The list of classes"), task)


def _column(written: Json, reader: ValueReader) -> Column:
    name, kind, categories = fields(written, ("name", "kind", "categories"), "A column")
    if type(name) is not str:
        raise damaged("A column's name", name, "text")
    if kind not in get_args(Kind):
        raise damaged(f"The kind of column {name!r}", kind, f"one of {get_args(Kind)}")
    place = f"The list of categories of column {name!r}"
    if categories and kind not in _CODED:
        raise damaged(place, categories, f"empty, as the column is {kind}")
    return Column(name, kind, _distinct(categories, reader.value, place))


def _distinct(written: Json, read: Callable[[Json], Hashable], place: str) -> tuple[Hashable, ...]:
    values = tuple(map(read, items(written, place)))
    if len(set(values)) < len(values):
        raise damaged(place, written, "free of repeats")
    return values


def _as_nodes(
    nodes: Checked, schemas: list[Schema[Hashable]], reader: ValueReader
) -> Tree[Hashable]:
    """Build any tree, from the last node back to the root."""
    built: dict[int, Tree[Hashable]] = {}
    classes = set(chain.from_iterable(schema.classes for schema in schemas))
    for index in reversed(range(len(nodes.records))):
        record = nodes.records[index]
        schema = None if record["schema"] is None else schemas[record["schema"]]
        common: Json = {
            "label": reader.label(record["label"]),
            "weight": nodes.weight.item(index),
            "impurity": nodes.impurity.item(index),
            "distribution": _by_class(record["distribution"], schema, reader),
            "counts": _by_class(record["counts"], schema, reader),
            "schema": schema,
        }
        if classes or common["distribution"]:
            classes.update(common["distribution"], [common["label"]])
            check_limit("nodes × classes", len(nodes.records) * len(classes))
        if record["node"] == "leaf":
            built[index] = Leaf(**common)
            continue
        common["children"] = tuple(map(built.pop, record["children"]))
        common["shares"] = tuple(map(float, record["shares"]))
        feature = _feature(record["feature"], index, reader)
        if record["node"] == "threshold":
            common["between"] = record["between"] and tuple(map(float, record["between"]))
            built[index] = ThresholdSplit(feature, nodes.threshold.item(index), **common)
        elif isinstance(feature, str):
            groups = tuple(tuple(map(reader.value, group)) for group in record["groups"])
            built[index] = Split(feature, groups, **common)
        else:
            raise damaged(f"In node {index}, 'feature'", feature, "a column's name")
    if built[0].schema is None and classes:  # Then even labels with no distribution are classes.
        classes.update(reader.label(record["label"]) for record in nodes.records)
        check_limit("nodes × classes", len(nodes.records) * len(classes))
    return built[0]


def _by_class(
    written: Json, schema: Schema[Hashable] | None, reader: ValueReader
) -> Mapping[Hashable, float]:
    classes = schema.classes if schema else ()
    if type(written) is dict and "classes" not in written:
        written = [written.get(str(position), 0) for position in range(len(classes))]
    elif type(written) is dict:
        classes = _distinct(written["classes"], reader.label, "A node's list of classes")
        written = written["values"]
    return dict(zip(classes, map(float, written), strict=True))


def _feature(written: Json, index: int, reader: ValueReader) -> str | Linear:
    if type(written) is str:
        return written
    place = f"In node {index}, 'feature'"
    if type(written) is not dict:
        raise damaged(place, written, "a column's name or a linear sum")
    terms = items(fields(written, ("linear",), place)[0], place)
    if not all(type(term) is list and len(term) == 2 for term in terms):
        raise damaged(place, terms, "a list of [column, coefficient] pairs")

    def term_of(term: Json) -> Term:
        if type(term) is str:
            return term
        if type(term) is list and len(term) == 2 and type(term[0]) is str:
            return term[0], reader.value(term[1])
        raise damaged(place, terms, "a list of [column, coefficient] pairs")

    names = [term_of(term) for term, _ in terms]
    _distinct([term for term, _ in terms], term_of, place)
    factors = Field("a coefficient", [factor for _, factor in terms], np.full(len(terms), index))
    return Linear(dict(zip(names, factors.numbers().tolist(), strict=True)))


def _as_arrays(
    nodes: Checked, schema: Schema[Hashable], written: Json, reader: ValueReader
) -> Packed[Hashable] | None:
    """Return a tree that is as regular as a grown one without making its nodes, or else None."""
    records, count = nodes.records, len(nodes.records)
    if (
        nodes.distribution is None
        or nodes.counts is None
        or (nodes.children != np.arange(1, count)).any()
        or any(record["schema"] is None for record in records)
    ):
        return None
    labels = [record["label"] for record in records]
    if schema.task == "regression":
        if set(map(type, labels)) != {float} or not reader.keeps_floats:
            return None
    else:
        labels = list(map(_positions(written["classes"]).get, map(repr, labels)))
    if None in labels or (tests := _tests(nodes, schema, written)) is None:
        return None
    shape = count, len(schema.classes)
    return Packed(
        schema=schema,
        tests=tests,
        first=1 + nodes.width.cumsum() - nodes.width,
        share=np.append(1.0, nodes.shares),
        between=nodes.between,
        statistics=Statistics(
            target=np.array(labels, np.float64),
            weight=nodes.weight,
            impurity=nodes.impurity,
            distribution=nodes.distribution.reshape(shape),
            counts=nodes.counts.reshape(shape),
        ),
    )


def _tests(nodes: Checked, schema: Schema[Hashable], written: Json) -> Tests | None:
    """Return the tests if each suits a column, and lists that column's categories in order."""
    testable = {
        node: {c.name: place for place, c in enumerate(schema.columns) if c.kind in kinds}
        for node, kinds in (("split", _CODED), ("threshold", _ORDERED))
    }
    code_of = [_positions(column["categories"]) for column in written["columns"]]
    column, sizes = np.full(len(nodes.width), -1), np.zeros_like(nodes.width)
    listed: list[int] = []
    group_sizes: list[int] = []
    group_branches: list[int] = []
    for index in nodes.width.nonzero()[0].tolist():
        record = nodes.records[index]
        feature = record["feature"]
        if type(feature) is not str or (place := testable[record["node"]].get(feature)) is None:
            return None
        column[index] = place
        if groups := record.get("groups"):
            listed += map(code_of[place].get, map(repr, chain.from_iterable(groups)), repeat(-1))
            group_sizes += map(len, groups)
            group_branches += range(len(groups))
            sizes[index] = sum(map(len, groups))
    codes, branches = (
        np.array(listed, np.int64),
        np.array(group_branches, np.int64).repeat(group_sizes),
    )
    at = np.arange(len(sizes)).repeat(sizes)
    in_one_node = at[1:] == at[:-1]
    in_one_group = in_one_node & (branches[1:] == branches[:-1])
    if (codes < 0).any() or (in_one_group & (codes[1:] < codes[:-1])).any():
        return None
    order = np.lexsort((codes, at))
    codes, branches = codes[order], branches[order]
    if (in_one_node & (codes[1:] == codes[:-1])).any():
        return None
    return Tests(
        column=column,
        threshold=nodes.threshold,
        coded=np.isin(column, list(testable["split"].values())),
        width=nodes.width,
        start=sizes.cumsum() - sizes,
        stop=sizes.cumsum(),
        otherwise=np.full(len(column), NO_BRANCH),
        codes=codes,
        branches=branches,
    )


def _positions(values: Iterable[Json]) -> dict[str, int]:
    """Index written values by their text, which tells true from 1 and 1 from 1.0."""
    return {repr(value): position for position, value in enumerate(values)}
