"""Cross-validation: learn on each fold's training rows, and measure on its test rows."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any, Protocol, TypeAlias, TypeVar, cast, overload

from attrs import field, frozen

from melon_fp.data.schema import Y, Y_co
from melon_fp.data.table import Table
from melon_fp.data.values import show
from melon_fp.errors import OptionError
from melon_fp.evaluation.cluster import Workers, dask_client
from melon_fp.evaluation.folds import FoldRows, Folds, rows_of_folds
from melon_fp.evaluation.isolation import divide_sorted
from melon_fp.evaluation.pooling import Reading, pooled, reading, undefined_folds
from melon_fp.evaluation.running import OnTable, check_portable, run_all
from melon_fp.evaluation.scoring import Metric, checked_score, metric_for, name_of_metric
from melon_fp.growth.grower import grow
from melon_fp.growth.recipe import Recipe
from melon_fp.report.markdown import figure
from melon_fp.tree.nodes import Tree
from melon_fp.tree.prediction import Model

T = TypeVar("T")
M = TypeVar("M", bound=Model[object])


class WithTree(Protocol[Y_co]):
    """A result that holds a tree, as that of `optimal_tree` does."""

    @property
    def tree(self) -> Tree[Y_co]: ...


Learner: TypeAlias = Callable[[Table[Y]], Model[Y] | WithTree[Y]] | Recipe


@frozen
class Scores:
    """A metric's value on each fold. Where it is undefined that is NaN, and `mean` pools them."""

    metric: str
    per_fold: tuple[float, ...]
    _pooled: tuple[float, ...] = field(default=(), repr=False)

    @property
    def mean(self) -> float:
        """The mean over the folds, or the score of the pooled folds."""
        return math.fsum(terms(self)) / len(self.per_fold)

    @property
    def standard_error(self) -> float:
        """The folds' standard deviation over the root of their number; NaN for one fold."""
        count, mean = len(self.per_fold), self.mean
        spread = math.hypot(*(score - mean for score in terms(self)))
        return spread / math.sqrt(count * (count - 1)) if count > 1 else math.nan

    def __str__(self) -> str:
        return f"{self.metric} {estimate(self)}"


def terms(scores: Scores) -> tuple[float, ...]:
    """Return what each fold adds to the mean."""
    return scores._pooled or scores.per_fold


def estimate(scores: Scores) -> str:
    """Return the mean with its standard error."""
    mean, error = figure(scores.mean), scores.standard_error
    if len(scores.per_fold) == 1:
        return mean
    decimals = len(mean.partition(".")[2])
    return f"{mean} ± {figure(error, 2) if 'e' in mean else format(error, f'.{decimals}f')}"


@overload
def cross_validate(
    learner: Recipe,
    table: Table[Y],
    *,
    metric: Callable[[Tree[Y], Table[Y]], float] | None = None,
    folds: Folds = 10,
    seed: int = 0,
    executor: Workers | None = None,
) -> Scores: ...
@overload
def cross_validate(
    learner: Callable[[Table[Y]], M],
    table: Table[Y],
    *,
    metric: Callable[[M, Table[Y]], float] | None = None,
    folds: Folds = 10,
    seed: int = 0,
    executor: Workers | None = None,
) -> Scores: ...
@overload
def cross_validate(
    learner: Learner[Y],
    table: Table[Y],
    *,
    metric: Metric[Y] | None = None,
    folds: Folds = 10,
    seed: int = 0,
    executor: Workers | None = None,
) -> Scores: ...
def cross_validate(
    learner: Learner[Any],
    table: Table[Y],
    *,
    metric: Callable[[Any, Table[Y]], float] | None = None,
    folds: Folds = 10,
    seed: int = 0,
    executor: Workers | None = None,
) -> Scores:
    """Return how well a learner's models predict rows that they have not seen.

    The metric is accuracy, or `rmse` for regression. `folds` is a number of stratified folds, or
    your own pairs of training and test row numbers.

    >>> from melon_fp import CART, table
    >>> sizes = table([(n,) for n in (1, 2, 3, 11, 12, 13)], ["S"] * 3 + ["L"] * 3)
    >>> cross_validate(CART(), sizes, folds=3)
    Scores(metric='accuracy', per_fold=(1.0, 1.0, 1.0))
    """
    metric = metric_for(table, metric)
    rows = rows_of_folds(table, folds, seed)
    measure = partial(reading, metric)
    [readings] = on_folds([learner], [(table, rows)], measure, "cross_validate", executor)
    return scores_of(metric, readings)[0]


def scores_of(metric: Metric[Y], by_learner: Sequence[Sequence[Reading]]) -> list[Scores]:
    """Return each learner's scores. If one's folds must be pooled then all are, to be alike."""
    name, gaps = name_of_metric(metric), list(map(undefined_folds, by_learner))
    pools = any(map(any, gaps)) and all(each.is_ratio for folds in by_learner for each in folds)

    def scores(folds: Sequence[Reading], undefined: Sequence[bool]) -> Scores:
        pairs = zip(folds, undefined, strict=True)
        values = tuple(math.nan if gap else checked_score(each.score) for each, gap in pairs)
        return Scores(f"pooled {name}", values, pooled(folds)) if pools else Scores(name, values)

    return list(map(scores, by_learner, gaps))


def on_folds(
    learners: Sequence[Learner[Y]],
    tables: Sequence[tuple[Table[Y], Sequence[FoldRows]]],
    measure: Callable[[Model[Y], Table[Y]], T],
    title: str,
    executor: Workers | None,
) -> list[list[list[T]]]:
    """Return what `measure` says of each model and its test rows, by table, learner and fold."""
    functions = [as_function(learner) for learner in learners]
    check_portable([*functions, measure], executor)

    def jobs() -> Iterator[Callable[[], T]]:
        for table, folds in tables:
            for rows in folds:
                if dask_client(executor) is not None:  # Its workers keep the whole table.
                    for learn in functions:
                        yield OnTable(partial(_trial_on_rows, learn, measure, rows), table)
                    continue
                train, test = divide_sorted(table, *rows)
                yield from (partial(_trial, learn, train, measure, test) for learn in functions)

    width, sizes = len(functions), [len(folds) * len(functions) for _, folds in tables]
    results = iter(run_all(jobs(), sum(sizes), title, executor))
    by_table = [list(islice(results, size)) for size in sizes]
    return [[trials[place::width] for place in range(width)] for trials in by_table]


def _trial_on_rows(
    learn: Callable[[Table[Y]], Model[Y]],
    measure: Callable[[Model[Y], Table[Y]], T],
    rows: FoldRows,
    table: Table[Y],
) -> T:
    train, test = divide_sorted(table, *rows)
    return _trial(learn, train, measure, test)


def _trial(
    learn: Callable[[Table[Y]], Model[Y]],
    train: Table[Y],
    measure: Callable[[Model[Y], Table[Y]], T],
    test: Table[Y],
) -> T:
    return measure(learn(train), test)


def as_function(learner: Learner[Y]) -> Callable[[Table[Y]], Model[Y]]:
    """Return a learner as a function. A recipe stands for growing by it."""
    if isinstance(learner, Recipe):
        return partial(grow, recipe=learner)
    if not callable(learner) or isinstance(learner, type):
        raise OptionError(
            "A learner is a function from a table to a model, or a recipe such as CART(); "
            f"got {show(learner)}."
        )
    return partial(_model_from, learner)


def _model_from(learner: Callable[[Table[Y]], Model[Y] | WithTree[Y]], table: Table[Y]) -> Model[Y]:
    return cast("Model[Y]", getattr(result := learner(table), "tree", result))
