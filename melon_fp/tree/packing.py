"""The two crossings between a tree's nodes and its arrays."""

import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, filterfalse, repeat
from numbers import Real
from typing import cast

import numpy as np

from melon_fp.arrays import Ints, bounds_of, gather
from melon_fp.collector import uncollected
from melon_fp.data.schema import Column, Kind, Schema, Y
from melon_fp.errors import TreeError, unknown_column
from melon_fp.frozen_map import ByClass, as_matrix, by_class, classes_in, from_matrix, positions_of
from melon_fp.tree.linear import Linear
from melon_fp.tree.nodes import (
    Flat,
    Leaf,
    Split,
    ThresholdSplit,
    Tree,
    checked,
    deferred,
    flatten,
    inflate,
)
from melon_fp.tree.packed import Packed, Statistics
from melon_fp.tree.purpose import check_classes
from melon_fp.tree.routing import NO_BRANCH, Tests

_Groups = tuple[tuple[Hashable, ...], ...]
_KINDS = np.array([Leaf, Split, ThresholdSplit], object)


def pack(tree: Tree[Y]) -> Packed[Y]:
    """Return the tree as arrays. They are made once, and the root remembers them."""
    if not hasattr(checked(tree), "_packed"):
        remember(tree, from_flat(flatten(tree)))
    return cast("Packed[Y]", tree._packed)  # type: ignore[union-attr]


def remember(tree: Tree[Y], packed: Packed[Y]) -> Tree[Y]:
    """Tell a root its packed form, and return it."""
    object.__setattr__(tree, "_packed", packed)
    return tree


def nodes_of(tree: Tree[Y]) -> list[Tree[Y]]:
    """Return the nodes as `pack` numbers them."""
    packed = pack(tree)
    nodes, splits = [tree] * len(packed.first), packed.tests.width.nonzero()[0]
    for split, first in zip(splits.tolist(), packed.first[splits].tolist(), strict=True):
        children = nodes[split].children
        nodes[first : first + len(children)] = children
    return nodes


def unpack(packed: Packed[Y]) -> Tree[Y]:
    """Return the root of a packed tree. Its nodes are made when one is first read."""
    if not packed.tests.width[0]:
        return remember(inflate(_flat_of(packed)), packed)
    kind = Split if math.isnan(packed.tests.threshold[0]) else ThresholdSplit
    root = deferred(kind, partial(_flat_of, packed), schema=packed.schema, purpose=packed.purpose)
    return remember(root, packed)


@uncollected()
def _flat_of(packed: Packed[Y]) -> Flat:
    tests, (_, weight, impurity, distribution, counts) = packed.tests, packed.statistics
    is_ordered, splits = tests.threshold == tests.threshold, tests.width.nonzero()[0]
    starts = packed.first[splits].tolist()
    stops = (packed.first + tests.width)[splits].tolist()
    positions, shares = positions_of(packed.schema.classes), tuple(packed.share.tolist())
    low, high = packed.between[is_ordered].T.tolist()
    fields = {
        "label": packed.node_labels.tolist(),
        "weight": weight.tolist(),
        "impurity": impurity.tolist(),
        "distribution": from_matrix(distribution, positions),
        "counts": from_matrix(counts, positions),
        "schema": repeat(packed.schema),
        "purpose": repeat(packed.purpose),
        "feature": map(packed.features.__getitem__, tests.column[splits].tolist()),
        "shares": [shares[start:stop] for start, stop in zip(starts, stops, strict=True)],
        "groups": groups_of(packed.schema, tests, packed.first, splits)
        if len(low) < len(splits)
        else (),
        "threshold": tests.threshold[is_ordered].tolist(),
        "between": [pair if pair[1] == pair[1] else None for pair in zip(low, high, strict=True)],
    }
    kinds = _KINDS.take((tests.width > 0) * (1 + is_ordered)).tolist()
    return Flat(kinds, starts, stops, fields)


