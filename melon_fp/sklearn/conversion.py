"""A fitted scikit-learn tree as one of ours."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from melon_fp.arrays import Floats, Ints, Sparse
from melon_fp.data.schema import Column, Schema
from melon_fp.data.table import distinct_names
from melon_fp.data.values import plain
from melon_fp.errors import OptionError, TreeError
from melon_fp.tree.criteria import CRITERIA
from melon_fp.tree.nodes import Tree
from melon_fp.tree.packed import Packed, Statistics
from melon_fp.tree.packing import unpack
from melon_fp.tree.purpose import Purpose, class_weights_of
from melon_fp.tree.routing import NO_BRANCH, Tests


def from_sklearn(estimator: object, *, columns: Iterable[str] | None = None) -> Tree[Hashable]:
    """Return a tree that predicts just as a fitted scikit-learn tree does, gaps included.

    scikit-learn rounds its input to float32, so each threshold moves to where that rounding tips.
    It prints only to that precision.
    `columns` names the features, in place of the estimator's own names or `x0`, `x1`, …

    >>> fitted = DecisionTreeClassifier().fit([[1], [2]], ["bad", "good"])
    >>> from_sklearn(fitted, columns=["sugar"])
    ThresholdSplit('sugar', 1.5000000596046448, (Leaf('bad'), Leaf('good')))
    """
    model = _convertible(estimator)
    nodes, schema = model.tree_, _schema(model, columns)
    purpose = _purpose(model, schema)
    is_split = nodes.children_left >= 0
    # Their node at each of our places: the root, then the two children of each split in turn.
    children = np.column_stack([nodes.children_left, nodes.children_right])[is_split]
    order = np.append(0, children)
    widths = 2 * is_split.astype(np.int64)
    gap_goes_left = nodes.missing_go_to_left[is_split] != 0
    count = len(order)
    threshold = np.where(is_split, _float32_boundaries(nodes.threshold), np.nan)[order]
    tests = Tests(
        column=np.where(is_split, nodes.feature, -1).astype(np.int64)[order],
        threshold=threshold,
        coded=np.zeros(count, bool),
        width=widths[order],
        start=np.zeros(count, np.int64),
        stop=np.zeros(count, np.int64),
        otherwise=np.full(count, NO_BRANCH),
        codes=np.empty(0, np.int64),
        branches=np.empty(0, np.int64),
    )
    return unpack(
        Packed(
            schema=schema,
            purpose=purpose,
            tests=tests,
            first=(1 + widths.cumsum() - widths)[order],
            share=np.append(1.0, np.column_stack([gap_goes_left, ~gap_goes_left])),
            between=_float32_spans(threshold),
            statistics=_statistics(model, schema, purpose, order),
        )
    )


def _convertible(estimator: object) -> Any:
    if not isinstance(estimator, DecisionTreeClassifier | DecisionTreeRegressor):
        raise TreeError(
            f"from_sklearn needs one scikit-learn decision tree, not a {type(estimator).__name__}. "
            "Pass a pipeline's last step, a search's best_estimator_ or one of a forest's "
            "estimators_. A TreeClassifier or TreeRegressor has its tree in tree_."
        )
    if not hasattr(estimator, "tree_"):
        raise TreeError(f"The {type(estimator).__name__} has no tree yet. Call its fit first.")
    if estimator.n_outputs_ != 1:
        raise TreeError(
            f"The tree predicts {estimator.n_outputs_} targets, but ours predict one. "
            "Fit a tree for each target."
        )
    # It sends an unseen category the way of a gap, which no split of ours does.
    if getattr(estimator, "is_categorical_", None) is not None:
        raise TreeError(
            "A tree fitted with categorical_features cannot be converted with equal predictions. "
            "Fit a TreeClassifier or TreeRegressor, which take categories as they are."
        )
    return estimator


def _schema(model: Any, columns: Iterable[str] | None) -> Schema[Hashable]:
    width = model.n_features_in_
    own = getattr(model, "feature_names_in_", [f"x{place}" for place in range(width)])
    names = distinct_names(own if columns is None else columns, "columns=")
    if len(names) != width:
        raise OptionError(f"columns= has {len(names)} names for {width} features. Name each one.")
    features = tuple(Column(name, "numeric") for name in names)
    if isinstance(model, DecisionTreeRegressor):
        return Schema(features, (), "regression")
    return Schema(features, tuple(map(plain, model.classes_)))


def _purpose(model: Any, schema: Schema[Hashable]) -> Purpose:
    # What "balanced" came to is not kept in the estimator, so those counts stay weighted.
    given = model.class_weight if isinstance(model.class_weight, Mapping) else {}
    name = {"log_loss": "entropy", "friedman_mse": "squared_error"}.get(
        model.criterion, model.criterion
    )
    weights = {label: given.get(label, 1.0) for label in schema.classes}
    return Purpose(
        criterion=next((known for known in CRITERIA if known == name), None), class_weights=weights
    )


def _float32_boundaries(thresholds: Floats) -> Floats:
    """Return for each threshold the greatest float64 that rounds to a float32 at or below it."""
    with np.errstate(over="ignore"):
        nearest = thresholds.astype(np.float32)
        below = np.where(nearest > thresholds, np.nextafter(nearest, -np.inf), nearest)
        halfway = (below.astype(np.float64) + np.nextafter(below, np.inf)) / 2
        rounds_down = halfway.astype(np.float32) == below
    return np.where(rounds_down, halfway, np.nextafter(halfway, -np.inf))


def _float32_spans(thresholds: Floats) -> Floats:
    """Return bounds that stand for the training values, so that a threshold prints short."""
    finite = np.where(np.isfinite(thresholds), thresholds, np.nan)[:, None]
    return np.asarray(finite + np.abs(finite) * np.finfo(np.float32).eps * np.array([-2, 2]))


def _statistics(model: Any, schema: Schema[Hashable], purpose: Purpose, order: Ints) -> Statistics:
    nodes = model.tree_
    values, weight = nodes.value[order, 0], nodes.weighted_n_node_samples[order]
    distribution = values[:, : len(schema.classes)]
    class_weights = class_weights_of(purpose, schema.classes)
    # Its impurities come by subtraction, so that of a pure node may be just off 0.
    is_pure = np.count_nonzero(distribution, axis=1) == 1
    return Statistics(
        target=values.argmax(axis=1).astype(np.float64) if schema.classes else values[:, 0],
        weight=weight,
        impurity=np.where(is_pure, 0.0, np.maximum(nodes.impurity[order], 0.0)),
        distribution=Sparse.of(distribution),
        counts=Sparse.of(
            distribution * weight[:, None] / np.where(class_weights, class_weights, 1)
        ),
    )
