"""The packed form of any tree, also one that was written or edited by hand."""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence
from itertools import chain
from numbers import Real
from typing import TypeVar, cast

import numpy as np

from melon_fp.data.schema import Column, Kind, Schema
from melon_fp.errors import TreeError, unknown_column
from melon_fp.tree.linear import Linear
from melon_fp.tree.nodes import Leaf, Split, ThresholdSplit, Tree
from melon_fp.tree.packed import Packed, Statistics
from melon_fp.tree.routing import NO_BRANCH, Tests

Y = TypeVar("Y")


def pack(tree: Tree[Y]) -> Packed[Y]:
    """Return the tree as arrays. They are made once and kept with the tree."""
    packed = getattr(tree, "_packed", None)
    if packed is None:
        packed = _pack(checked(tree))
        object.__setattr__(tree, "_packed", packed)
    return packed


def checked(tree: Tree[Y]) -> Tree[Y]:
    """Return the argument if it is a tree."""
    if not isinstance(tree, Leaf | Split | ThresholdSplit):
        advice = (
            "An ensemble has many: pass one of model.trees."
            if hasattr(tree, "trees")
            else "Pass the tree first."
        )
        raise TreeError(
            f"Expected a tree, such as grow returns, but got {type(tree).__name__}. {advice}"
        )
    return tree


def _pack(tree: Tree[Y]) -> Packed[Y]:
    nodes = [tree]
    for node in nodes:  # Breadth first, which puts each node's children in a row.
        nodes += node.children
    schema = merged_schema(nodes, tree.schema)
    splits = [node for node in nodes if not isinstance(node, Leaf)]
    linears = tuple(dict.fromkeys(s.feature for s in splits if isinstance(s.feature, Linear)))
    tests = _tests(nodes, schema, linears)
    unknown = (math.nan, math.nan)
    return Packed(
        schema=schema,
        tests=tests,
        first=1 + np.cumsum(tests.width) - tests.width,
        share=np.array([1.0, *chain.from_iterable(split.shares for split in splits)]),
        between=np.array([(isinstance(n, ThresholdSplit) and n.between) or unknown for n in nodes]),
        statistics=_statistics(nodes, schema),
        combinations=linears,
        by_position=tree.schema is not None,
    )


def merged_schema(nodes: Sequence[Tree[Y]], given: Schema[Y] | None) -> Schema[Y]:
    """Return the root's schema, with whatever else the nodes name."""
    known = given or next((node.schema for node in nodes if node.schema), None)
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

    for schema in {id(node.schema): node.schema for node in nodes if node.schema}.values():
        for column in schema.columns:
            if column.kind == "ordinal" and columns.setdefault(column.name, column) != column:
                raise TreeError(f"Parts of the tree give column {column.name!r} different levels.")
            categories.setdefault(column.name, dict.fromkeys(column.categories))
        if known and schema.task != known.task:
            raise TreeError("A tree cannot join parts for classification and for regression.")
    for node in nodes:
        match node:
            case Split(feature, groups):
                tested(feature, ("categorical", "ordinal"))
                categories[feature].update(dict.fromkeys(chain.from_iterable(groups)))
            case ThresholdSplit(Linear(coefficients)):
                for term in coefficients:
                    if isinstance(term, str):
                        tested(term, ("numeric",))
                    else:
                        tested(term[0], ("categorical",))
                        categories[term[0]].setdefault(term[1])
            case ThresholdSplit(str(feature)):
                tested(feature, ("numeric", "ordinal", "date", "datetime"))

    merged = tuple(Column(name, c.kind, tuple(categories[name])) for name, c in columns.items())
    if known.task == "regression" if known else not any(node.distribution for node in nodes):
        if odd := [node.label for node in nodes if not isinstance(node.label, Real)]:
            raise TreeError(f"The labels of a regression tree are numbers, but one is {odd[0]!r}.")
        return Schema(merged, (), "regression")
    # A grown node has the classes of its schema, and reading its distribution would be slow.
    named = chain.from_iterable(
        () if node._origin and node.schema is known else (*node.distribution, node.label)
        for node in nodes
    )
    return Schema(merged, tuple(dict.fromkeys(chain(known.classes if known else (), named))))


def _tests(nodes: Sequence[Tree[Y]], schema: Schema[Y], linears: Sequence[Linear]) -> Tests:
    features: list[str | Linear] = [*schema.names, *linears]
    position = {feature: i for i, feature in enumerate(features)}
    code_of: dict[str, dict[Hashable, int]] = {
        column.name: {category: code for code, category in enumerate(column.categories)}
        for column in schema.columns
        if column.kind in ("categorical", "ordinal")
    }
    listed = [
        sorted((code_of[n.feature][c], i) for i, group in enumerate(n.groups) for c in group)
        if isinstance(n, Split)
        else []
        for n in nodes
    ]
    codes, branches = np.array(list(chain.from_iterable(listed)), np.int64).reshape(-1, 2).T.copy()
    edges = np.cumsum([0, *map(len, listed)])
    return Tests(
        column=np.array([-1 if isinstance(n, Leaf) else position[n.feature] for n in nodes]),
        threshold=np.array(
            [n.threshold if isinstance(n, ThresholdSplit) else np.nan for n in nodes]
        ),
        coded=np.array([not isinstance(n, Leaf) and n.feature in code_of for n in nodes]),
        width=np.array([len(node.children) for node in nodes]),
        start=edges[:-1],
        stop=edges[1:],
        otherwise=np.full(len(nodes), NO_BRANCH),
        codes=codes,
        branches=branches,
    )


def _statistics(nodes: Sequence[Tree[Y]], schema: Schema[Y]) -> Statistics:
    position = {label: i for i, label in enumerate(schema.classes)}
    distribution, counts = np.zeros((2, len(nodes), len(position)))
    grown: dict[Packed[object], list[int]] = defaultdict(list)
    for i, node in enumerate(nodes if position else ()):
        if node._origin:
            grown[node._origin.packed].append(i)
            continue
        # A leaf written with a float label has no distribution of its own.
        for label, share in (node.distribution or {node.label: 1.0}).items():
            distribution[i, position[label]] = share
            counts[i, position[label]] = node.counts.get(label, 0.0)
    for packed, places in grown.items():
        cells = np.ix_(places, [position[cast(Y, label)] for label in packed.schema.classes])
        rows = [nodes[i]._index for i in places]
        distribution[cells] = packed.statistics.distribution[rows]
        counts[cells] = packed.statistics.counts[rows]
    targets = [position[node.label] if position else cast(float, node.label) for node in nodes]
    return Statistics(
        target=np.array(targets, np.float64),
        weight=np.array([node.weight for node in nodes], np.float64),
        impurity=np.array([node.impurity for node in nodes], np.float64),
        distribution=distribution,
        counts=counts,
    )
