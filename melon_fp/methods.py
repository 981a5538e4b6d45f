"""The learners that the command and the estimators know by name."""

from collections.abc import Callable, Mapping
from typing import Any, Literal, TypeAlias

from melon_fp.checks import one_of
from melon_fp.data.schema import Y
from melon_fp.data.table import Table
from melon_fp.errors import OptionError
from melon_fp.fitting.fit import fit_within
from melon_fp.growth.grower import grow
from melon_fp.growth.recipe import C45, CART, ID3, J48
from melon_fp.optimal.optimum import TIME_LIMIT, gap_text, optimal_within
from melon_fp.pruning.editing import relabel
from melon_fp.tree.nodes import Tree
from melon_fp.tree.purpose import Costs

Method: TypeAlias = Literal["auto", "id3", "c45", "cart", "j48", "optimal"]

_RECIPES = {"auto": CART, "id3": ID3, "c45": C45, "cart": CART, "j48": J48, "optimal": CART}
# What `fit` cannot mean. It also chooses its own criterion for classes.
_GREEDY = {"min_impurity_decrease", "max_features"}


def learn(
    table: Table[Y],
    method: Method,
    fields: Mapping[str, Any],
    *,
    will_be_pruned: bool,
    weights_are_counts: bool,
    leaf_cost: float | None,
    time_limit: float | None,
    warn: Callable[[str], object],
    costs: Costs | None = None,
    validation: Table[object] | None = None,
) -> Tree[Y]:
    """Return the tree that a method learns, with those of a recipe's `fields` that are not None.

    "auto" is `fit`, or CART if the caller says how to choose splits or will prune the tree.
    """
    one_of(_RECIPES).check(method=method)
    given = {name: value for name, value in fields.items() if value is not None}
    is_greedy = given.keys() & _GREEDY or (table.schema.classes and "criterion" in given)
    if method == "optimal":
        seconds = TIME_LIMIT if time_limit is None else time_limit
        given.pop("seed", None)  # The search draws nothing.
        found = optimal_within(table, CART(**given), costs, leaf_cost or 0, seconds)
        if not found.is_optimal:
            warn(gap_text(found))
        tree = found.tree
    elif leaf_cost is not None or time_limit is not None:
        raise OptionError('leaf_cost and time_limit need method="optimal".')
    elif method == "auto" and not (will_be_pruned or is_greedy):
        recipe = CART(**{"criterion": "entropy", **given})
        return fit_within(table, recipe, costs, weights_are_counts)
    else:
        tree = grow(table, _RECIPES[method](**given), validation=validation)
    return relabel(tree, costs=costs) if costs else tree
