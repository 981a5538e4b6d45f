"""Our trees as scikit-learn estimators, and its trees as ours. Needs the `sklearn` extra."""

from melon_fp.checks import check_extra

check_extra("sklearn", "sklearn")

from melon_fp.sklearn.conversion import from_sklearn
from melon_fp.sklearn.estimators import TreeClassifier, TreeRegressor

__all__ = ["TreeClassifier", "TreeRegressor", "from_sklearn"]
