"""A metric as an option: its default, its name, and which way is better."""

import math
from collections.abc import Callable
from functools import partial
from numbers import Real
from typing import Literal, TypeAlias

from melon_fp.data.schema import Y
from melon_fp.data.table import Table, checked_table
from melon_fp.data.values import show
from melon_fp.errors import OptionError
from melon_fp.evaluation.metrics import auc, f1, log_loss, precision, r2, recall, rmse
from melon_fp.tree.prediction import Model, accuracy

Metric: TypeAlias = Callable[[Model[Y], Table[Y]], float]
Better: TypeAlias = Literal["higher", "lower"]

# Scores this close, as a share of their size, differ only by rounding.
SAME_SCORE = 1e-12


def metric_for(table: Table[Y], metric: Metric[Y] | None) -> Metric[Y]:
    """Return the given metric, or else accuracy, or for regression the root mean squared error."""
    task = checked_table(table).schema.task
    if metric is None:
        return rmse if task == "regression" else accuracy
    if not callable(metric):
        raise OptionError(
            "metric must be a function of a model and a table, such as melon_fp.auc; "
            f"got {show(metric)}."
        )
    return metric


def name_of_metric(metric: Metric[Y]) -> str:
    """Return what to call a metric in a heading."""
    return getattr(_bare(metric), "__name__", "score").replace("<lambda>", "score")


def sign_of(metric: Metric[Y] | None, better: Better | None) -> int:
    """Return 1 if higher scores are better, and -1 if lower ones are. It is never guessed."""
    if better is None and _bare(metric) in (accuracy, precision, recall, f1, auc, r2):
        return 1
    if better is None and _bare(metric) in (log_loss, rmse):
        return -1
    if better not in ("higher", "lower"):
        raise OptionError(
            f"Say which scores are better, with better='higher' or 'lower'; got {show(better)}."
        )
    return 1 if better == "higher" else -1


def checked_score(score: object) -> float:
    """Return a score as a float, if it can be averaged and ranked."""
    if not isinstance(score, Real) or not math.isfinite(score):
        raise OptionError(f"A score is {show(score)}. The metric must give one finite number.")
    return float(score)


def _bare(metric: object) -> object:
    while isinstance(metric, partial):
        metric = metric.func
    return metric
