"""The nodes of a grown tree as JSON text, straight from its arrays.

The text is what `json_writing.py` makes of the same nodes. Objects for them, and the collector's
rounds over those objects, would cost more than growing the tree.
"""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from melon_fp.arrays import Floats
from melon_fp.export.json_document import Json, as_text, least_zeros
from melon_fp.tree.packed import Packed
from melon_fp.tree.unpacking import code_groups

_UNKNOWN = repr(float("nan"))


def is_in_range(packed: Packed[object]) -> bool:
    """Say whether the nodes' figures are ones that loading is sure to accept."""
    target, *amounts = packed.statistics
    in_range = (part.min(initial=0) >= 0 and part.max(initial=0) < np.inf for part in amounts)
    return all(in_range) and bool(np.isfinite(target).all())


def node_lines(packed: Packed[object], schema: Json, features: Sequence[Json]) -> Iterator[str]:
    """Yield the nodes breadth first, given the written schema and features."""
    tests, common, names = packed.tests, _common(packed, schema), list(map(as_text, features))
    columns, widths, firsts = tests.column.tolist(), tests.width.tolist(), packed.first.tolist()
    shares, thresholds, lows, highs = (
        _texts(part).tolist() for part in (packed.share, tests.threshold, *packed.between.T)
    )
    categories: dict[int, list[str]] = {}
    # Beside each node, the codes that can still reach it in each column.
    order: list[int] = [0]
    reach: list[Mapping[int, Sequence[int]]] = [{}]
    for index, reachable in zip(order, reach, strict=True):
        if not (width := widths[index]):
            yield f'{{"node":"leaf",{common[index]}}}'
            continue
        column, first, place = columns[index], firsts[index], len(order)
        order += range(first, first + width)
        if thresholds[index] != _UNKNOWN:
            between = "null" if highs[index] == _UNKNOWN else f"[{lows[index]},{highs[index]}]"
            kind, test = "threshold", f'"threshold":{thresholds[index]},"between":{between}'
            children = f"{place},{place + 1}"
            reach += reachable, reachable
        else:
            if column not in categories:
                categories[column] = list(map(as_text, schema["columns"][column]["categories"]))
            texts = categories[column]
            groups = code_groups(tests, index, reachable.get(column, range(len(texts))))
            listed = "],[".join(",".join(map(texts.__getitem__, group)) for group in groups)
            kind, test = "split", f'"groups":[[{listed}]]'
            children = ",".join(map(str, range(place, place + width)))
            narrows = tests.otherwise[index] >= 0
            reach += [{**reachable, column: group} if narrows else reachable for group in groups]
        yield (
            f'{{"node":"{kind}",{common[index]},"feature":{names[column]},"children":[{children}],'
            f'"shares":[{",".join(shares[first : first + width])}],{test}}}'
        )


def _common(packed: Packed[object], schema: Json) -> list[str]:
    """Return the keys and values that every node has."""
    target, weights, impurities, distributions, counts = packed.statistics
    classes = np.array(list(map(as_text, schema["classes"])), object)
    labels = classes[target.astype(np.int64)] if len(classes) else _texts(target)
    return [
        f'"schema":0,"label":{label},"weight":{weight},"impurity":{impurity},'
        f'"distribution":{distribution},"counts":{count}'
        for label, weight, impurity, distribution, count in zip(
            *(labels.tolist(), _texts(weights).tolist(), _texts(impurities).tolist()),
            *(_by_class(distributions), _by_class(counts)),
            strict=True,
        )
    ]


def _by_class(figures: Floats) -> list[str]:
    """Return each node's figures as a list, or by position if most of them are 0."""
    classes, held = figures.shape[1], figures != 0
    is_sparse = classes - held.sum(axis=1) >= least_zeros(classes)
    held[~is_sparse] = True
    nodes, positions = held.nonzero()
    texts, keyed = _texts(figures[nodes, positions]), is_sparse[nodes]
    keys = np.array([f'"{position}":' for position in range(classes)], object)
    texts[keyed] = keys[positions[keyed]] + texts[keyed]
    items, edges = texts.tolist(), nodes.searchsorted(np.arange(len(figures) + 1)).tolist()
    return [
        f"{{{','.join(items[start:stop])}}}" if sparse else f"[{','.join(items[start:stop])}]"
        for start, stop, sparse in zip(edges, edges[1:], is_sparse.tolist(), strict=False)
    ]


def _texts(figures: Floats) -> NDArray[np.object_]:
    """Return the text of each figure. That is the slow part, so each is written only once."""
    bits, places = np.unique(figures.view(np.int64), return_inverse=True)  # -0.0 is not 0.0.
    distinct = bits.view(np.float64)
    texts = np.array(list(map(repr, distinct.tolist())), object)
    texts[np.isinf(distinct)] = [f'"{text}"' for text in texts[np.isinf(distinct)]]
    return texts[places]
