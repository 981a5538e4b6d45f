"""The fold of a source's chunks into columns of cells."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from melon_fp.arrays import Floats
from melon_fp.data.codebook import Codebook
from melon_fp.data.sources import Chunk, Source


class Reader(NamedTuple):
    """Where a column stands in the source, and the codebook that encodes it."""

    place: int
    codebook: Codebook


def fold_cells(source: Source, readers: Sequence[Reader | None]) -> Floats:
    """Return a new array with the cells of each reader in one line, and zeros for None."""

    def fill(block: Floats, chunk: Chunk) -> Floats:
        for line, reader in enumerate(readers):
            if reader is not None:
                vector = chunk.vector(reader.place)
                block[line] = reader.codebook.encode(vector, chunk.start, source.locate)
        return block

    if source.length is None:
        blocks = [fill(np.zeros((len(readers), chunk.size)), chunk) for chunk in source.chunks]
        return np.concatenate(blocks, axis=1)
    cells = np.zeros((len(readers), source.length))
    for chunk in source.chunks:
        fill(cells[:, chunk.start : chunk.start + chunk.size], chunk)
    return cells
