"""The immutable table, and the library's own access to its arrays."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import repeat
from typing import Generic, NamedTuple, SupportsIndex, cast, overload

import numpy as np
from attrs import evolve, field, frozen
from numpy.typing import NDArray

from melon_fp.arrays import Floats, Ints
from melon_fp.data.codebook import Codebook
from melon_fp.data.examples import TableRow
from melon_fp.data.schema import Column, Schema, Y, Y_co
from melon_fp.data.values import decode, show
from melon_fp.data.vectors import EXACT_UP_TO, Coded, Vector
from melon_fp.display import shown_by
from melon_fp.errors import DataError, KindError, OptionError, unknown_column

_DECODED_ROWS = 4096
_HASHED_ROWS = 64
_SHOWN_NAMES = 8


class Arrays(NamedTuple):
    """A table's content, as read-only C-contiguous floats.

    `cells` is columns × rows. NaN is missing, a category or level is its position in the column's
    categories, and a date is POSIX seconds. A target is a position in the classes, or the value
    to regress on.
    """

    cells: Floats
    targets: Floats
    weights: Floats


@frozen(eq=False, repr=False)
class Table(Generic[Y_co]):
    """Labelled, weighted rows: an immutable value, made by `table` or `read_csv`.

    It iterates as `(row, label)` tuples.

    >>> from melon_fp import table
    >>> both = table([("green", 0.7)], ["good"]) + table([("dark", None)], ["bad"])
    >>> both.rows, both.labels
    ((('green', 0.7), ('dark', None)), ('good', 'bad'))
    """

    schema: Schema[Y_co]
    _arrays: Arrays
    _memo: dict[str, NDArray[np.generic]] = field(factory=dict)
    # The row ids that a reader of files left out. They are no part of the value.
    set_aside: tuple[str, ...] = ()
    # Nor are the numbers that the rows go by in their source, such as the book's 编号.
    _numbers: Ints | None = None

    def __attrs_post_init__(self) -> None:
        for array in self._arrays:
            array.setflags(write=False)

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the features."""
        return self.schema.names

    @property
    def rows(self) -> tuple[tuple[Hashable, ...], ...]:
        """The rows, decoded on each use. Numbers are floats, and a missing value is None."""
        values = list(map(_decoded, self.schema.columns, self._arrays.cells))
        return tuple(zip(*values, strict=True)) if values else ((),) * len(self)

    @property
    def labels(self) -> tuple[Y_co, ...]:
        """The label of each row."""
        targets = self._arrays.targets
        if self.schema.task == "regression":
            return tuple(targets.tolist())
        return tuple(map(self.schema.classes.__getitem__, targets.astype(np.int64).tolist()))

    @property
    def weights(self) -> tuple[float, ...]:
        """The weight of each row: 1 unless given."""
        return tuple(self._arrays.weights.tolist())

    def take(self, indices: Iterable[SupportsIndex]) -> "Table[Y_co]":
        """Return the rows at `indices`, which may repeat, under the same schema.

        >>> from melon_fp import table
        >>> last = table([(1,), (2,)], ["a", "b"]).take([-1])
        >>> last.labels, last.schema.classes
        (('b',), ('a', 'b'))
        """
        rows = row_indices(indices, len(self))
        return Table(
            self.schema,
            Arrays(*(array.take(rows, axis=-1) for array in self._arrays)),
            {key: array.take(rows, axis=1) for key, array in self._memo.copy().items()},
            self.set_aside,
            None if self._numbers is None else self._numbers.take(rows),
        )

    def select(self, names: Iterable[str]) -> "Table[Y_co]":
        """Return the named columns, in that order, with the same labels and weights.

        >>> from melon_fp import table
        >>> table([(1, "a")], [True]).select(["x1", "x0"]).rows
        (('a', 1.0),)
        """
        places = places_of(distinct_names(names, "select"), self.columns)
        return Table(
            evolve(self.schema, columns=tuple(self.schema.columns[place] for place in places)),
            self._arrays._replace(cells=self._arrays.cells[places]),
            {key: array[places] for key, array in self._memo.copy().items()},
            self.set_aside,
            self._numbers,
        )

    @overload
    def __getitem__(self, key: str) -> tuple[Hashable, ...]: ...
    @overload
    def __getitem__(self, key: slice) -> "Table[Y_co]": ...
    def __getitem__(self, key: str | slice) -> "tuple[Hashable, ...] | Table[Y_co]":
        if isinstance(key, slice):
            return self.take(np.arange(len(self))[key])
        if not isinstance(key, str):
            raise KindError(
                f"A table takes a column's name or a slice of rows, not {show(key)}. "
                "Use take for a list of rows, select for a list of columns, or rows[i] for one row."
            )
        [place] = places_of([key], self.columns)
        return tuple(_decoded(self.schema.columns[place], self._arrays.cells[place]))

    def __iter__(self) -> Iterator[tuple[tuple[Hashable, ...], Y_co]]:
        for start in range(0, len(self), _DECODED_ROWS):
            span = slice(start, start + _DECODED_ROWS)
            part = Table(self.schema, Arrays(*(array[..., span] for array in self._arrays)))
            rows = map(TableRow, part.rows, repeat(self.schema), part.weights)
            yield from zip(rows, part.labels, strict=True)

    def __len__(self) -> int:
        return len(self._arrays.targets)

    def __add__(self, other: "Table[Y]") -> "Table[Y_co | Y]":
        if not isinstance(other, Table):
            return NotImplemented
        if not (len(other) or other.columns):
            return self
        if not (len(self) or self.columns):
            return other
        return _concatenate(self, other)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Table):
            return NotImplemented
        return self is other or (
            self.schema == other.schema and all(map(_are_equal, self._arrays, other._arrays))
        )

    def __hash__(self) -> int:
        # A sample of the rows is enough. Equal tables may differ in the bits of NaN and of zero.
        step = len(self) // _HASHED_ROWS + 1
        samples = (np.nan_to_num(array[..., ::step]) + 0.0 for array in self._arrays)
        return hash((self.schema, len(self), *(sample.tobytes() for sample in samples)))

    def __reduce__(self) -> tuple[object, ...]:
        return Table, (self.schema, self._arrays, {}, self.set_aside, self._numbers)

    _repr_html_ = shown_by("table_html")

    def __repr__(self) -> str:
        names, classes = self.columns, self.schema.classes
        listed = ", ".join(names[:_SHOWN_NAMES]) + (", …" if len(names) > _SHOWN_NAMES else "")
        labels = "regression" if self.schema.task == "regression" else f"classes {show([*classes])}"
        ids = f", row ids set aside: {', '.join(self.set_aside)}" if self.set_aside else ""
        return f"<Table: {len(self)} × {len(names)} ({listed}), {labels}{ids}>"


