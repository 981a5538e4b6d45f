"""A table and a recipe, checked against each other and put in the form that kernels read."""

import math
from collections.abc import Mapping
from numbers import Integral
from typing import Generic, NamedTuple

import numpy as np
from attrs import evolve, frozen

from melon_fp.arrays import Flags, Floats, Indices, Ints, filled
from melon_fp.data.schema import Schema, Y, Y_co
from melon_fp.data.table import Table, arrays, checked_table
from melon_fp.errors import DataError, OptionError
from melon_fp.growth.by_key import exact_sums
from melon_fp.growth.ranks import ranks_of
from melon_fp.growth.recipe import Recipe, criterion_name
from melon_fp.growth.sparse import Unusual, unusual_cells
from melon_fp.parallel import thread_count
from melon_fp.tree.criteria import CRITERIA, Criterion
from melon_fp.tree.judge import check_counts
from melon_fp.tree.own_criterion import OwnCriterion
from melon_fp.tree.purpose import Purpose, check_classes, directions_of

# Fractions of rows that should sum to a whole number may miss it by rounding.
ROW_TOLERANCE = 1e-9
_UNWEIGHTED = {name: Purpose(criterion=name) for name in CRITERIA}


class Settings(NamedTuple):
    """The part of a recipe that the search kernels need."""

    criterion: Criterion
    by_ratio: bool
    release8: bool  # whether gains and ratios are those of the "j48" criterion
    binary: bool
    learn: bool
    min_leaf: float  # 0 for no limit
    min_cases: float
    case: float  # the weight of one case
    classes: int  # 1 for regression
    directions: Ints  # by column: 1 or -1 if it is monotone, else 0
    top_rank: int  # only for Release 8; a part of a table keeps the ranks of the whole


@frozen(eq=False)
class Job(Generic[Y_co]):
    """All that stays the same while one tree grows."""

    schema: Schema[Y_co]
    recipe: Recipe
    purpose: Purpose
    settings: Settings
    cells: Floats  # columns × rows
    ranks: Indices  # columns × rows
    unusual: Unusual | None
    observed: Floats | None  # columns × sorted values, if thresholds must be among them
    targets: Floats
    weights: Floats
    class_weights: Floats
    rows: Indices  # those that weigh anything
    fractions: Floats  # how much of each is at the root
    total_weight: float
    seed: int
    coded: Flags  # by column: whether it holds codes
    levels: Ints  # by column: the number of unordered categories, 0 if it is ordered
    ordered: Ints  # the columns that split at a threshold
    categorical: Ints  # the columns that split into groups
    min_split: float
    features_per_node: int
    threads: int
    is_copy: bool = False  # whether its rows are one frontier's, in the order of their nodes


