"""Grid search over the fields of a recipe."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from itertools import product
from typing import TYPE_CHECKING, Generic, TypeVar

from attrs import evolve, fields_dict, frozen

from melon_fp.data.schema import Y_co
from melon_fp.data.table import Table
from melon_fp.data.values import show
from melon_fp.errors import OptionError
from melon_fp.evaluation.folds import Folds, rows_of_folds
from melon_fp.evaluation.models import Model
from melon_fp.evaluation.scoring import SAME_SCORE, Better, Metric, metric_for, sign_of
from melon_fp.evaluation.tabulated import Tabulated, tabulate
from melon_fp.evaluation.validation import Scores, estimate, on_folds, scores_of
from melon_fp.frozen_map import FrozenMap
from melon_fp.growth.grower import grow
from melon_fp.growth.recipe import Recipe

if TYPE_CHECKING:
    from concurrent.futures import Executor

Y = TypeVar("Y")


@frozen
class Tuning(Tabulated, Generic[Y_co]):
    """The best recipe, its model of the whole table, and the scores of every recipe tried."""

    recipe: Recipe
    model: Model[Y_co]
    scores: Mapping[Recipe, Scores]

    def __str__(self) -> str:
        return tabulate(
            ["recipe", self.scores[self.recipe].metric, ""],
            ([each, estimate(s), "←" * (each == self.recipe)] for each, s in self.scores.items()),
        )


def tune(
    table: Table[Y],
    recipe: Recipe,
    grid: Mapping[str, Iterable[object]],
    *,
    learner: Callable[[Table[Y], Recipe], Model[Y]] = grow,
    metric: Metric[Y] | None = None,
    better: Better | None = None,
    folds: Folds = 10,
    seed: int = 0,
    executor: Executor | None = None,
) -> Tuning[Y]:
    """Cross-validate every combination of the values in `grid`, and learn by the best.

    Of equal scores the earliest wins. A metric of your own needs `better`. The winning score
    flatters the winner: to measure tuning, cross-validate a learner that tunes.

    >>> from melon_fp import CART, table
    >>> bands = table([(n // 10,) for n in range(30)], [n // 10 == 1 for n in range(30)])
    >>> tune(bands, CART(), {"max_depth": [1, 2, 3]}).recipe
    CART(max_depth=2)
    """
    metric = metric_for(table, metric)
    sign, recipes = sign_of(metric, better), _combinations(recipe, grid)
    learners = [_ByRecipe(learner, each) for each in recipes]
    rows = rows_of_folds(table, folds, seed)
    [values] = on_folds(learners, [(table, rows)], metric, "tune", executor)
    scores = FrozenMap(zip(recipes, (scores_of(metric, each) for each in values), strict=True))
    top = max(sign * each.mean for each in scores.values())
    best = next(each for each in recipes if sign * scores[each].mean >= top - SAME_SCORE * abs(top))
    return Tuning(best, learner(table, best), scores)


@frozen
class _ByRecipe(Generic[Y]):
    """A learner with its recipe given. Unlike a closure, it can go to another process."""

    learner: Callable[[Table[Y], Recipe], Model[Y]]
    recipe: Recipe

    def __call__(self, table: Table[Y]) -> Model[Y]:
        return self.learner(table, self.recipe)


def _combinations(recipe: Recipe, grid: Mapping[str, Iterable[object]]) -> list[Recipe]:
    if not isinstance(recipe, Recipe) or not isinstance(grid, Mapping):
        raise OptionError(
            "tune takes a table, a recipe and a grid, as in tune(table, CART(), "
            f"{{'max_depth': [2, 4]}}); got {show(recipe)} and {show(grid)}."
        )
    names, axes = fields_dict(type(recipe)), []
    for name, values in grid.items():
        if name not in names:
            raise OptionError(f"A recipe has no field {name!r}. Choose from {', '.join(names)}.")
        # The order of a set changes from run to run, and order breaks ties.
        is_list = isinstance(values, Iterable) and not isinstance(values, str | Mapping | set)
        axes.append(list(values) if is_list else [])
        if not axes[-1]:
            raise OptionError(f"The grid has {show(values)} for {name}. Give a list of values.")
    changes = (dict(zip(grid, values, strict=True)) for values in product(*axes))
    return list(dict.fromkeys(evolve(recipe, **change) for change in changes))  # type: ignore[arg-type]
