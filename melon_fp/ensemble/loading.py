"""An ensemble from the file that `save` wrote."""

from collections.abc import Hashable, Iterable
from enum import Enum
from os import PathLike
from typing import TypeVar, overload

from melon_fp.ensemble.adaboost import AdaBoost
from melon_fp.ensemble.forest import Forest
from melon_fp.ensemble.gradient import GradientBoost
from melon_fp.errors import FormatError
from melon_fp.export.files import read_file
from melon_fp.export.json_document import parsed
from melon_fp.export.json_ensembles import ensemble_of
from melon_fp.tree.combined import Ensemble

Y = TypeVar("Y")


@overload
def load_ensemble(
    path: str | PathLike[str], *, label_type: type[Y], enums: Iterable[type[Enum]] = ()
) -> Ensemble[Y]: ...
@overload
def load_ensemble(
    path: str | PathLike[str], *, label_type: None = None, enums: Iterable[type[Enum]] = ()
) -> Ensemble[Hashable]: ...
def load_ensemble(
    path: str | PathLike[str], *, label_type: type | None = None, enums: Iterable[type[Enum]] = ()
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
    try:
        body = parsed(read_file(path), "ensemble")
        return ensemble_of(body, (Forest, AdaBoost, GradientBoost), label_type, enums)
    except FormatError as error:
        raise FormatError(f"Cannot load {str(path)!r}. {error}") from None
