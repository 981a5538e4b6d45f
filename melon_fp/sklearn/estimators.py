"""The estimators: parameters in, a frozen tree out, and no logic of trees in between."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any, ClassVar, Literal, Self, TypeAlias, cast

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, clone
from sklearn.metrics import accuracy_score
from sklearn.utils import Bunch
from sklearn.utils.validation import check_is_fitted

from melon_fp.arrays import Floats
from melon_fp.data.build import table
from melon_fp.data.codebook import row_number
from melon_fp.data.labels import check_targets
from melon_fp.data.sources import Rows
from melon_fp.data.table import Table
from melon_fp.data.vectors import Array
from melon_fp.errors import DataError, OptionError
from melon_fp.evaluation.metrics import explained
from melon_fp.fitting.fit import fit
from melon_fp.growth.grower import grow
from melon_fp.growth.recipe import C45, CART, ID3, J48, Criterion, Recipe
from melon_fp.pruning.cost_complexity import prune_cost_complexity, pruning_path
from melon_fp.pruning.cutting import cut_all
from melon_fp.pruning.pessimistic import prune_pessimistic
from melon_fp.report.importance import importances
from melon_fp.sklearn import inputs
from melon_fp.tree.nodes import Tree
from melon_fp.tree.packed import Packed
from melon_fp.tree.packing import pack
from melon_fp.tree.prediction import blends_and_verdicts, predict_targets
from melon_fp.tree.traversal import depth

Method: TypeAlias = Literal["auto", "cart", "id3", "c45", "j48"]

_PRESETS: Mapping[str, type[Recipe]] = {
    "auto": CART,
    "cart": CART,
    "id3": ID3,
    "c45": C45,
    "j48": J48,
}
_FIT_OPTIONS = {"max_leaf_nodes": "max_leaves", "class_weight": "class_weight", "seed": "seed"}
# The parameters that are fields of a recipe under the same name.
_LIMITS = (
    *("max_depth", "min_samples_split", "min_samples_leaf"),
    *("max_leaf_nodes", "min_impurity_decrease", "max_features"),
)


def _learn(
    training: Table[Hashable], method: str, options: Mapping[str, Any], pruned: bool
) -> Tree[Hashable]:
    """Return the tree that a method learns. `options` holds the recipe fields that were set.

    "auto" is `fit`, or CART if the caller says how to grow the tree, or that it will be `pruned`.
    """
    if not isinstance(method, str) or method not in _PRESETS:
        raise OptionError(f"method must be one of {list(_PRESETS)}; got {method!r}.")
    if method == "auto" and not pruned and options.keys() <= _FIT_OPTIONS.keys():
        return fit(training, **{_FIT_OPTIONS[name]: value for name, value in options.items()})
    tree = grow(training, _PRESETS[method](**options))
    is_weka = method == "j48" and training.schema.task == "classification"
    return prune_pessimistic(tree, training) if is_weka else tree


def _without_light_leaves(tree: Tree[Hashable], fraction: float) -> Tree[Hashable]:
    """Cut each split that gives a branch some of the tree's weight, but less than `fraction`."""
    packed = pack(tree)
    weight = packed.statistics.weight
    is_light = (weight > 0) & (weight < fraction * weight[0])
    return cut_all(tree, np.bincount(packed.parent[is_light], minlength=len(weight)) > 0)


