"""What evaluation knows of models and learners. A new kind of model joins here."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np

from melon_fp.arrays import Floats
from melon_fp.data.schema import Schema, Task
from melon_fp.data.table import Table, arrays
from melon_fp.data.values import show
from melon_fp.errors import DataError, OptionError, TreeError
from melon_fp.growth.grower import grow
from melon_fp.growth.recipe import Recipe
from melon_fp.tree.combined import Ensemble
from melon_fp.tree.judge import validation_rows
from melon_fp.tree.packing import pack
from melon_fp.tree.prediction import Model, blends_and_verdicts
from melon_fp.tree.voting import verdicts_of

Y = TypeVar("Y")

Learner: TypeAlias = Callable[[Table[Y]], Model[Y]] | Recipe


class Outcomes(NamedTuple):
    """What a model says of a table's rows, beside the truth. A label is a place in `classes`."""

    classes: tuple[Hashable, ...]  # the model's, then those that only the table has
    truth: Floats
    verdicts: Floats
    outputs: Floats  # rows × classes, or one column of values
    weights: Floats


def outcomes(model: Model[object], table: Table[object], task: Task, job: str) -> Outcomes:
    """Apply a model to a table, for a `job` that makes sense only for one task."""
    schema, outputs, verdicts = _applied(model, checked_table(table))
    truth, _ = validation_rows(schema, table)
    if schema.task != task:
        others = "rmse or r2" if schema.task == "regression" else "accuracy or log_loss"
        raise TreeError(f"{job} is for {task}, but the model is for {schema.task}. Use {others}.")
    classes = tuple(dict.fromkeys((*schema.classes, *table.schema.classes)))
    if strangers := len(classes) - len(schema.classes):
        place_of = {label: place for place, label in enumerate(classes)}
        places = np.array([place_of[label] for label in table.schema.classes], np.float64)
        truth = places[arrays(table).targets.astype(np.int64)]
        outputs = np.pad(outputs, ((0, 0), (0, strangers)))
    return Outcomes(classes, truth, verdicts, outputs, arrays(table).weights)


def as_function(learner: Learner[Y]) -> Callable[[Table[Y]], Model[Y]]:
    """Return a learner as a function. A recipe stands for growing by it."""
    if isinstance(learner, Recipe):
        return partial(grow, recipe=learner)
    if not callable(learner) or isinstance(learner, type):
        raise OptionError(
            "A learner is a function from a table to a model, or a recipe such as CART(); "
            f"got {show(learner)}."
        )
    return learner


def checked_table(table: Table[Y]) -> Table[Y]:
    """Return the argument if it is a table."""
    if not isinstance(table, Table):
        raise DataError(
            f"Expected a Table, got {type(table).__name__}. "
            "Make one with table(), and check the order of the arguments."
        )
    return table


def _applied(model: Model[object], table: Table[object]) -> tuple[Schema[object], Floats, Floats]:
    """Return a model's schema, and each row's outputs and verdict."""
    if isinstance(model, Ensemble):
        outputs = model._outputs(model._encode(table))
        return model.schema, outputs, verdicts_of(model.schema, outputs)
    packed = pack(model)
    return packed.schema, *blends_and_verdicts(packed, packed.encode_columns(table))
