"""The estimators: parameters in, a frozen tree out, and no logic of trees in between."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self, cast
from warnings import warn

import numpy as np
from attrs import define, field
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import accuracy_score
from sklearn.utils import Bunch
from sklearn.utils.validation import check_is_fitted

from melon_fp.arrays import Floats, Ints, S, read_only
from melon_fp.checks import NONE, between, one_of
from melon_fp.data.codebook import row_number
from melon_fp.data.labels import check_targets, refuse_respellings
from melon_fp.data.mismatch import Policy, Unseen
from melon_fp.data.table import Table
from melon_fp.data.vectors import Array
from melon_fp.errors import DataError
from melon_fp.evaluation.metrics import explained
from melon_fp.methods import Method, learn
from melon_fp.pruning.cost_complexity import prune_cost_complexity, pruning_path
from melon_fp.pruning.cutting import cut_all
from melon_fp.pruning.pessimistic import prune_pessimistic
from melon_fp.readers.build import table
from melon_fp.report.importance import importances
from melon_fp.sklearn import inputs
from melon_fp.tree.nodes import Tree
from melon_fp.tree.own_criterion import Impurity
from melon_fp.tree.packing import pack
from melon_fp.tree.routing import route, visits
from melon_fp.tree.traversal import depth

_RESPELT: Mapping[str | None, str | None] = {"log_loss": "entropy", "squared_error": None}
# The parameters that are fields of a recipe under the same name.
_LIMITS = (
    *("max_depth", "min_samples_split", "min_samples_leaf"),
    *("max_leaf_nodes", "min_impurity_decrease", "max_features"),
)


def _without_light_leaves(tree: Tree[Hashable], fraction: float) -> Tree[Hashable]:
    """Cut each split that gives a branch some of the tree's weight, but less than `fraction`."""
    packed = pack(tree)
    weight = packed.statistics.weight
    is_light = (weight > 0) & (weight < fraction * weight[0])
    return cut_all(tree, np.bincount(packed.parent[is_light], minlength=len(weight)) > 0)


@define(slots=False, eq=False, repr=False, kw_only=True)
class _TreeEstimator(BaseEstimator):  # type: ignore[misc]
    """All that the two estimators share."""

    method: Method = "auto"
    criterion: str | Impurity | None = None
    max_depth: int | None = None
    min_samples_split: float | None = None
    min_samples_leaf: float | None = None
    min_weight_fraction_leaf: float | None = None
    max_leaf_nodes: int | None = None
    min_impurity_decrease: float | None = None
    max_features: float | Literal["sqrt", "log2"] | None = None
    ccp_alpha: float | None = None
    leaf_cost: float | None = None
    time_limit: float | None = None
    monotonic_cst: Iterable[int] | Mapping[str, int] | None = None
    categorical_features: Iterable[str | int] | Literal["from_dtype"] | None = None
    weights_are_counts: bool = False
    unseen: Unseen = "auto"
    random_state: int | np.random.RandomState | None = None

    if TYPE_CHECKING:  # attrs would take it for a parameter.
        tree_: Tree[Hashable] = field(init=False)
    _criteria: ClassVar[tuple[str, ...]]

    def fit(self, X: object, y: object, sample_weight: object = None) -> Self:
        """Learn `tree_` from an array, a frame or a list of rows. Text, dates and gaps may stay."""
        alpha, least = self.ccp_alpha, self.min_weight_fraction_leaf
        (between(0, np.inf) | NONE).check(ccp_alpha=alpha)
        (between(0, 0.5) | NONE).check(min_weight_fraction_leaf=least)
        training = self._table(X, y, sample_weight)
        monotone = inputs.monotone_of(self.monotonic_cst, training.schema)
        tree = learn(
            training,
            self.method,
            {**self._options(), "monotone": monotone},
            will_be_pruned=alpha is not None,
            weights_are_counts=self.weights_are_counts,
            leaf_cost=self.leaf_cost,
            time_limit=self.time_limit,
            warn=partial(warn, category=ConvergenceWarning, stacklevel=3),
        )
        if self.method == "j48" and training.schema.classes:
            tree = prune_pessimistic(tree, training)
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

    def apply(self, X: object) -> Ints:
        """Return the node at which each row ends, or -1 if a gap shares it among branches.

        Nodes are numbered depth first from the root, 0, as the columns of `decision_path` are.
        """
        packed = pack(self._tree())
        return np.append(packed.spans[0], -1).take(self._applied(packed.stops, X))

    def decision_path(self, X: object) -> csr_matrix:
        """Return rows × nodes: 1 where a row passes, or its fraction if a gap shares it."""
        packed = pack(self._tree())
        cells = np.asarray(self._applied(packed.with_combinations, X), np.float64)
        rows, nodes, fractions = visits(route(packed.wiring, read_only(cells), passing=True))
        return csr_matrix(
            (fractions, (rows, packed.spans[0, nodes])), (len(cells), len(packed.first))
        )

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
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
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
                    "Those are options of melon_fp.table. For an estimator, drop or convert the "
                    "column in X, or list it in categorical_features."
                )
            raise

    def _label_options(self, targets: Array) -> dict[str, Any]:
        """Return the options of `table` that say what the targets are."""
        return {"task": "regression"}

    def _options(self) -> dict[str, object]:
        """Return the parameters as fields of a recipe, with None for those not set."""
        if not callable(criterion := self.criterion):  # The recipe checks a function.
            one_of([*self._criteria, None]).check(criterion=criterion)
            criterion = _RESPELT.get(criterion, criterion)
        return {
            **{name: getattr(self, name) for name in _LIMITS},
            "criterion": criterion,
            "seed": inputs.seed_of(self.random_state),
        }

    def _tree(self) -> Tree[Hashable]:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)  # It words the error.
        return self.tree_

    def _applied(self, method: Callable[[Floats], NDArray[S]], X: object) -> NDArray[S]:
        packed = pack(self._tree())
        policy: Policy = "estimator" if self.unseen == "auto" else self.unseen
        rows = inputs.new_rows(self, X, packed.features)
        return packed.apply(method, rows, policy)