class _TreeEstimator(BaseEstimator):  # type: ignore[misc]
    """All that the two estimators share."""

    tree_: Tree[Hashable]
    # scikit-learn's criteria, by the recipe field that each stands for.
    _criteria: ClassVar[Mapping[str, Criterion | None]]

    def __init__(
        self,
        *,
        method: Method = "auto",
        criterion: str | None = None,
        max_depth: int | None = None,
        min_samples_split: float | None = None,
        min_samples_leaf: float | None = None,
        min_weight_fraction_leaf: float | None = None,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float | None = None,
        max_features: float | Literal["sqrt", "log2"] | None = None,
        ccp_alpha: float | None = None,
        categorical_features: Iterable[str | int] | None = None,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.method = method
        self.criterion = criterion
        self.max_depth = max_depth
        self.min_samples_split = min_samples_split
        self.min_samples_leaf = min_samples_leaf
        self.min_weight_fraction_leaf = min_weight_fraction_leaf
        self.max_leaf_nodes = max_leaf_nodes
        self.min_impurity_decrease = min_impurity_decrease
        self.max_features = max_features
        self.ccp_alpha = ccp_alpha
        self.categorical_features = categorical_features
        self.random_state = random_state

    def fit(self, X: object, y: object, sample_weight: object = None) -> Self:
        """Learn `tree_` from an array, a frame or a list of rows. Text, dates and gaps may stay."""
        alpha = inputs.checked_amount("ccp_alpha", self.ccp_alpha, np.inf)
        least = inputs.checked_amount(
            "min_weight_fraction_leaf", self.min_weight_fraction_leaf, 0.5
        )
        training = self._table(X, y, sample_weight)
        options = {name: value for name, value in self._options().items() if value is not None}
        tree = _learn(training, self.method, options, self.ccp_alpha is not None or bool(least))
        tree = _without_light_leaves(tree, least) if least else tree
        self.tree_ = prune_cost_complexity(tree, alpha) if alpha else tree
        return self

    def cost_complexity_pruning_path(
        self, X: object, y: object, sample_weight: object = None
    ) -> Mapping[str, Floats]:
        """Return a `Bunch` of the `ccp_alphas` at which the tree shrinks, and its `impurities`."""
        path = pruning_path(clone(self).set_params(ccp_alpha=0.0).fit(X, y, sample_weight).tree_)
        alphas, impurities = np.array([(step.alpha, step.impurity) for step in path]).T
        return cast("Mapping[str, Floats]", Bunch(ccp_alphas=alphas, impurities=impurities))

    @property
    def feature_importances_(self) -> Floats:
        """Each column's share of the fall in impurity."""
        return np.array(list(importances(self._tree()).values()))

    def get_depth(self) -> int:
        """Return the number of tests on the longest path."""
        return depth(self._tree())

    def get_n_leaves(self) -> int:
        """Return the number of leaves."""
        return int(np.count_nonzero(pack(self._tree()).tests.width == 0))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "tree_")

    def __sklearn_tags__(self) -> object:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _table(self, X: object, y: object, sample_weight: object) -> Table[Hashable]:
        rows, targets = inputs.training_rows(self, X), inputs.checked_targets(y)
        options: dict[str, Any] = {
            "categorical": inputs.named(self.categorical_features, rows),
            "weights": inputs.checked_weights(sample_weight, len(targets)),
            **self._label_options(targets),
        }
        try:
            return table(rows, targets, **options)
        except DataError as error:
            if "ignore=" in str(error) or "categorical=" in str(error):
                error.add_note(
                    "Those are options of melon_fp.table. For an estimator, drop or rename the "
                    "column in X, or list it in categorical_features."
                )
            raise

    def _label_options(self, targets: Array) -> dict[str, Any]:
        """Return the options of `table` that say what the targets are."""
        return {"task": "regression"}

    def _options(self) -> dict[str, object]:
        """Return the parameters as fields of a recipe, with None for those not set."""
        if self.criterion not in (None, *self._criteria):
            raise OptionError(
                f"criterion must be one of {list(self._criteria)}, or None; got {self.criterion!r}."
            )
        return {
            **{name: getattr(self, name) for name in _LIMITS},
            "criterion": self.criterion and self._criteria[self.criterion],
            "seed": inputs.seed_of(self.random_state),
        }

    def _tree(self) -> Tree[Hashable]:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)  # It words the error.
        return self.tree_

    def _packed_and_rows(self, X: object) -> tuple[Packed[Hashable], Rows]:
        packed = pack(self._tree())
        return packed, inputs.new_rows(self, X, packed.features)


