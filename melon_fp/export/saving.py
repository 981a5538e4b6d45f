"""A tree as JSON text or as a file, and back."""

from collections.abc import Hashable, Iterable
from enum import Enum
from os import PathLike
from typing import TypeVar, overload

from melon_fp.data.labels import TypeForm
from melon_fp.errors import FormatError
from melon_fp.export.files import read_file, replace_file
from melon_fp.export.json_document import parsed, written
from melon_fp.export.json_ensembles import ensemble_body
from melon_fp.export.json_reading import tree_of
from melon_fp.export.json_values import ValueReader, ValueWriter
from melon_fp.export.json_writing import body_of
from melon_fp.tree.combined import Ensemble
from melon_fp.tree.nodes import Tree
from melon_fp.tree.packing import checked

Y = TypeVar("Y")


def to_json(model: Tree[object] | Ensemble[object]) -> str:
    """Return a tree or an ensemble as standard JSON: a header, and a line for each node.

    What `from_json` could not give back equal is refused here.

    >>> from melon_fp import Leaf
    >>> print(to_json(Leaf(2.5)), end="")
    {"format":"melon_fp","version":1,"kind":"tree","schemas":[],"nodes":[
    {"node":"leaf","schema":null,"label":2.5,"weight":1.0,"impurity":0.0,"distribution":[],"counts":[]}]}
    """
    writer, kind = ValueWriter(), "ensemble" if isinstance(model, Ensemble) else "tree"
    try:
        if isinstance(model, Ensemble):
            return written(kind, ensemble_body(model, writer))
        return written(kind, body_of(checked(model), writer))
    except (FormatError, OverflowError) as error:
        raise FormatError(f"Cannot save this {kind}. {error}") from None


@overload
def from_json(
    text: str | bytes, *, label_type: TypeForm[Y], enums: Iterable[type[Enum]] = ()
) -> Tree[Y]: ...
@overload
def from_json(
    text: str | bytes, *, label_type: None = None, enums: Iterable[type[Enum]] = ()
) -> Tree[Hashable]: ...
def from_json(
    text: str | bytes,
    *,
    label_type: TypeForm[object] | None = None,
    enums: Iterable[type[Enum]] = (),
) -> Tree[object]:
    """Return the tree that `to_json` wrote, after checking it. No code is run or imported.

    So enums must be handed over: that of the labels as `label_type`, or they come back as names
    (as values, from a `StrEnum` or `IntEnum`), and those of categories in `enums`.

    >>> from melon_fp import Leaf
    >>> Ripe = Enum("Ripe", "YES NO")
    >>> text = to_json(Leaf(Ripe.YES))
    >>> from_json(text), from_json(text, label_type=Ripe)
    (Leaf('YES'), Leaf(<Ripe.YES: 1>))
    """
    reader = ValueReader(label_type, enums)
    return tree_of(parsed(text, "tree"), reader)


def save(model: Tree[object] | Ensemble[object], path: str | PathLike[str]) -> None:
    """Write `to_json(model)` to a file, in UTF-8. If that fails, an older file stays as it was.

    >>> import pathlib, tempfile
    >>> from melon_fp import Leaf
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save(Leaf("是"), path := pathlib.Path(folder, "tree.json"))
    ...     path.read_text("utf-8") == to_json(Leaf("是"))
    True
    """
    replace_file(path, to_json(model).encode())


@overload
def load(
    path: str | PathLike[str], *, label_type: TypeForm[Y], enums: Iterable[type[Enum]] = ()
) -> Tree[Y]: ...
@overload
def load(
    path: str | PathLike[str], *, label_type: None = None, enums: Iterable[type[Enum]] = ()
) -> Tree[Hashable]: ...
def load(
    path: str | PathLike[str],
    *,
    label_type: TypeForm[object] | None = None,
    enums: Iterable[type[Enum]] = (),
) -> Tree[object]:
    """Return the tree in a file that `save` wrote. The options and checks are `from_json`'s.

    >>> import pathlib, tempfile
    >>> from melon_fp import Leaf
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save(Leaf("是"), path := pathlib.Path(folder, "tree.json"))
    ...     load(path, label_type=str)
    Leaf('是')
    """
    return read_file(path, lambda data: from_json(data, label_type=label_type, enums=enums))
