"""A Parquet file, whose columns are read by their types as a frame's are."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet
from attrs import evolve

from melon_fp.data.sources import source_of
from melon_fp.data.table import Table, arrays, numbered
from melon_fp.errors import DataError
from melon_fp.readers.build import audit, build
from melon_fp.readers.file import File
from melon_fp.readers.options import Options


@contextmanager
def as_parquet() -> Iterator[None]:
    """Turn Arrow's errors into ours."""
    try:
        yield
    except (pa.ArrowException, OSError) as error:
        raise DataError(f"The file cannot be read as Parquet: {error}") from None


def without_index(names: Iterable[str]) -> tuple[str, ...]:
    """Return the names but those under which pandas and Dask save an index."""
    return tuple(n for n in names if not n.startswith(("__index_level_", "__null_dask_index__")))


class ParquetFile(File):
    def __init__(self, path: Path) -> None:
        with as_parquet():
            frame = pyarrow.parquet.read_table(path)
        self.names = without_index(frame.column_names)
        self._frame = frame.select(self.names)

    def table(self, target: str, options: Options) -> Table[object]:
        built = build(source := source_of(self._frame, same_keys=False), target, options)
        found = [] if options.schema else audit(built, source, options)
        ids = tuple(column.name for column in found if options.columns is None)
        kept = built.select(name for name in built.columns if name not in ids) if ids else built
        numeric = built.select(c.name for c in found if c.name in ids and c.kind == "numeric")
        return numbered(evolve(kept, set_aside=ids), arrays(numeric).cells)

    def texts(self) -> tuple[Sequence[str], Iterable[Sequence[str]]]:
        rows = zip(*(column.to_pylist() for column in self._frame.columns), strict=True)
        return self.names, (["" if cell is None else str(cell) for cell in row] for row in rows)

    def _unlabelled(self, options: Options) -> Table[object]:
        return build(source_of(self._frame, same_keys=False), np.zeros(len(self._frame)), options)
