"""The fold of a source's chunks into columns of cells."""

from collections.abc import Mapping, Sequence

import numpy as np

from melon_fp.arrays import Floats
from melon_fp.data.codebook import Codebook
from melon_fp.data.sources import Chunk, Source
from melon_fp.data.vectors import Numbers

UNREAD = -1

# A block is transposed a few rows at a time, so that they stay in the processor's cache.
_TILE_CELLS, _FEWEST_ROWS = 2**16, 256


def fold_cells(source: Source, places: Sequence[int], codebooks: Mapping[int, Codebook]) -> Floats:
    """Return a new array with one line for each of the source's `places`.

    `codebooks` go by line. A line without one is copied from the source's plain numbers, or holds
    anything if its place is `UNREAD`.
    """

    def fill(block: Floats, chunk: Chunk) -> Floats:
        for line, codebook in codebooks.items():
            block[line] = codebook.encode(chunk.vector(places[line]), chunk.start, source.locate)
        return block

    if source.length is None:
        blocks = [fill(np.zeros((len(places), chunk.size)), chunk) for chunk in source.chunks]
        return np.concatenate(blocks, axis=1)
    if source.numbers and len(codebooks) < len(places):
        cells = _copied(source.numbers, places)
        if not codebooks:
            return cells
    else:
        cells = np.zeros((len(places), source.length))
    for chunk in source.chunks:
        fill(cells[:, chunk.start : chunk.start + chunk.size], chunk)
    return cells


def _copied(numbers: Numbers, places: Sequence[int]) -> Floats:
    """Return a line for each place: its numbers, or any others if it has none."""
    in_block, block = numbers
    picks: slice | list[int] = slice(None)
    if places != in_block:
        picks = [in_block[place] if place in in_block else 0 for place in places]  # noqa: SIM401
    step = max(_TILE_CELLS // block.shape[1], _FEWEST_ROWS)
    if len(block) <= step or (block.flags.f_contiguous and isinstance(picks, slice)):
        return np.array(block.T[picks], np.float64, order="C")
    cells = np.empty((len(places), len(block)))
    for start in range(0, len(block), step):
        cells[:, start : start + step] = block[start : start + step].T[picks]
    return cells
