"""An immutable sequence of row numbers, without a Python object for each."""

from collections.abc import Iterator, Sequence
from typing import overload

import numpy as np
from numpy.typing import DTypeLike

from melon_fp.arrays import Ints, read_only


class RowNumbers(Sequence[int]):
    """It equals and prints as the tuple of its numbers, and NumPy takes it as an array.

    >>> rows = RowNumbers(np.array([0, 2]))
    >>> rows, rows == (0, 2), np.array([7, 8, 9])[rows]
    ((0, 2), True, array([7, 9]))
    >>> 2 in rows, [0, 2] in rows
    (True, False)
    """

    __slots__ = ("_numbers",)

    def __init__(self, numbers: Ints) -> None:
        self._numbers = read_only(numbers)

    @overload
    def __getitem__(self, place: int) -> int: ...
    @overload
    def __getitem__(self, place: slice) -> Sequence[int]: ...
    def __getitem__(self, place: int | slice) -> int | Sequence[int]:
        if isinstance(place, slice):
            return RowNumbers(self._numbers[place])
        return self._numbers.item(place)

    def __len__(self) -> int:
        return len(self._numbers)

    def __iter__(self) -> Iterator[int]:
        numbers: list[int] = self._numbers.tolist()
        return iter(numbers)

    def __contains__(self, row: object) -> bool:
        return np.isscalar(row) and row in self._numbers

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Ints:
        return np.array(self._numbers, dtype)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, RowNumbers | tuple) and tuple(self) == tuple(other)

    def __hash__(self) -> int:
        return hash(tuple(self))

    def __repr__(self) -> str:
        return repr(tuple(self))