@define(slots=False, eq=False, repr=False, kw_only=True)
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

    class_weight: Mapping[str, float] | Mapping[int, float] | Literal["balanced"] | None = None

    if TYPE_CHECKING:
        classes_: Array = field(init=False)
    _criteria = ("gini", "entropy", "log_loss", "gain_ratio")

    def predict(self, X: object) -> Array:
        """Return the class of each row."""
        return self._applied(partial(pack(self._tree()).named, names=self.classes_), X)

    def predict_proba(self, X: object) -> Floats:
        """Return the probabilities, as rows × `classes_`."""
        return self._applied(pack(self._tree()).outputs, X)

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
        refuse_respellings(self.classes_.tolist())
        return {"classes": self.classes_}

    def _options(self) -> dict[str, object]:
        weights, classes = self.class_weight, self.classes_.tolist()
        # A fold may lack a rare class. If every class has a weight, no other key can be a slip.
        if isinstance(weights, Mapping) and all(label in weights for label in classes):
            weights = {label: weights[label] for label in classes}
        return {**super()._options(), "class_weight": weights}


class TreeRegressor(RegressorMixin, _TreeEstimator):  # type: ignore[misc]
    """A regression tree, with `TreeClassifier`'s parameters but `class_weight`.

    >>> TreeRegressor(method="cart").fit([["S"], ["L"], ["L"]], [1.0, 2.0, 4.0]).predict([["L"]])
    array([3.])
    """

    if TYPE_CHECKING:
        tree_: Tree[float]
    _criteria = ("squared_error", "poisson")

    def predict(self, X: object) -> Floats:
        """Return the value for each row."""
        return self._applied(pack(self._tree()).verdicts, X)

    def score(self, X: object, y: object, sample_weight: object = None) -> float:
        """Return the share of the labels' variance that the tree explains: R²."""
        said = self.predict(X)
        truth, weights = inputs.checked_truth(y, sample_weight, len(said))
        check_targets(values := truth.astype(np.float64), row_number)
        return explained(values, said, weights) if np.count_nonzero(weights) > 1 else np.nan