def groups_of(
    schema: Schema[object], tests: Tests, firsts: Ints, splits: Ints
) -> Iterator[_Groups]:
    """Yield the groups of each split on categories. `otherwise` gets all others that can come."""
    codes, branches = tests.codes.tolist(), tests.branches.tolist()
    parts = firsts, tests.column, tests.width, tests.start, tests.stop, tests.otherwise
    # By node, the categories that can still reach it in each column that was tested above.
    reachable: dict[int, Mapping[int, tuple[Hashable, ...]]] = {}
    known: dict[object, _Groups] = {}
    for node, threshold, first, column, width, start, stop, otherwise in zip(
        splits.tolist(), *(part[splits].tolist() for part in (tests.threshold, *parts)), strict=True
    ):
        above = reachable.pop(node, None)
        if threshold == threshold:
            if above:
                reachable[first] = reachable[first + 1] = above
            continue
        categories, above = schema.columns[column].categories, above or {}
        here = above.get(column, categories)
        key = column, width, otherwise, id(here), *codes[start:stop], *branches[start:stop]
        if (groups := known.get(key)) is None:
            listed: list[list[Hashable]] = [[] for _ in range(width)]
            for at in range(start, stop):
                listed[branches[at]].append(categories[codes[at]])
            if otherwise >= 0:
                listed[otherwise] = [*filterfalse(set(listed[1 - otherwise]).__contains__, here)]
            groups = known[key] = tuple(map(tuple, listed))
        if otherwise >= 0:
            reachable[first] = {**above, column: groups[0]}
            reachable[first + 1] = {**above, column: groups[1]}
        elif above:
            reachable.update(dict.fromkeys(range(first, first + width), above))
        yield groups


@uncollected()
def from_flat(flat: Flat) -> Packed[Y]:
    """Return the arrays of any tree, also one that was written or edited by hand."""
    fields = flat.fields
    schema: Schema[Y] = merged_schema(flat, fields["schema"][0])
    check_classes(purpose := fields["purpose"][0], schema.classes)
    linears = tuple(each for each in dict.fromkeys(fields["feature"]) if isinstance(each, Linear))
    tests = _tests(flat, schema, linears)
    between, unknown = np.full((len(flat.kinds), 2), np.nan), (math.nan, math.nan)
    pairs = chain.from_iterable([pair or unknown for pair in fields["between"]])
    between[tests.threshold == tests.threshold] = np.fromiter(pairs, float).reshape(-1, 2)
    position = positions_of(schema.classes)
    targets = map(position.__getitem__, fields["label"]) if position else fields["label"]
    return Packed(
        schema=schema,
        purpose=purpose,
        tests=tests,
        first=1 + tests.width.cumsum() - tests.width,
        share=np.fromiter(chain([1.0], *fields["shares"]), float),
        between=between,
        statistics=Statistics(
            np.fromiter(targets, float),
            np.array(fields["weight"], float),
            np.array(fields["impurity"], float),
            as_matrix(_distributions(flat) if position else fields["distribution"], position),
            as_matrix(fields["counts"], position),
        ),
        combinations=linears,
        by_hand=tuple([node for node, each in enumerate(fields["schema"]) if each is None]),
    )


