"""An ensemble from the text or the file that `to_json` or `save` wrote."""

from collections.abc import Hashable, Iterable
from enum import Enum
from os import PathLike
from typing import TypeVar, overload

from melon_fp.data.labels import TypeForm
from melon_fp.ensemble.adaboost import AdaBoost
from melon_fp.ensemble.forest import Forest
from melon_fp.ensemble.gradient import GradientBoost
from melon_fp.export.files import read_file
from melon_fp.export.json_document import parsed
from melon_fp.export.json_ensembles import ensemble_of
from melon_fp.tree.combined import Ensemble

Y = TypeVar("Y")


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
    kinds = Forest, AdaBoost, GradientBoost
    return ensemble_of(parsed(text, "ensemble"), kinds, label_type, enums)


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
