"""`parts`: files or a Dask DataFrame as parts under one schema. Arrow is imported on first use."""

import re
import sys
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from glob import glob
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Protocol, TypeAlias, Unpack, overload

from melon_fp.checks import NONE, whole
from melon_fp.data.labels import TypeForm
from melon_fp.data.schema import Task, Y
from melon_fp.data.table import Table
from melon_fp.data.values import show
from melon_fp.errors import DataError, OptionError
from melon_fp.evaluation.cluster import Workers
from melon_fp.folding.workers import FromDask, held, same
from melon_fp.readers.files import CsvOptions, Format, format_of, reader_options
from melon_fp.readers.options import SchemaLike

# In a folder, other files are notes, checksums and backups, such as 1.csv.bak.
_DATA_NAME = re.compile(r"(?i).*\.(parquet|pq|csv|tsv)(\.(gz|gzip|bz2|zst|xz|zip|lz4|snappy))?")


class DaskFrame(Protocol):
    """A Dask DataFrame."""

    def to_delayed(self) -> Sequence[object]: ...


Files: TypeAlias = str | PathLike[str] | Iterable[str | PathLike[str]]
Parts: TypeAlias = tuple[Callable[[], Table[Y]], ...]


class PartOptions(CsvOptions, total=False):
    """The options of `parts` that have no bearing on the type of the labels."""

    part_rows: int | None
    executor: Workers | None


@overload
def parts(
    source: Files | DaskFrame,
    target: str,
    *,
    task: Literal["regression"],
    schema: SchemaLike[object] | None = None,
    **options: Unpack[PartOptions],
) -> Parts[float]: ...
@overload
def parts(
    source: Files | DaskFrame,
    target: str,
    *,
    label_type: TypeForm[Y],
    classes: Iterable[Y] | None = None,
    **options: Unpack[PartOptions],
) -> Parts[Y]: ...
@overload
def parts(
    source: Files | DaskFrame, target: str, *, classes: Iterable[Y], **options: Unpack[PartOptions]
) -> Parts[Y]: ...
@overload
def parts(
    source: Files | DaskFrame, target: str, *, schema: SchemaLike[Y], **options: Unpack[PartOptions]
) -> Parts[Y]: ...
@overload
def parts(
    source: Files | DaskFrame,
    target: str,
    *,
    classes: Iterable[Hashable] | None = None,
    task: Task = "classification",
    schema: SchemaLike[object] | None = None,
    label_type: object = None,
    **options: Unpack[PartOptions],
) -> Parts[Hashable]: ...
def parts(
    source: Files | DaskFrame,
    target: str,
    *,
    classes: Iterable[object] | None = None,
    task: Task = "classification",
    schema: SchemaLike[object] | None = None,
    label_type: object = None,
    **options: Unpack[PartOptions],
) -> Parts[object]:
    """Cut Parquet or CSV files, or a Dask DataFrame, into functions that each return a table.

    `source` is a path, a folder, a pattern such as "2024/*.csv", or a list of those. It is surveyed
    once, on the `executor` if there is one, so that each column is read in every part as it would
    be in the whole. A part has about `part_rows` rows. The other options are `read_csv`'s.

    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = pathlib.Path(folder, "1.csv").write_text("code,good\\n7,yes\\n")
    ...     _ = pathlib.Path(folder, "2.csv").write_text("code,good\\n007,no\\n")
    ...     [part().rows for part in parts(folder, "good", categorical=["code"])]
    [(('7',),), (('007',),)]
    """
    from melon_fp.readers.pieces import cut_csv, cut_parquet, naming
    from melon_fp.readers.text_parts import plan_text
    from melon_fp.readers.typed_parts import plan_typed

    rows, executor = options.pop("part_rows", None), options.pop("executor", None)
    (whole(1) | NONE).check(part_rows=rows)
    frame: Any = source if hasattr(type(source), "to_delayed") else None
    files = _files(source) if frame is None else []
    form = _format([path for path, _ in files])
    of_labels = {"classes": classes, "task": task, "schema": schema, "label_type": label_type}
    checked, written = reader_options(form, target, {**of_labels, **options})
    if not isinstance(checked.weights, str | None):
        raise OptionError("For parts, weights= must be the name of a column.")
    if frame is not None:
        if rows is not None:
            raise OptionError("A Dask frame's parts are its partitions. Leave out part_rows=.")
        values = frame.to_delayed()
        with held([FromDask(same, each) for each in values], same, executor or _client()) as kept:
            read = partial(_from_frame, plan_typed(kept.fold, target, checked))
        return tuple(FromDask(read, each) for each in values)
    pieces: list[Any] = []
    for path, keys in files:
        with naming(path):
            if form == "csv":
                pieces += cut_csv(path, checked.expected(target), written, rows)
            else:
                pieces += cut_parquet(path, keys, rows)
    with held(pieces, same, executor) as kept:
        plan: Callable[[Any], Table[object]] = (
            plan_text(pieces, kept.fold, target, checked, written)
            if form == "csv"
            else plan_typed(kept.fold, target, checked)
        )
    return tuple(partial(plan, piece) for piece in pieces)


def _from_frame(plan: Callable[[Callable[[], object]], Table[Y]], frame: object) -> Table[Y]:
    return plan(lambda: frame)


def _client() -> Any:
    """Return the client on which Dask itself would compute a frame, if there is one."""
    with suppress(KeyError, ValueError):
        return sys.modules["distributed"].default_client()
    return None


def _files(source: object) -> list[tuple[Path, Mapping[str, object]]]:
    """Return the files in order, each with the columns that its folders stand for."""
    from melon_fp.readers.pieces import folder_keys

    listed = source if isinstance(source, Iterable) and not isinstance(source, str) else [source]
    files: list[tuple[Path, Mapping[str, object]]] = []
    for given in [source] if hasattr(type(source), "columns") else listed:
        if not isinstance(given, str | PathLike):
            raise OptionError(
                f"source has a {type(given).__name__}. Pass paths of files, or a Dask DataFrame."
            )
        names = [given] if Path(given).exists() else sorted(glob(str(given), recursive=True))
        found: dict[Path, Mapping[str, object]] = {}  # ** matches a folder, and its files again.
        for path in (Path(name).absolute() for name in names):
            if not path.is_dir():
                found.setdefault(path, {})
                continue
            inside = sorted(filter(partial(_is_data, path), path.rglob("*")), key=str)
            for file, keys in zip(inside, folder_keys(path, inside), strict=True):
                found.setdefault(file, keys)
        files += found.items()
        if not found:
            raise DataError(f"There is no Parquet or CSV file at {str(given)!r}. Check the path.")
    if not files:
        raise DataError("source lists no files. Pass at least one.")
    return files


def _is_data(folder: Path, path: Path) -> bool:
    is_hidden = any(name.startswith((".", "_")) for name in path.relative_to(folder).parts)
    return path.is_file() and not is_hidden and bool(_DATA_NAME.fullmatch(path.name))


def _format(paths: Sequence[Path]) -> Format:
    """Return the files' one format. A frame has the options of Parquet."""
    forms = {format_of(path): path.name for path in paths}
    if "excel" in forms:
        raise OptionError(f"{forms['excel']} is a workbook. Read it with read_excel.")
    if len(forms) > 1:
        raise OptionError(f"{show([*forms.values()])} differ in format. Pass files of one format.")
    return next(iter(forms), "parquet")
