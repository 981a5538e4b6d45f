"""Checking the nodes of a document, one key of all the nodes at a time, which is quick."""

from collections.abc import Iterable
from itertools import chain, compress, repeat
from operator import itemgetter
from types import NoneType
from typing import NamedTuple, Self

import numpy as np

from melon_fp.arrays import Flags, Floats, Ints
from melon_fp.errors import FormatError
from melon_fp.export.json_document import Json, check_limit, damaged, fields
from melon_fp.export.json_values import INFINITIES

_COMMON = ("node", "schema", "label", "weight", "impurity", "distribution", "counts")
_BRANCHING = (*_COMMON, "feature", "children", "shares")
_KEYS = {
    "leaf": _COMMON,
    "split": (*_BRANCHING, "groups"),
    "threshold": (*_BRANCHING, "threshold", "between"),
}
_CODES = {name: code for code, name in enumerate(_KEYS)}


class Field(NamedTuple):
    """The values under one key, and the node that each is from."""

    title: str
    values: list[Json]
    nodes: Ints

    def require(self, holds: Flags | list[bool], expected: str) -> None:
        """Refuse the first value for which something does not hold."""
        if not np.all(holds):
            at = int(np.argmin(holds))
            raise damaged(f"In node {self.nodes[at]}, {self.title}", self.values[at], expected)

    def of_type(self, expected: str, *types: type) -> Self:
        """Refuse a value of any other type."""
        if not set(map(type, self.values)).issubset(types):
            self.require([type(value) in types for value in self.values], expected)
        return self

    def only(self, kind: type) -> "Field":
        """Keep the values of one type."""
        return self.where([type(value) is kind for value in self.values])

    def where(self, kept: list[bool]) -> "Field":
        """Keep the marked values."""
        return Field(
            self.title, list(compress(self.values, kept)), self.nodes[np.array(kept, bool)]
        )

    def lengths(self) -> Ints:
        """Return the length of each value, which must be a list."""
        return np.fromiter(map(len, self.of_type("a list", list).values), np.int64)

    def flattened(self) -> "Field":
        """Return the items of all the lists."""
        nodes = self.nodes.repeat(self.lengths())
        return Field(f"an item of {self.title}", list(chain.from_iterable(self.values)), nodes)

    def numbers(self) -> Floats:
        """Return the values as floats, which may be infinite."""
        if set(map(type, self.values)) <= {float}:
            return np.array(self.values, np.float64)
        numbers = np.fromiter(map(_float, self.values), np.float64)
        self.require(~np.isnan(numbers), "a number")
        return numbers

    def amounts(self) -> Floats:
        """Return the values as finite floats from 0 up."""
        numbers = self.numbers()
        self.require(np.isfinite(numbers) & (numbers >= 0), "a finite number from 0 up")
        return numbers


class Checked(NamedTuple):
    """Nodes that form a tree, with their figures. Labels, features and groups are still unread."""

    records: list[Json]
    width: Ints
    children: Ints  # those of all the nodes, end to end
    shares: Floats  # beside `children`
    weight: Floats
    impurity: Floats
    threshold: Floats  # NaN where there is none
    between: Floats  # nodes × 2, likewise
    distribution: Floats | None  # end to end; None if some node names its own classes
    counts: Floats | None


def checked_nodes(records: list[Json], class_counts: list[int]) -> Checked:
    """Return the figures of the nodes, given how many classes each schema has."""
    if not records:
        raise FormatError("The list of nodes is empty, but a tree has at least its root.")
    check_limit("nodes", len(records))
    every, kinds = np.arange(len(records)), _kinds(records)
    splits, on_groups, on_order = every[kinds > 0], every[kinds == 1], every[kinds == 2]

    def field(key: str, nodes: Ints = every) -> Field:
        chosen = records if nodes is every else map(records.__getitem__, nodes.tolist())
        return Field(repr(key), list(map(itemgetter(key), chosen)), nodes)

    schemas = field("schema").of_type("a whole number or null", int, NoneType)
    sizes: dict[Json, int] = {None: 0}
    sizes.update(enumerate(class_counts))
    classes = np.array([sizes.get(schema, -1) for schema in schemas.values])
    schemas.require(classes >= 0, "the position of a schema")

    children, width = field("children", splits), np.zeros(len(records), np.int64)
    width[splits] = children.lengths()
    children.require(width[splits] > 0, "a list of at least one node")
    field("children", on_order).require(width[on_order] == 2, "a list of two nodes")
    groups = field("groups", on_groups)
    groups.require(groups.lengths() == width[on_groups], "a list with a group for each child")
    groups.flattened().of_type("a list", list)

    threshold = np.full(len(records), np.nan)
    threshold[on_order] = field("threshold", on_order).numbers()
    return Checked(
        records,
        width,
        _children(children.flattened(), len(records)),
        _shares(field("shares", splits), width),
        field("weight").amounts(),
        field("impurity").numbers(),
        threshold,
        _between(field("between", on_order), threshold),
        _by_class(field("distribution"), classes),
        _by_class(field("counts"), classes),
    )