def checked_table(table: Table[Y]) -> Table[Y]:
    """Return the argument if it is a table."""
    if not isinstance(table, Table):
        raise DataError(
            f"Expected a Table, got {type(table).__name__}. "
            "Make one with table(), and check the order of the arguments."
        )
    return table


def arrays(table: Table[object]) -> Arrays:
    """Return the table's own read-only arrays."""
    return table._arrays


def memo(table: Table[object]) -> dict[str, NDArray[np.generic]]:
    """Return the table's private cache of arrays shaped like its cells.

    It is no part of the value. `take`, `select` and `reweighted` slice and keep its entries.
    """
    return table._memo


def row_numbers(table: Table[object]) -> Ints | None:
    """Return the numbers that the rows go by, if their source gave them any."""
    return table._numbers


def numbered(table: Table[Y], ids: Iterable[Floats | None]) -> Table[Y]:
    """Return the table with its rows numbered by the first of `ids` that has only whole numbers."""
    for cells in ids:
        if cells is not None and ((np.abs(cells) < EXACT_UP_TO) & (cells == cells.round())).all():
            return evolve(table, numbers=cells.astype(np.int64))
    return table


def reweighted(table: Table[Y], weights: Floats | Sequence[float]) -> Table[Y]:
    """Return the same rows with a copy of `weights`, whose values the caller vouches for."""
    copied = np.array(weights, np.float64)
    if copied.shape != (len(table),):
        raise DataError(f"There are {len(table)} rows but {copied.size} weights. Give one per row.")
    return evolve(table, arrays=table._arrays._replace(weights=copied), memo=table._memo.copy())


def label_column(schema: Schema[object]) -> Column:
    """Return the labels' description as a column, so that they are encoded like one."""
    if schema.task == "regression":
        return Column("label", "numeric")
    return Column("label", "categorical", schema.classes)


def as_vector(column: Column, cells: Floats) -> Vector:
    """Return encoded cells in a form that another codebook can read, without a loop."""
    if column.kind in ("categorical", "ordinal"):
        return Coded(column.categories, np.nan_to_num(cells, nan=-1).astype(np.int64))
    if column.kind in ("date", "datetime"):
        times = np.rint(cells * 1e6).astype("datetime64[us]")
        return times.astype("datetime64[D]") if column.kind == "date" else times
    return cells


