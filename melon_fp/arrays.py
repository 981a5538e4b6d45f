"""Names for the array types used inside the library."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Flags: TypeAlias = NDArray[np.bool_]
# Compiled code indexes faster with unsigned numbers, which cannot count from the end.
Indices: TypeAlias = NDArray[np.uint32]
