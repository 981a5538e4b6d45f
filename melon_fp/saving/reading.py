"""A model from the records of a document. What it returns is sure to predict."""

import math
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import accumulate
from typing import TypeVar

import numpy as np
from msgspec.structs import asdict, astuple

from melon_fp.collector import uncollected
from melon_fp.data.schema import Column, Schema, Writing
from melon_fp.ensemble.adaboost import AdaBoost
from melon_fp.ensemble.forest import Forest
from melon_fp.ensemble.gradient import GradientBoost
from melon_fp.errors import DataError, FormatError, OptionError, TreeError
from melon_fp.frozen_map import ByClass, from_held, positions_of
from melon_fp.saving.document import (
    AdaBoostRecord,
    AnyEnsemble,
    ForestRecord,
    GradientBoostRecord,
    Json,
    LeafRecord,
    OwnClasses,
    PurposeRecord,
    SchemaRecord,
    SplitRecord,
    ThresholdRecord,
    TreeRecord,
    check_limit,
    damaged,
    validated,
)
from melon_fp.saving.values import ValueReader
from melon_fp.tree.criteria import CRITERIA, impurity_of
from melon_fp.tree.ensemble import Ensemble
from melon_fp.tree.linear import Linear, Term
from melon_fp.tree.nodes import (
    NO_PURPOSE,
    Flat,
    Leaf,
    Split,
    ThresholdSplit,
    Tree,
    breadth_first,
    check_branches,
    check_test,
    inflate,
)
from melon_fp.tree.packed import Packed
from melon_fp.tree.packing import from_flat, pack, remember
from melon_fp.tree.purpose import WEIGHTS, Monotone, Purpose

T = TypeVar("T")

_KINDS = {LeafRecord: Leaf, SplitRecord: Split, ThresholdRecord: ThresholdSplit}
_ENSEMBLES: Mapping[type, Callable[..., Ensemble[object]]] = {
    ForestRecord: Forest,
    AdaBoostRecord: AdaBoost,
    GradientBoostRecord: GradientBoost,
}


def ensemble_of(version: int, body: Json, reader: ValueReader) -> Ensemble[object]:
    """Return the ensemble that a document holds."""
    own = asdict(record := validated(body, AnyEnsemble))
    schema, purpose = schema_of(own.pop("schema"), reader), own.pop("purpose")
    # Gradient boosting's trees hold scores, whatever the type of its labels.
    scores = ValueReader(None, reader.enums.values())
    tree_reader = scores if isinstance(record, GradientBoostRecord) else reader
    trees = [tree_of(version, tree, tree_reader) for tree in own.pop("trees")]
    if (purpose is None) != (version == 1):
        raise damaged("The purpose", purpose, "an object from format 2 on, and absent before")
    if purpose:
        own["purpose"] = purpose_of(purpose, reader)
    elif trees and pack(trees[0]).schema.task == schema.task:
        own["purpose"] = trees[0].purpose
    with fitting_together("trees"):
        return _ENSEMBLES[type(record)](schema, trees, **own)