def distinct_names(names: Iterable[object], option: str) -> tuple[str, ...]:
    """Return column names as a tuple, refusing repeats. A lone string is one name."""
    if isinstance(names, Table) or not isinstance(names, Iterable):
        raise OptionError(f"{option} takes column names, not {show(names)}. Pass a list of them.")
    listed = (names,) if isinstance(names, str) else tuple(map(str, names))
    if len(set(listed)) < len(listed):
        [(name, _)] = Counter(listed).most_common(1)
        raise DataError(f"The column name {name!r} is repeated in {option}. Use each name once.")
    return listed


def places_of(wanted: Iterable[str], names: Sequence[str]) -> list[int]:
    """Return where each wanted column stands among `names`."""
    places: Mapping[str, int] = {name: place for place, name in enumerate(names)}
    try:
        return [places[name] for name in wanted]
    except KeyError as error:
        raise unknown_column(error.args[0], names) from None


def row_indices(indices: Iterable[SupportsIndex], length: int) -> NDArray[np.int64]:
    if isinstance(indices, Table):
        raise KindError(f"take needs a sequence of row numbers, not {show(indices)}.")
    lazy = isinstance(indices, Iterable) and not isinstance(indices, np.ndarray)
    rows = np.asarray(list(indices) if lazy else indices)
    if rows.ndim != 1 or (rows.size and rows.dtype.kind not in "iu"):
        raise KindError(
            f"take needs a sequence of row numbers, not {show(rows.tolist())}. "
            "For a mask of bools, pass numpy.flatnonzero(mask)."
        )
    for row in (int(rows.min()), int(rows.max())) if rows.size else ():
        if not -length <= row < length:
            raise DataError(f"There is no row {row} among {length} rows. Count from 0.")
    return rows.astype(np.int64, copy=False)


def _are_equal(one: Floats, other: Floats) -> bool:
    if one.shape != other.shape:
        return False
    differ = one != other
    return not differ.any() or bool((np.isnan(one) & np.isnan(other))[differ].all())


def _decoded(column: Column, cells: Floats) -> list[Hashable]:
    """Do as `decode` does for a whole column."""
    gaps = np.isnan(cells)
    values: list[Hashable]
    if column.kind in ("categorical", "ordinal"):
        codes = np.where(gaps, -1, cells).astype(np.int64)
        values = np.fromiter((*column.categories, None), object).take(codes).tolist()
    elif column.kind == "numeric":
        values = (np.where(gaps, np.array(None), cells) if gaps.any() else cells).tolist()
    else:
        values = list(map(partial(decode, column), cells.tolist()))
    return values


def _concatenate(upper: Table[Y], lower: Table[Y]) -> Table[Y]:
    if upper.schema.task != lower.schema.task:
        raise DataError(
            f"A {upper.schema.task} table and a {lower.schema.task} table cannot be added. "
            "Build both with the same task=."
        )
    if odd := sorted(set(upper.columns) ^ set(lower.columns)):
        raise DataError(f"Only one of the tables has column {odd[0]!r}. Select the same from both.")
    if upper.columns != lower.columns:
        lower = lower.select(upper.columns)
    top, bottom = upper._arrays, lower._arrays
    cells, targets, weights = (np.hstack(pair) for pair in zip(top, bottom, strict=True))
    *columns, labels = map(
        _join,
        (*upper.schema.columns, label_column(upper.schema)),
        (*lower.schema.columns, label_column(lower.schema)),
        (*cells[:, len(upper) :], targets[len(upper) :]),
    )
    classes = cast("tuple[Y, ...]", labels.categories)
    name = upper.schema.label_name or lower.schema.label_name
    schema = Schema(tuple(columns), classes, upper.schema.task, name)
    first, last = upper._numbers, lower._numbers
    numbers = None if first is None or last is None else np.hstack([first, last])
    return Table(schema, Arrays(cells, targets, weights), numbers=numbers)


def _join(upper: Column, lower: Column, lower_cells: Floats) -> Column:
    """Return the column that describes both parts, and recode the lower part in place."""
    kinds = {upper.kind, lower.kind}
    if upper.writing and lower.writing and upper.writing.unit != lower.writing.unit:
        raise DataError(
            f"Column {upper.name!r} is in {upper.writing.unit!r} in one table and in "
            f"{lower.writing.unit!r} in the other. Write both in one unit."
        )
    if upper is lower or upper == lower or lower.kind == "empty":
        return upper
    if upper.kind == "empty":
        return lower
    if kinds == {"date", "datetime"}:
        return Column(upper.name, "datetime")
    if kinds != {"categorical"}:
        other = "has other levels" if len(kinds) == 1 else lower.kind
        raise KindError(
            f"Column {upper.name!r} is {upper.kind} in one table and {other} in the other. "
            "Build the second with schema= set to the first."
        )
    codebook = Codebook(upper, "add", mixed=True)
    lower_cells[:] = codebook.encode(as_vector(lower, lower_cells))
    return codebook.column()