def _kinds(records: list[Json]) -> Ints:
    """Return the position in `_KEYS` of each node's kind, once it has just that kind's keys."""
    every = np.arange(len(records))
    Field("the node", records, every).of_type("an object", dict)
    expected = f"one of {list(_KEYS)}"
    names = Field("'node'", [record.get("node") for record in records], every)
    kinds = np.array([_CODES.get(name, -1) for name in names.of_type(expected, str).values])
    names.require(kinds >= 0, expected)
    for code, keys in enumerate(_KEYS.values()):
        chosen = list(compress(records, (kinds == code).tolist()))
        if set(map(len, chosen)) - {len(keys)} or set().union(*chosen) - set(keys):
            for index in every[kinds == code].tolist():
                fields(records[index], keys, f"Node {index}")
    return kinds


def _children(listed: Field, count: int) -> Ints:
    """Each node but the root has one parent, which stands before it. So all hang from the root."""
    expected = f"the position of one of the {count} nodes"
    values = listed.of_type(expected, int).values
    if min(values, default=0) < 0 or max(values, default=0) >= count:
        listed.require([0 <= child < count for child in values], expected)
    children = np.array(values, np.int64)
    listed.require(children > listed.nodes, "a later node, so that there can be no cycle")
    parents = np.bincount(children, minlength=count)
    listed.require(parents[children] == 1, "a node that no other branch shares")
    if len(children) < count - 1:
        raise FormatError(f"Node {1 + parents[1:].argmin()} is the child of no node.")
    return children


def _shares(lists: Field, width: Ints) -> Floats:
    lists.require(lists.lengths() == width[lists.nodes], "a list with a share for each child")
    each = lists.flattened()
    shares = each.amounts()
    totals = np.bincount(each.nodes, shares, len(width))[lists.nodes]
    lists.require(np.isclose(totals, 1, rtol=1e-6), "a list that sums to 1")
    return shares


def _between(given: Field, threshold: Floats) -> Floats:
    expected = "null, or two numbers with low ≤ threshold < high"
    pairs = given.of_type(expected, list, NoneType).only(list)
    pairs.require(pairs.lengths() == 2, expected)
    between = np.full((len(threshold), 2), np.nan)
    between[pairs.nodes] = pairs.flattened().numbers().reshape(-1, 2)
    (low, high), middle = between[pairs.nodes].T, threshold[pairs.nodes]
    pairs.require((low <= middle) & (middle < high), expected)
    return between


def _by_class(given: Field, classes: Ints) -> Floats | None:
    """Check figures that are listed, given by position, or given with classes of their own."""
    check_limit("nodes × classes", int(classes.sum()))
    lists = given.of_type("a list or an object", list, dict).only(list)
    lists.require(lists.lengths() == classes[lists.nodes], "a number for each class of its schema")
    listed = lists.flattened().amounts()
    if len(lists.values) == len(given.values):
        return listed
    objects = given.only(dict)
    has_own = [("classes" in value or "values" in value) for value in objects.values]
    places, by_position = _by_position(objects.where([not own for own in has_own]), classes)
    if any(has_own):
        _check_own_classes(objects.where(has_own))
        return None
    figures, is_listed = np.zeros(classes.sum()), np.zeros(len(classes), bool)
    is_listed[lists.nodes] = True
    figures[is_listed.repeat(classes)], figures[places] = listed, by_position
    return figures


def _by_position(objects: Field, classes: Ints) -> tuple[Ints, Floats]:
    """Return the figures, and their places among those of all the nodes, end to end."""
    nodes = objects.nodes.repeat(np.fromiter(map(len, objects.values), np.int64))
    keys = Field(f"a key of {objects.title}", list(chain.from_iterable(objects.values)), nodes)
    position_of = {str(position): position for position in range(classes.max())}
    positions = np.fromiter(map(position_of.get, keys.values, repeat(-1)), np.int64)
    keys.require((positions >= 0) & (positions < classes[nodes]), "the position of a class")
    figures = list(chain.from_iterable(map(dict.values, objects.values)))
    places = (classes.cumsum() - classes)[nodes] + positions
    return places, Field(f"an item of {objects.title}", figures, nodes).amounts()


def _check_own_classes(own: Field) -> None:
    pairs: Iterable[list[Json]] = (
        fields(value, ("classes", "values"), f"In node {node}, {own.title}")
        for value, node in zip(own.values, own.nodes.tolist(), strict=True)
    )
    names, values = (own._replace(values=list(part)) for part in zip(*pairs, strict=True))
    values.require(values.lengths() == names.lengths(), "a number for each of its classes")
    values.flattened().amounts()


def _float(value: Json) -> float:
    """Return NaN for what is no number. Other programs write 3.0 as 3."""
    if type(value) is float or (type(value) is int and value.bit_length() < 1024):
        return float(value)
    return INFINITIES.get(value, np.nan) if type(value) is str else np.nan