def prepare(table: Table[Y], recipe: Recipe, threads: int | None) -> Job[Y]:
    """Check the arguments of a grower, and rank the table if that is not yet done."""
    if isinstance(recipe, Table):
        raise DataError(f"Expected a Table, got {type(table).__name__}. The table comes first.")
    checked_table(table)
    checked_recipe(recipe)
    if not len(table):
        raise DataError("The table has no rows to grow on. Give it at least one.")
    threads = thread_count(threads)
    schema, (cells, targets, weights) = table.schema, arrays(table)
    class_weights = _class_weights(table, recipe)
    weighed = with_class_weights(weights, targets, class_weights)
    rows = np.arange(len(table), dtype=np.uint32)
    if not weighed.all():
        rows = rows[weighed > 0]
    with np.errstate(over="ignore"):
        total_weight = float(weighed.sum())
    if not 0 < total_weight < math.inf:
        raise DataError(
            f"The rows weigh {total_weight} in all, so there is nothing to grow on. "
            "Give weights and class weights whose total is above 0 and finite."
        )
    levels = np.array([len(c.categories) * (c.kind == "categorical") for c in schema.columns], int)
    ranks, ordered = ranks_of(table, threads), (levels == 0).nonzero()[0]
    classifying, name = bool(schema.classes), criterion_name(recipe, schema.task)
    criterion, purpose = CRITERIA[name], _UNWEIGHTED[name]
    if callable(recipe.criterion):
        if not classifying:
            raise OptionError(
                "A criterion of your own measures class weights, but this is a regression table. "
                "Use criterion='squared_error' or 'poisson'."
            )
        # A purpose names no function, so that the tree can be saved. Threads would only queue.
        criterion, purpose, threads = OwnCriterion.of(recipe.criterion), Purpose(), 1
    if recipe.class_weight is not None or recipe.monotone:
        boosts = dict(zip(schema.classes, class_weights.tolist(), strict=True))
        purpose = evolve(purpose, class_weights=boosts, monotone=recipe.monotone)
    check_classes(purpose, schema.classes)
    if criterion.positive:
        check_counts(targets)
    return Job(
        schema=schema,
        recipe=recipe,
        purpose=purpose,
        settings=Settings(
            criterion=criterion,
            by_ratio=classifying and recipe.criterion in ("gain_ratio", "c45", "j48"),
            release8=classifying and recipe.criterion == "j48",
            binary=recipe.branching == "binary",
            learn=recipe.missing == "learn",
            min_leaf=least_rows(recipe.min_samples_leaf, len(rows)),
            min_cases=float(recipe.min_cases),
            case=case_weight(weighed),
            classes=max(len(schema.classes), 1),
            directions=directions_of(recipe.monotone, schema),
            top_rank=int(ranks.max(initial=0)) if recipe.criterion == "j48" else 0,
        ),
        cells=cells,
        ranks=ranks,
        unusual=unusual_cells(ranks, ordered),
        observed=np.sort(cells.take(rows, axis=1)) if recipe.thresholds == "observed" else None,
        targets=targets,
        weights=weights,
        class_weights=class_weights,
        rows=rows,
        fractions=filled(len(rows), 1, np.float64),
        total_weight=total_weight,
        seed=int(recipe.seed),
        coded=np.array([bool(column.categories) for column in schema.columns], bool),
        levels=levels,
        ordered=ordered,
        categorical=levels.nonzero()[0],
        min_split=least_split(recipe, len(rows)),
        features_per_node=_features_per_node(recipe, len(schema.columns)),
        threads=threads,
    )


def checked_recipe(recipe: Recipe) -> None:
    """Refuse what is no recipe."""
    if isinstance(recipe, type) and issubclass(recipe, Recipe):
        raise OptionError(f"Expected a recipe, got its class. Write {recipe.__name__}().")
    if not isinstance(recipe, Recipe):
        raise OptionError(f"Expected a recipe, such as ID3(), C45() or CART(); got {recipe!r}.")


def least_split(recipe: Recipe, rows: int) -> float:
    """Return the size above which a node may split."""
    # Splitting one row's worth of fractions would make work without bound.
    return max(1 + ROW_TOLERANCE, least_rows(recipe.min_samples_split, rows))


def with_class_weights(weights: Floats, targets: Floats, class_weights: Floats) -> Floats:
    """Return each row's weight times that of its class. Regression has no class weights."""
    if (class_weights == 1).all():
        return weights
    return weights * class_weights[targets.astype(np.int64)]


def case_weight(weights: Floats) -> float:
    """Return the weight that C4.5's rules count as one case: 1, unless every row is lighter."""
    return min(1.0, float(weights.max()))


def least_rows(size: float | None, rows: float) -> float:
    """Return a limit on size, which may be a share of the rows, as a number of rows."""
    if size is None:
        return 0.0
    return float(size if isinstance(size, Integral) else math.ceil(size * rows)) - ROW_TOLERANCE


def _features_per_node(recipe: Recipe, width: int) -> int:
    match recipe.max_features:
        case None:
            return width
        case "sqrt":
            return math.isqrt(width)
        case "log2":
            return max(1, width.bit_length() - 1)
        case size:
            return int(size) if isinstance(size, Integral) else max(1, int(size * width))


def _class_weights(table: Table[object], recipe: Recipe) -> Floats:
    classes, given = table.schema.classes, recipe.class_weight
    if given is None:
        return np.ones(len(classes))
    if table.schema.task == "regression":
        raise OptionError("class_weight needs classes. For regression, give the table weights=.")
    if isinstance(given, Mapping):
        if strangers := sorted(repr(label) for label in given if label not in classes):
            raise OptionError(
                f"class_weight names {', '.join(strangers)}, but the classes are {list(classes)}."
            )
        return np.array([given.get(label, 1.0) for label in classes], np.float64)
    _, targets, weights = arrays(table)
    totals = exact_sums(targets.astype(np.int64), weights, len(classes))[0]
    fair_share = totals.sum() / max(1, np.count_nonzero(totals))
    return np.asarray(fair_share / np.where(totals > 0, totals, 1.0), np.float64)
