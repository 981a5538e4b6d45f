"""The array types used inside the library."""

from collections.abc import Sequence
from operator import itemgetter
from typing import NamedTuple, Protocol, TypeAlias, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Flags: TypeAlias = NDArray[np.bool_]
# Compiled code indexes faster with unsigned numbers, which cannot count from the end.
Indices: TypeAlias = NDArray[np.uint32]

F = TypeVar("F", float, Floats)  # For arithmetic that kernels do on a number, and NumPy on many.
S = TypeVar("S", bound=np.generic)
T = TypeVar("T", bound=tuple[object, ...])


def read_only(array: NDArray[S]) -> NDArray[S]:
    """Return the array, locked. Kernels would be compiled again for a writable one."""
    array.flags.writeable = False
    return array


def filled(shape: int | tuple[int, ...], value: float, kind: type[S]) -> NDArray[S]:
    """Do as `numpy.full` does in a third of the time, which shows in a small tree."""
    array = np.empty(shape, kind)
    array.fill(value)
    return array


class _Bare(Protocol):
    def __call__(self, named: T, /) -> T: ...


# Takes the names off a named tuple, for a kernel that starts by putting them back. numba reads
# every name at every call, which takes longer than the work on a small tree.
bare = cast(_Bare, itemgetter(slice(None)))


def prefetch(cells: Floats, row: int, column: int) -> None:
    """In a compiled kernel, have the processor fetch a cell for later. It may be past the end."""


def bounds_of(sizes: Ints) -> Ints:
    """Return where runs of these sizes start when laid end to end, and where the last stops."""
    bounds = np.zeros(len(sizes) + 1, np.int64)
    np.add.accumulate(sizes, out=bounds[1:])
    return bounds


def gather(starts: Ints, stops: Ints) -> tuple[Ints, Ints]:
    """Return the positions in some ranges, end to end, and the bounds of each range among them."""
    bounds = bounds_of(sizes := stops - starts)
    return np.arange(bounds[-1]) + (starts - bounds[:-1]).repeat(sizes), bounds


class Sparse(NamedTuple):
    """A matrix in compressed rows. Of thousands of classes, most nodes hold only a few."""

    bounds: Ints  # row i has the items from bounds[i] up to bounds[i + 1]
    columns: Ints  # rising within a row
    values: Floats
    width: int

    @staticmethod
    def of(dense: Floats) -> "Sparse":
        """Return a matrix without its zeros."""
        (height, width), at = dense.shape, (dense != 0).ravel().nonzero()[0]
        bounds = at.searchsorted(np.arange(height + 1) * width)
        return Sparse(bounds, at % (width or 1), dense.take(at), width)

    @staticmethod
    def stack(parts: Sequence["Sparse"]) -> "Sparse":
        """Return the rows of some matrices, one below the other."""
        bounds, columns, values, widths = zip(*parts, strict=True)
        sizes = np.concatenate([each[1:] - each[:-1] for each in bounds])
        return Sparse(bounds_of(sizes), np.concatenate(columns), np.concatenate(values), widths[0])

    @property
    def rows(self) -> Ints:
        """The row of each item."""
        return np.arange(len(self.bounds) - 1).repeat(self.bounds[1:] - self.bounds[:-1])

    def take(self, rows: Ints) -> "Sparse":
        """Return some of the rows."""
        at, bounds = gather(self.bounds[rows], self.bounds[rows + 1])
        return Sparse(bounds, self.columns[at], self.values[at], self.width)

    def row(self, row: int) -> Floats:
        """Return one row with its zeros."""
        dense, items = np.zeros(self.width), slice(self.bounds[row], self.bounds[row + 1])
        dense[self.columns[items]] = self.values[items]
        return dense

    def dense(self, rows: Ints | None = None) -> Floats:
        """Return all the rows, or some, with their zeros."""
        if rows is not None:
            is_few = 4 * len(rows) < len(self.bounds)
            return self.take(rows).dense() if is_few else self.dense().take(rows, axis=0)
        dense = np.zeros((len(self.bounds) - 1, self.width))
        dense.ravel()[self.rows * self.width + self.columns] = self.values
        return dense

    def sums(self, columns: Floats | None = None) -> Floats:
        """Return the sum of each row, or just its value in its one of `columns`."""
        rows = self.rows
        values = self.values if columns is None else self.values * (self.columns == columns[rows])
        return np.bincount(rows, values, len(self.bounds) - 1).astype(np.float64)