@uncollected()
def tree_of(version: int, body: TreeRecord, reader: ValueReader) -> Tree[Hashable]:
    """Return the tree that a record holds."""
    check_limit("nodes", len(body.nodes))
    if bool(body.purposes) != (version > 1):
        raise damaged("'purposes'", body.purposes, "a list from format 2 on, and absent before")
    order, schemas = _breadth_first(body), [schema_of(each, reader) for each in body.schemas]
    records = [body.nodes[place] for place in order]
    splits = [each for each in records if isinstance(each, SplitRecord | ThresholdRecord)]
    ordered = [each for each in splits if isinstance(each, ThresholdRecord)]
    by_place: dict[int | None, Schema[Hashable] | None] = {None: None, **dict(enumerate(schemas))}
    if strangers := {each.schema for each in records} - by_place.keys():
        raise damaged("A node's 'schema'", strangers.pop(), "the position of a schema")
    read_figures = _figure_reader(schemas, reader)
    fields = {
        "label": [reader.label(each.label) for each in records],
        "weight": [each.weight for each in records],
        "impurity": [float(each.impurity) for each in records],
        "distribution": [read_figures(each.distribution, each.schema) for each in records],
        "counts": [read_figures(each.counts, each.schema) for each in records],
        "schema": [by_place[each.schema] for each in records],
        "feature": [_feature(each, reader) for each in splits],
        "shares": [each.shares for each in splits],
        "groups": [_groups(each, reader) for each in splits if isinstance(each, SplitRecord)],
        "threshold": [float(each.threshold) for each in ordered],
        "between": [each.between and tuple(map(float, each.between)) for each in ordered],
    }
    purposes = [purpose_of(each, reader) for each, _ in body.purposes] or [_told_by_root(fields)]
    others = {node: purposes[i] for i, (_, nodes) in enumerate(body.purposes) for node in nodes}
    fields["purpose"] = [others.get(place, purposes[0]) for place in order]
    bounds = list(accumulate((len(each.children) for each in splits), initial=1))
    flat = Flat([_KINDS[type(each)] for each in records], bounds[:-1], bounds[1:], fields)
    with fitting_together("nodes"):
        tree = inflate(flat)
        for node in breadth_first(tree):
            if not isinstance(node, Leaf):
                check_branches(node, node.children)
                check_test(node)
        packed: Packed[Hashable] = from_flat(flat)
        check_figures(packed)
    return remember(tree, packed)


@contextmanager
def fitting_together(parts: str) -> Iterator[None]:
    """Take a model that cannot be put together for a fault of the format."""
    try:
        yield
    except (TreeError, OptionError, DataError, OverflowError) as error:
        raise FormatError(f"The {parts} do not fit together. {error}") from None


def check_figures(packed: Packed[object]) -> None:
    """Refuse figures that the format does not allow."""
    _, weight, impurity, distribution, counts = packed.statistics
    amounts = {"weight": weight, "share of a class": distribution.values, "count": counts.values}
    for name, values in amounts.items():
        if len(odd := values[~(np.isfinite(values) & (values >= 0))]):
            raise damaged(f"A node's {name}", odd.item(0), "a finite number from 0 up")
    if np.isnan(impurity).any():
        raise damaged("A node's impurity", math.nan, "a number")
    (low, high), threshold = packed.between.T, packed.tests.threshold
    if len(odd := packed.between[(low > threshold) | (threshold >= high)]):
        raise damaged("'between'", odd[0].tolist(), "two numbers with low ≤ threshold < high")


def _breadth_first(body: TreeRecord) -> list[int]:
    """Return the nodes' places level by level, if each but the root has one parent, before it."""
    order, count = [0], len(body.nodes)
    seen = bytearray(count)
    for place in order:
        for child in getattr(body.nodes[place], "children", ()):
            if not place < child < count or seen[child]:
                expected = f"a later one of the {count} nodes, which no other branch shares"
                raise damaged(f"A child of node {place}", child, expected)
            seen[child] = True
            order.append(child)
    if len(order) < count:
        raise FormatError(f"Node {seen.index(0, 1)} is the child of no node.")
    return order


def schema_of(record: SchemaRecord, reader: ValueReader) -> Schema[Hashable]:
    """Return the schema that a record holds."""
    if record.task == "regression" and record.classes:
        raise damaged("The list of classes", record.classes, "empty for regression")
    columns = []
    for name, kind, categories, own in map(astuple, record.columns):
        place = f"The list of categories of column {name!r}"
        if categories and kind not in ("categorical", "ordinal"):
            raise damaged(place, categories, f"empty, as the column is {kind}")
        columns.append(
            Column(name, kind, _distinct(categories, reader.value, place), own and Writing(*own))
        )
    _distinct([column.name for column in columns], reader.value, "The list of columns")
    classes = _distinct(record.classes, reader.label, "The list of classes")
    return Schema(tuple(columns), classes, record.task)


