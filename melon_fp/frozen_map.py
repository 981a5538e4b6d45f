"""Read-only mappings for places where order shows, which rules out `pmap`."""

from array import array
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import pairwise
from struct import iter_unpack
from typing import TypeVar

import numpy as np

from melon_fp.arrays import Sparse, bounds_of

K = TypeVar("K")
V_co = TypeVar("V_co", covariant=True)

_PAIR_BYTES = 16


class FrozenMap(Mapping[K, V_co]):
    """A hashable mapping that keeps its order, and equals any mapping with the same items.

    >>> FrozenMap({"是": 0.25, "否": 0.75})
    {'是': 0.25, '否': 0.75}
    """

    __slots__ = ("_items",)

    def __init__(self, items: Mapping[K, V_co] | Iterable[tuple[K, V_co]] = ()) -> None:
        self._items: dict[K, V_co] = dict(items)

    def __getitem__(self, key: K) -> V_co:
        return self._items[key]

    def __iter__(self) -> Iterator[K]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, FrozenMap):
            return self._items == other._items
        return super().__eq__(other)

    def __hash__(self) -> int:
        return hash(frozenset(self._items.items()))

    def __repr__(self) -> str:
        return repr(self._items)


class ByClass(Mapping[K, float]):
    """A frozen mapping with a number for each class, in which only those that are not 0 take room.

    >>> by_class({"是": 0, "否": 3})
    {'是': 0.0, '否': 3.0}
    """

    __slots__ = ("_pairs", "_positions")

    def __init__(self, positions: Mapping[K, int], pairs: bytes) -> None:
        self._positions = positions  # One for all the nodes of a tree.
        self._pairs = pairs  # Rising positions, each followed by its number, all as doubles.

    def __getitem__(self, key: K) -> float:
        position, pairs = self._positions[key], memoryview(self._pairs).cast("d")
        at = 2 * bisect_left(pairs[::2], position)
        return pairs[at + 1] if at < len(pairs) and pairs[at] == position else 0.0

    def __iter__(self) -> Iterator[K]:
        return iter(self._positions)

    def __len__(self) -> int:
        return len(self._positions)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, ByClass) and self._positions == other._positions:
            return self._pairs == other._pairs
        return super().__eq__(other)

    def __hash__(self) -> int:
        return hash(frozenset(self.items()))

    def __reduce__(self) -> tuple[object, ...]:
        return ByClass, (self._positions, self._pairs)

    def __repr__(self) -> str:
        return repr(dict(self))


def positions_of(values: Iterable[K]) -> dict[K, int]:
    """Return where each value stands."""
    return {value: position for position, value in enumerate(values)}


def by_class(numbers: Mapping[K, float]) -> ByClass[K]:
    """Return a frozen copy of a mapping."""
    if isinstance(numbers, ByClass):
        return numbers
    return from_held(positions_of(numbers), enumerate(numbers.values()))


def from_held(positions: Mapping[K, int], pairs: Iterable[tuple[int, float]]) -> ByClass[K]:
    """Return the mapping that has these numbers at these rising positions, and 0 elsewhere."""
    return ByClass(positions, array("d", [x for pair in pairs if pair[1] for x in pair]).tobytes())


def held(numbers: ByClass[K]) -> tuple[Mapping[K, int], dict[int, float]]:
    """Return the position of each class, and by position the numbers that are not 0."""
    return numbers._positions, {int(at): number for at, number in iter_unpack("dd", numbers._pairs)}


def from_matrix(matrix: Sparse, positions: Mapping[K, int]) -> list[ByClass[K]]:
    """Return a mapping for each row. Equal rows, of which a large tree has many, share one."""
    make = cache(partial(ByClass, positions))
    if not len(matrix.values):
        return [make(b"")] * (len(matrix.bounds) - 1)
    pairs = np.empty((len(matrix.values), 2))
    pairs[:, 0], pairs[:, 1] = matrix.columns, matrix.values
    data, edges = pairs.tobytes(), (matrix.bounds * _PAIR_BYTES).tolist()
    return [make(data[start:stop]) for start, stop in pairwise(edges)]


def classes_in(mappings: Iterable[ByClass[K]]) -> list[K]:
    """Return the keys of some nodes' mappings, by first appearance."""
    distinct = {id(each): each for each in [one._positions for one in mappings]}
    return list({key: None for each in distinct.values() for key in each})


def as_matrix(mappings: Sequence[ByClass[K]], positions: Mapping[K, int]) -> Sparse:
    """Return a row for each mapping, with a column for each class that has a position."""
    own, data = [each._positions for each in mappings], [each._pairs for each in mappings]
    starts: dict[int, int] = {}
    moves: list[int] = []
    for key, classes in dict(zip(map(id, own), own, strict=True)).items():
        starts[key] = len(moves)
        moves += [positions.get(label, -1) for label in classes]
    places, values = np.frombuffer(b"".join(data)).reshape(-1, 2).T
    rows = np.arange(len(data)).repeat(np.fromiter(map(len, data), np.int64) // _PAIR_BYTES)
    start = np.fromiter(map(starts.__getitem__, map(id, own)), np.int64)[rows]
    columns = np.array(moves, np.int64)[start + places.astype(np.int64)]
    order = (rows * len(positions) + columns).argsort(kind="stable")
    order = order[columns[order] >= 0]
    bounds = bounds_of(np.bincount(rows[order], minlength=len(data)))
    return Sparse(bounds, columns[order], values[order], len(positions))
