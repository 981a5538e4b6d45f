"""The array types used inside the library, and the lock that kernels expect on their inputs."""

from typing import TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Flags: TypeAlias = NDArray[np.bool_]
# Compiled code indexes faster with unsigned numbers, which cannot count from the end.
Indices: TypeAlias = NDArray[np.uint32]

S = TypeVar("S", bound=np.generic)


def read_only(array: NDArray[S]) -> NDArray[S]:
    """Return the array, locked. Kernels would be compiled again for a writable one."""
    array.flags.writeable = False
    return array