def merged_schema(flat: Flat, given: Schema[Y] | None) -> Schema[Y]:
    """Return the root's schema, with whatever else the nodes name."""
    fields = flat.fields
    schemas: list[Schema[Y]] = [*filter(None, {id(s): s for s in fields["schema"]}.values())]
    known = given or next(iter(schemas), None)
    columns = {column.name: column for column in known.columns} if known else {}
    categories = {name: dict.fromkeys(column.categories) for name, column in columns.items()}

    def tested(name: str, kinds: tuple[Kind, ...]) -> None:
        if given and name not in columns:
            raise unknown_column(name, given.names)
        if name not in columns or columns[name].kind == "empty":
            columns[name], categories[name] = Column(name, kinds[0]), {}
        if (kind := columns[name].kind) not in kinds:
            raise TreeError(
                f"Column {name!r} is {kind}, but a node tests it as {kinds[0]}. "
                "Use Split for categories, and ThresholdSplit for ordered values."
            )

    for schema in schemas:
        for column in schema.columns:
            if column.kind == "ordinal" and columns.setdefault(column.name, column) != column:
                raise TreeError(f"Parts of the tree give column {column.name!r} different levels.")
            categories.setdefault(column.name, dict.fromkeys(column.categories))
        if known and schema.task != known.task:
            raise TreeError("A tree cannot join parts for classification and for regression.")
    listed = iter(fields["groups"])
    groups = [next(listed) if kind is Split else None for kind in flat.kinds if kind is not Leaf]
    for feature, own in dict.fromkeys(zip(fields["feature"], groups, strict=True)):
        if own is not None:
            tested(feature, ("categorical", "ordinal"))
            categories[feature].update(dict.fromkeys(chain.from_iterable(own)))
        elif isinstance(feature, str):
            tested(feature, ("numeric", "ordinal", "date", "datetime"))
        for term in feature.coefficients if isinstance(feature, Linear) else ():
            if isinstance(term, str):
                tested(term, ("numeric",))
            else:
                tested(term[0], ("categorical",))
                categories[term[0]].setdefault(term[1])

    merged = tuple(Column(name, c.kind, tuple(categories[name])) for name, c in columns.items())
    if known.task == "regression" if known else not any(fields["distribution"]):
        if odd := [y for y in fields["label"] if type(y) is not float and not isinstance(y, Real)]:
            raise TreeError(f"The labels of a regression tree are numbers, but one is {odd[0]!r}.")
        whole: Schema[Y] = Schema(merged, (), "regression")
    else:
        named = chain(known.classes if known else (), classes_in(_distributions(flat)))
        whole = Schema(merged, tuple(dict.fromkeys(chain(named, fields["label"]))))
    return given if given and whole == given else whole


def _distributions(flat: Flat) -> list[ByClass[Y]]:
    """A leaf that was written with a float label has none of its own."""
    distributions: list[ByClass[Y]] = flat.fields["distribution"]
    if all(dict(zip(map(id, distributions), distributions, strict=True)).values()):
        return distributions
    pairs = zip(distributions, flat.fields["label"], strict=True)
    return [own or by_class({label: 1.0}) for own, label in pairs]


def _tests(flat: Flat, schema: Schema[Y], linears: Sequence[Linear]) -> Tests:
    kinds, fields = np.array(flat.kinds, object), flat.fields
    is_split, on_groups = kinds != _KINDS[:1], (kinds == _KINDS[1:2]).nonzero()[0]
    column, width = np.full(len(kinds), -1), np.zeros(len(kinds), np.int64)
    column[is_split] = [*map(positions_of([*schema.names, *linears]).get, fields["feature"])]
    width[is_split] = np.subtract(flat.stops, flat.starts)
    threshold = np.full(len(kinds), np.nan)
    threshold[kinds == _KINDS[2:]] = fields["threshold"]

    code_of = [positions_of(each.categories).__getitem__ for each in schema.columns]
    pairs = zip(column[on_groups].tolist(), fields["groups"], strict=True)
    codes = np.fromiter(chain.from_iterable(map(code_of[c], chain(*g)) for c, g in pairs), np.int64)
    lengths = np.fromiter(map(len, chain.from_iterable(fields["groups"])), np.int64)
    branches = gather(0 * on_groups, width[on_groups])[0].repeat(lengths)
    nodes = on_groups.repeat(width[on_groups]).repeat(lengths)
    order, bounds = np.lexsort((codes, nodes)), bounds_of(np.bincount(nodes, None, len(kinds)))
    is_coded = [each.kind in ("categorical", "ordinal") for each in schema.columns]
    return Tests(
        column=column,
        threshold=threshold,
        coded=np.array([*is_coded, *[False] * len(linears), False])[column],
        width=width,
        start=bounds[:-1],
        stop=bounds[1:],
        otherwise=np.full(len(kinds), NO_BRANCH),
        codes=codes[order],
        branches=branches[order],
    )
