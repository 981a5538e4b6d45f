"""Grid search over the fields of a recipe, or the options of any other learner."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from inspect import signature
from itertools import product
from typing import Any, Concatenate, Generic, TypeVar, overload

import numpy as np
from attrs import evolve, frozen

from melon_fp.data.schema import Y
from melon_fp.data.table import Table
from melon_fp.data.values import show
from melon_fp.errors import OptionError
from melon_fp.evaluation.cluster import Workers
from melon_fp.evaluation.folds import Folds, rows_of_folds
from melon_fp.evaluation.pooling import reading
from melon_fp.evaluation.scoring import SAME_SCORE, Better, metric_for, sign_of
from melon_fp.evaluation.validation import (
    Learner,
    Scores,
    WithTree,
    as_function,
    estimate,
    on_folds,
    scores_of,
)
from melon_fp.frozen_map import FrozenMap
from melon_fp.growth.recipe import Recipe
from melon_fp.pipeline import step
from melon_fp.report.markdown import Tabulated, tabulate
from melon_fp.tree.nodes import Tree
from melon_fp.tree.prediction import Model

M = TypeVar("M", bound=Model[object])
M_co = TypeVar("M_co", bound=Model[object], covariant=True)


@frozen
class Trial:
    """One of the things that were tried, and its scores."""

    settings: Mapping[str, object]
    scores: Scores


@frozen
class Tuning(Tabulated, Generic[M_co]):
    """The model of the whole table, the trial that it follows, and all the trials."""

    model: M_co
    chosen: Trial
    trials: tuple[Trial, ...]

    def __str__(self) -> str:
        def cells(trial: Trial) -> list[object]:
            mark = "←" * (trial is self.chosen)
            return [*map(_shown, trial.settings.values()), estimate(trial.scores), mark]

        header = [*self.chosen.settings, self.chosen.scores.metric, ""]
        return tabulate(header, map(cells, self.trials))


@overload
def tune(
    table: Table[Y],
    learner: Recipe,
    grid: Mapping[str, Iterable[object]],
    *,
    metric: Callable[[Tree[Y], Table[Y]], float] | None = None,
    better: Better | None = None,
    folds: Folds = 10,
    seed: int = 0,
    executor: Workers | None = None,
) -> Tuning[Tree[Y]]: ...
@overload
def tune(
    table: Table[Y],
    learner: Callable[[Table[Y]], M],
    grid: Mapping[str, Iterable[object]],
    *,
    metric: Callable[[M, Table[Y]], float] | None = None,
    better: Better | None = None,
    folds: Folds = 10,
    seed: int = 0,
    executor: Workers | None = None,
) -> Tuning[M]: ...
# For options without defaults. By this form alone, mypy would lose the label type of `fit`.
@overload
def tune(
    table: Table[Y],
    learner: Callable[Concatenate[Table[Y], ...], M],
    grid: Mapping[str, Iterable[object]],
    *,
    metric: Callable[[M, Table[Y]], float] | None = None,
    better: Better | None = None,
    folds: Folds = 10,
    seed: int = 0,
    executor: Workers | None = None,
) -> Tuning[M]: ...
@overload
def tune(
    table: Table[Y],
    learner: Callable[Concatenate[Table[Y], ...], WithTree[Y]],
    grid: Mapping[str, Iterable[object]],
    *,
    metric: Callable[[Tree[Y], Table[Y]], float] | None = None,
    better: Better | None = None,
    folds: Folds = 10,
    seed: int = 0,
    executor: Workers | None = None,
) -> Tuning[Tree[Y]]: ...
def tune(
    table: Table[Y],
    learner: Learner[Any],
    grid: Mapping[str, Iterable[object]],
    *,
    metric: Callable[[Any, Table[Y]], float] | None = None,
    better: Better | None = None,
    folds: Folds = 10,
    seed: int = 0,
    executor: Workers | None = None,
) -> Tuning[Model[object]]:
    """Cross-validate every combination of the values in `grid`, and learn by the best.

    The grid names fields of a recipe, or options of a function such as `fit` or `random_forest`.
    Of equal scores the earliest wins. A metric of your own needs `better`. The winning score
    flatters the winner: to measure tuning, cross-validate a learner that tunes.

    >>> from melon_fp import CART, table
    >>> bands = table([(n // 10,) for n in range(30)], [n // 10 == 1 for n in range(30)])
    >>> tune(bands, CART(), {"max_depth": [1, 2, 3]}).chosen.settings
    {'max_depth': 2}
    """
    metric = metric_for(table, metric)
    sign, combinations = sign_of(metric, better), _combinations(learner, grid)
    learners = [_configured(learner, settings) for settings in combinations]
    rows = rows_of_folds(table, folds, seed)
    [readings] = on_folds(learners, [(table, rows)], partial(reading, metric), "tune", executor)
    trials = tuple(map(Trial, map(_frozen, combinations), scores_of(metric, readings)))
    merits = [sign * trial.scores.mean for trial in trials]
    least = max(merits) - SAME_SCORE * abs(max(merits))
    best = next(place for place, merit in enumerate(merits) if merit >= least)
    return Tuning(as_function(learners[best])(table), trials[best], trials)


def _combinations(
    learner: Learner[Y], grid: Mapping[str, Iterable[object]]
) -> list[dict[str, Any]]:
    if not isinstance(grid, Mapping):
        raise OptionError(
            f"The grid is {show(grid)}. Map names to values, as in {{'max_depth': [2, 4]}}."
        )
    _check_names(learner, grid)
    axes = []
    for name, values in grid.items():
        # The order of a set changes from run to run, and order breaks ties.
        is_list = isinstance(values, Iterable) and not isinstance(
            values, str | Mapping | set | frozenset
        )
        axes.append(list(values) if is_list else [])
        if not axes[-1]:
            raise OptionError(f"The grid has {show(values)} for {name}. Give a list of values.")
    return [dict(zip(grid, values, strict=True)) for values in product(*axes)]


def _check_names(learner: Learner[Y], names: Iterable[str]) -> None:
    if isinstance(learner, Recipe):
        options = list(signature(type(learner)).parameters.values())
    else:
        as_function(learner)  # It refuses what is no learner.
        options = list(signature(learner).parameters.values())[1:]
    known = [option.name for option in options]
    takes_any = any(option.kind is option.VAR_KEYWORD for option in options)
    for name in names:
        if name not in known and not takes_any:
            raise OptionError(f"The learner has no option {name!r}. Choose from {known}.")


def _configured(learner: Learner[Y], settings: Mapping[str, Any]) -> Learner[Y]:
    if isinstance(learner, Recipe):
        return evolve(learner, **settings)
    return step(learner, **settings)


def _frozen(value: Any) -> Any:
    """Return a setting as a value that the caller cannot change afterwards."""
    if isinstance(value, Mapping):
        return FrozenMap((key, _frozen(each)) for key, each in value.items())
    if isinstance(value, np.ndarray):
        return _frozen(value.tolist())
    if isinstance(value, list):
        return tuple(map(_frozen, value))
    return frozenset(value) if isinstance(value, set) else value


def _shown(setting: object) -> str:
    return (
        f"{setting:.4g}" if isinstance(setting, float) and len(str(setting)) > 6 else str(setting)
    )