def purpose_of(record: PurposeRecord, reader: ValueReader) -> Purpose:
    """Return the purpose that a record holds."""
    label = reader.label
    weights = {label(each): weight for each, weight in record.class_weights}
    positive, cutoff = (
        (label(record.cutoff[0]), record.cutoff[1]) if record.cutoff else (None, None)
    )
    costs = {(label(true), label(said)): cost for true, said, cost in record.costs}
    with fitting_together("parts of a purpose"):
        monotone = None
        if own := record.monotone:
            watched = None if own.positive is None else label(own.positive)
            monotone = Monotone(up=own.up, down=own.down, positive=watched)
        return Purpose(
            criterion=record.criterion,
            monotone=monotone,
            class_weights=weights,
            positive=positive,
            cutoff=cutoff,
            costs=costs,
        )


def _told_by_root(fields: dict[str, Json]) -> Purpose:
    """Return the purpose of a tree in format 1, as far as its root's figures prove it."""
    shares, counts, weight, impurity, schema = (
        fields[name][0] for name in ("distribution", "counts", "weight", "impurity", "schema")
    )
    if not schema or not (impurity or len(fields["label"]) == 1):
        return NO_PURPOSE
    if schema.task == "regression":
        return Purpose(criterion="squared_error")
    boosts = {
        y: float(f"{p * weight / counts[y]:.13g}") for y, p in shares.items() if counts.get(y)
    }
    for name in ("gini", "entropy") if WEIGHTS.allows(boosts) else ():
        if math.isclose(impurity, impurity_of(CRITERIA[name], np.array([*shares.values()]))):
            return Purpose(criterion=name, class_weights=boosts)
    return NO_PURPOSE


def _distinct(written: list[Json], read: Callable[[Json], T], place: str) -> tuple[T, ...]:
    values = tuple(map(read, written))
    if len(set(values)) < len(values):
        raise damaged(place, written, "free of repeats")
    return values


def _figure_reader(
    schemas: list[Schema[Hashable]], reader: ValueReader
) -> Callable[[Json, int | None], Mapping[Hashable, float]]:
    """Return what reads figures that are listed, given by position, or given with their classes."""
    known: dict[int | None, dict[Hashable, int]] = {None: {}}
    known.update(enumerate(positions_of(schema.classes) for schema in schemas))
    keys = {at: {str(i): i for i in positions.values()} for at, positions in known.items()}

    def listed(positions: Mapping[Hashable, int], values: Sequence[float]) -> ByClass[Hashable]:
        if len(values) != len(positions):
            raise damaged("A node's list of figures", list(values), "a number for each class")
        return from_held(positions, enumerate(values))

    remembered = cache(lambda schema, *values: listed(known[schema], values))

    def read(written: Json, schema: int | None) -> Mapping[Hashable, float]:
        if type(written) is list:
            return remembered(schema, *written)
        if "classes" in written or "values" in written:
            own = validated(written, OwnClasses)
            classes = _distinct(own.classes, reader.label, "A node's list of classes")
            return listed(positions_of(classes), own.values)
        if not written.keys() <= keys[schema].keys():
            raise damaged("A node's object of figures", written, "keyed by the position of a class")
        pairs = zip(
            map(keys[schema].__getitem__, written),
            validated([*written.values()], list[float]),
            strict=True,
        )
        return from_held(known[schema], sorted(pairs))

    return read


def _groups(record: SplitRecord, reader: ValueReader) -> tuple[tuple[Hashable, ...], ...]:
    return tuple([tuple(map(reader.value, group)) for group in record.groups])


def _feature(record: SplitRecord | ThresholdRecord, reader: ValueReader) -> str | Linear:
    if isinstance(record.feature, str):
        return record.feature
    if isinstance(record, SplitRecord):
        raise damaged("The feature of a split on categories", record.feature, "a column's name")

    def term_of(term: Json) -> Term:
        return term if isinstance(term, str) else (term[0], reader.value(term[1]))

    terms = _distinct([term for term, _ in record.feature.linear], term_of, "A sum's list of terms")
    with fitting_together("terms of a sum"):
        return Linear(dict(zip(terms, [x for _, x in record.feature.linear], strict=True)))