class TreeClassifier(ClassifierMixin, _TreeEstimator):  # type: ignore[misc]
    """A classification tree for scikit-learn, which takes text, categories and gaps as they are.

    The parameters mean what they do for `DecisionTreeClassifier`; None leaves one to the `method`.
    Only `min_weight_fraction_leaf` differs: it cuts a split afterwards, and seeks no other.

    >>> model = TreeClassifier(method="cart").fit([["green", 0.7], ["dark", None]], ["good", "bad"])
    >>> model.tree_
    Split('x0', (('green',), ('dark',)), (Leaf('good'), Leaf('bad')))
    >>> model.predict([["dark", 0.4]]).tolist()
    ['bad']
    """

    classes_: Array
    _criteria: ClassVar[Mapping[str, Criterion | None]] = {
        "gini": "gini",
        "entropy": "entropy",
        "log_loss": "entropy",
        "gain_ratio": "gain_ratio",
    }

    def __init__(
        self,
        *,
        method: Method = "auto",
        criterion: str | None = None,
        max_depth: int | None = None,
        min_samples_split: float | None = None,
        min_samples_leaf: float | None = None,
        min_weight_fraction_leaf: float | None = None,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float | None = None,
        max_features: float | Literal["sqrt", "log2"] | None = None,
        ccp_alpha: float | None = None,
        class_weight: Mapping[str, float] | Mapping[int, float] | Literal["balanced"] | None = None,
        categorical_features: Iterable[str | int] | None = None,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        super().__init__(
            method=method,
            criterion=criterion,
            max_depth=max_depth,
            min_samples_split=min_samples_split,
            min_samples_leaf=min_samples_leaf,
            min_weight_fraction_leaf=min_weight_fraction_leaf,
            max_leaf_nodes=max_leaf_nodes,
            min_impurity_decrease=min_impurity_decrease,
            max_features=max_features,
            ccp_alpha=ccp_alpha,
            categorical_features=categorical_features,
            random_state=random_state,
        )
        self.class_weight = class_weight

    def predict(self, X: object) -> Array:
        """Return the class of each row."""
        places = predict_targets(*self._packed_and_rows(X))
        return self.classes_.take(places.astype(np.int64))

    def predict_proba(self, X: object) -> Floats:
        """Return the probabilities, as rows × `classes_`."""
        packed, rows = self._packed_and_rows(X)
        return blends_and_verdicts(packed, packed.encode_columns(rows))[0]

    def predict_log_proba(self, X: object) -> Floats:
        """Return the logarithms of the probabilities, with -inf for 0."""
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    def score(self, X: object, y: object, sample_weight: object = None) -> float:
        """Return the share of the weight that is labelled rightly."""
        said = self.predict(X)
        truth, weights = inputs.checked_truth(y, sample_weight, len(said))
        inputs.check_true_classes(truth)
        if (right := said == truth).any() or truth.item(0) in self.classes_.tolist():
            return float(right @ weights / weights.sum())
        return float(accuracy_score(truth, said))  # It explains labels of the wrong kind.

    def _label_options(self, targets: Array) -> dict[str, Any]:
        self.classes_ = inputs.sorted_classes(targets)
        return {"classes": self.classes_}

    def _options(self) -> dict[str, object]:
        weights, classes = self.class_weight, self.classes_.tolist()
        # A fold may lack a rare class. If every class has a weight, no other key can be a slip.
        if isinstance(weights, Mapping) and all(label in weights for label in classes):
            weights = {label: weights[label] for label in classes}
        return {**super()._options(), "class_weight": weights}


class TreeRegressor(RegressorMixin, _TreeEstimator):  # type: ignore[misc]
    """A regression tree by squared error, with `TreeClassifier`'s parameters but `class_weight`.

    >>> TreeRegressor(method="cart").fit([["S"], ["L"], ["L"]], [1.0, 2.0, 4.0]).predict([["L"]])
    array([3.])
    """

    tree_: Tree[float]
    _criteria: ClassVar[Mapping[str, Criterion | None]] = {"squared_error": None}

    def predict(self, X: object) -> Floats:
        """Return the value for each row."""
        return predict_targets(*self._packed_and_rows(X))

    def score(self, X: object, y: object, sample_weight: object = None) -> float:
        """Return the share of the labels' variance that the tree explains: R²."""
        said = self.predict(X)
        truth, weights = inputs.checked_truth(y, sample_weight, len(said))
        check_targets(values := truth.astype(np.float64), row_number)
        return explained(values, said, weights) if np.count_nonzero(weights) > 1 else np.nan
