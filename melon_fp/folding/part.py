"""A part, loaded, and which of its rows have reached the nodes that wait to be split."""

import zlib
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, Protocol, TypeAlias, TypeVar

import numpy as np
from attrs import define

from melon_fp.arrays import Floats, Indices, Ints
from melon_fp.data.examples import Example, TableRow, with_weight
from melon_fp.data.labels import look_like_codes
from melon_fp.data.rows import Row
from melon_fp.data.schema import Schema, Y
from melon_fp.data.table import Arrays, Table, arrays, reweighted
from melon_fp.data.values import show
from melon_fp.errors import DataError, KindError
from melon_fp.growth.job import with_class_weights
from melon_fp.readers import build
from melon_fp.tree.routing import Wiring, route, visits

A = TypeVar("A")

Part: TypeAlias = Table[Y] | Sequence[Example[Y]] | Callable[[], Table[Y] | Sequence[Example[Y]]]

_MARKED_ROWS = 256
CHANGED = (
    "A part gave other rows when it was loaded again. "
    "A function must return the same rows each time, and files must not change meanwhile."
)


class Crown(NamedTuple):
    """The top of a tree, as far as parts need it. Its last nodes are the frontier."""

    schema: Schema[object]
    class_weights: Floats
    wiring: Wiring
    waiting: int  # the number of nodes in the frontier


@define(eq=False)
class Shard:
    """A part in memory. It keeps what the next question would have to work out again."""

    table: Table[object]
    mark: int  # a checksum, which shows if a part is not the same each time that it is loaded
    _reach: "tuple[bytes, Reach] | None" = None

    def reach(self, crown: Crown) -> "Reach":
        """Return the entries at a crown's frontier."""
        if self.table.schema != crown.schema:
            self.table = _under(crown.schema, self.table)
        key = crown.wiring.share.tobytes()  # In one job, each crown has shares of its own.
        if self._reach is None or self._reach[0] != key:
            self._reach = key, _routed(self.table, crown)
        return self._reach[1]


class Reach(NamedTuple):
    """The entries of one part at the frontier, in the order of their nodes."""

    table: Table[object]
    rows: Indices
    fractions: Floats
    nodes: Ints
    bounds: Ints
    targets: Floats
    weights: Floats  # the row's weight times its fraction


class Ask(Protocol):
    """Puts a question to every part, and merges their answers."""

    def __call__(
        self, question: Callable[[Reach], A], merge: Callable[[A, A], A], doing: str
    ) -> A: ...


def loaded(part: Part[object]) -> Shard:
    """Return a part as a table."""
    table = table_of(part() if callable(part) else part)
    step = 1 + len(table) // _MARKED_ROWS
    marks = (zlib.crc32(array[..., ::step].tobytes()) for array in arrays(table))
    # A table of its own, so that what is kept with it goes when the job ends.
    return Shard(Table(table.schema, arrays(table)), sum(marks) + len(table))


def table_of(part: Table[object] | Sequence[Example[object]]) -> Table[object]:
    """Return the table of some examples. As in a `Tally`, float labels are amounts."""
    if isinstance(part, Table):
        return part
    if isinstance(part, str) or not isinstance(part, Sequence):
        raise KindError(
            "A part is a table, a sequence of examples, or a function that returns either; "
            f"got {show(part)}. Make parts of files with parts()."
        )
    if not part:
        return build.table([], [])
    rows, labels, weights = zip(*map(with_weight, part), strict=True)
    return reweighted(_unweighted(rows, labels), weights)  # A part's rows may all weigh nothing.


def _unweighted(rows: Sequence[Row], labels: Sequence[object]) -> Table[object]:
    if isinstance(rows[0], TableRow):
        return build.table(rows, labels, schema=rows[0].schema)
    if not any(isinstance(label, float | np.floating) for label in labels):
        return build.table(rows, labels)
    amounts = build.table(rows, labels, task="regression")
    if look_like_codes(seen := np.unique(arrays(amounts).targets).tolist(), len(labels)):
        raise DataError(
            f"The labels {show(seen)} may be amounts or classes. Make the parts tables, with task=."
        )
    return amounts


def checked_parts(parts: Iterable[Part[Y]]) -> tuple[Part[Y], ...]:
    """Return the parts, unless they are rather one part or a file."""
    if isinstance(parts, Table | str) or not isinstance(parts, Iterable):
        raise KindError(
            f"grow_parts takes a list of parts, not a {type(parts).__name__}. "
            "Put a single part in a list, or make parts of files with parts()."
        )
    return tuple(parts)


def marked(question: Callable[[Shard], A], shard: Shard) -> tuple[A, int]:
    """Return a part's answer with its checksum."""
    return question(shard), shard.mark


def both_marked(
    merge: Callable[[A, A], A], one: tuple[A, int], other: tuple[A, int]
) -> tuple[A, int]:
    """Merge two answers, and add their checksums."""
    return merge(one[0], other[0]), one[1] + other[1]


def _under(schema: Schema[object], table: Table[object]) -> Table[object]:
    """Return a part with the categories and classes of the whole."""
    none = Arrays(np.empty((len(schema.columns), 0)), np.empty(0), np.empty(0))
    recoded = Table(schema, none) + table
    if recoded.schema != schema:
        raise DataError(CHANGED)
    return recoded


def _routed(table: Table[object], crown: Crown) -> Reach:
    cells, targets, weights = arrays(table)
    start = with_class_weights(weights, targets, crown.class_weights).nonzero()[0]
    rows, nodes, fractions = visits(route(crown.wiring, cells.T, start))
    nodes -= len(crown.wiring.first) - crown.waiting
    if not (waits := nodes >= 0).all():
        rows, nodes, fractions = rows[waits], nodes[waits], fractions[waits]
    bounds = nodes.searchsorted(np.arange(crown.waiting + 1))
    return Reach(
        table, rows, fractions, nodes, bounds, targets.take(rows), weights.take(rows) * fractions
    )
