"""A tree or an ensemble as JSON text or as a file, and back."""

from collections.abc import Hashable, Iterable
from enum import Enum
from os import PathLike
from typing import overload

from melon_fp.data.labels import TypeForm
from melon_fp.data.schema import Y
from melon_fp.errors import FormatError
from melon_fp.saving.document import TreeRecord, parsed, validated, written
from melon_fp.saving.files import read_file, replace_file
from melon_fp.saving.reading import ensemble_of, tree_of
from melon_fp.saving.values import ValueReader, ValueWriter
from melon_fp.saving.writing import ensemble_members, tree_members
from melon_fp.tree.ensemble import Ensemble
from melon_fp.tree.nodes import Tree
from melon_fp.tree.prediction import Model


def to_json(model: Model[object]) -> str:
    """Return a tree or an ensemble as standard JSON: a header, and a line for each node.

    What `from_json` could not give back equal is refused here.

    >>> from melon_fp import Leaf
    >>> print(to_json(Leaf(2.5)).splitlines()[1])
    {"node":"leaf","schema":null,"label":2.5,"weight":1.0,"impurity":0.0,"distribution":[],"counts":[]}]}
    """
    writer, kind = ValueWriter(), "ensemble" if isinstance(model, Ensemble) else "tree"
    try:
        if isinstance(model, Ensemble):
            return written(kind, ensemble_members(model, writer))
        return written(kind, tree_members(model, writer))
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
    version, body = parsed(text, "tree")
    return tree_of(version, validated(body, TreeRecord), reader)


def save(model: Model[object], path: str | PathLike[str]) -> None:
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


@overload
def ensemble_from_json(
    text: str | bytes, *, label_type: TypeForm[Y], enums: Iterable[type[Enum]] = ()
) -> Ensemble[Y]: ...
@overload
def ensemble_from_json(
    text: str | bytes, *, label_type: None = None, enums: Iterable[type[Enum]] = ()
) -> Ensemble[Hashable]: ...
def ensemble_from_json(
    text: str | bytes,
    *,
    label_type: TypeForm[object] | None = None,
    enums: Iterable[type[Enum]] = (),
) -> Ensemble[object]:
    """Return the ensemble that `to_json` wrote. The options and checks are `from_json`'s.

    >>> from melon_fp import datasets, random_forest, to_json
    >>> ensemble_from_json(to_json(random_forest(datasets.watermelon("2.0"), trees=3)))
    <Forest: 3 trees, classification>
    """
    return ensemble_of(*parsed(text, "ensemble"), ValueReader(label_type, enums))


@overload
def load_ensemble(
    path: str | PathLike[str], *, label_type: TypeForm[Y], enums: Iterable[type[Enum]] = ()
) -> Ensemble[Y]: ...
@overload
def load_ensemble(
    path: str | PathLike[str], *, label_type: None = None, enums: Iterable[type[Enum]] = ()
) -> Ensemble[Hashable]: ...
def load_ensemble(
    path: str | PathLike[str],
    *,
    label_type: TypeForm[object] | None = None,
    enums: Iterable[type[Enum]] = (),
) -> Ensemble[object]:
    """Return the ensemble in a file that `save` wrote. The options and checks are `from_json`'s.

    >>> import pathlib, tempfile
    >>> from melon_fp import adaboost, datasets, save
    >>> model = adaboost(datasets.watermelon("2.0"), rounds=3)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save(model, path := pathlib.Path(folder, "model.json"))
    ...     load_ensemble(path) == model
    True
    """
    return read_file(
        path, lambda data: ensemble_from_json(data, label_type=label_type, enums=enums)
    )
