"""The choices that shape a tree, and the classic learners as presets."""

from collections.abc import Hashable, Mapping
from numbers import Integral
from typing import Literal, TypeAlias, cast, get_args

from attrs import field, fields, frozen
from pyrsistent import pmap

from melon_fp.checks import AMOUNT, FLAG, NONE, SHARE, Allowed, one_of, whole
from melon_fp.data.schema import Task
from melon_fp.errors import OptionError
from melon_fp.growth.measures import entropy, gini
from melon_fp.tree.criteria import CRITERIA, CriterionName
from melon_fp.tree.own_criterion import Impurity
from melon_fp.tree.purpose import MONOTONE, WEIGHTS, ClassWeights, Monotone

# How a split is selected: by the fall in an impurity, or by a ratio.
Selection: TypeAlias = Literal[CriterionName, "gain_ratio", "c45", "j48"]
Branching: TypeAlias = Literal["multiway", "binary"]
Missing: TypeAlias = Literal["share", "learn"]
Thresholds: TypeAlias = Literal["midpoint", "observed"]
ClassWeight: TypeAlias = Mapping[Hashable, float] | Literal["balanced"] | None

SIZE = whole(1) | SHARE
_SELECTION, _BRANCHING, _MISSING, _THRESHOLDS = (
    one_of(get_args(choices)) for choices in (Selection, Branching, Missing, Thresholds)
)
_FUNCTION = Allowed(
    "a hashable function of the class weights", lambda f: callable(f) and isinstance(f, Hashable)
)
_SELECTION |= _FUNCTION


def _frozen_weights(weights: ClassWeights | Literal["balanced"] | None) -> ClassWeight:
    return cast(ClassWeight, pmap(weights) if isinstance(weights, Mapping) else weights)


def _in_order(value: object) -> object:
    """Return a field for showing. A `pmap`'s own order changes with the hash seed."""
    return dict(sorted(value.items(), key=repr)) if isinstance(value, Mapping) else value


@frozen(kw_only=True, eq=False, repr=False)
class Recipe:
    """How to grow a tree. Recipes with equal fields are equal, whatever their preset.

    The limits are off by default, and mean what they mean in scikit-learn. The two `min_samples`
    count rows, a shared row by its fraction; a float is a share of the table's rows. `criterion`
    may be a function from the weights of the classes, in the table's order, to an impurity.

    >>> CART(max_depth=3, class_weight={"b": 2, "c": 1, "a": 3})
    CART(max_depth=3, class_weight={'a': 3, 'b': 2, 'c': 1})
    >>> CART(criterion="entropy", branching="multiway", missing="share") == ID3()
    True
    """

    criterion: Selection | Impurity = field(default="gini", validator=_SELECTION)
    branching: Branching = field(default="binary", validator=_BRANCHING)
    missing: Missing = field(default="learn", validator=_MISSING)
    thresholds: Thresholds = field(default="midpoint", validator=_THRESHOLDS)
    collapse: bool = field(default=False, validator=FLAG)
    min_cases: float = field(default=0, validator=AMOUNT)
    max_depth: int | None = field(default=None, validator=whole(0) | NONE)
    min_samples_split: float | None = field(default=None, validator=SIZE | NONE)
    min_samples_leaf: float | None = field(default=None, validator=SIZE | NONE)
    max_leaf_nodes: int | None = field(default=None, validator=whole(1) | NONE)
    min_impurity_decrease: float = field(default=0.0, validator=AMOUNT)
    class_weight: ClassWeight = field(
        default=None, converter=_frozen_weights, validator=WEIGHTS | one_of(["balanced", None])
    )
    monotone: Monotone | None = field(default=None, validator=MONOTONE)
    max_features: float | Literal["sqrt", "log2"] | None = field(
        default=None, validator=SIZE | one_of(["sqrt", "log2", None])
    )
    seed: int = field(default=0, validator=whole(0))
    max_terms: int = field(default=1, validator=whole(1))
    indicators: bool = field(default=False, validator=FLAG)

    def __attrs_post_init__(self) -> None:
        if self.criterion in (entropy, gini):
            name = "entropy" if self.criterion is entropy else "gini"
            raise OptionError(f"{name} takes labels, not class weights. Write criterion={name!r}.")
        by_gain = callable(self.criterion) or self.criterion in CRITERIA
        if self.max_terms > 1 and not (by_gain and self.thresholds == "midpoint"):
            raise OptionError(
                "max_terms above 1 needs a criterion that is no ratio, and thresholds 'midpoint'; "
                f"got {self.criterion!r} and {self.thresholds!r}."
            )

    def __eq__(self, other: object) -> bool:
        return self._key() == other._key() if isinstance(other, Recipe) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._key())

    def __repr__(self) -> str:
        values = ((option, getattr(self, option.name)) for option in fields(type(self)))
        changed = (
            f"{option.name}={_in_order(value)!r}"
            for option, value in values
            if value != option.default
        )
        return f"{type(self).__name__}({', '.join(changed)})"

    def _key(self) -> tuple[object, ...]:
        # 1 is one row or column and 1.0 is all of them, though Python holds them equal.
        values = (getattr(self, option.name) for option in fields(Recipe))
        sizes = (self.min_samples_split, self.min_samples_leaf, self.max_features)
        return (*values, *(isinstance(size, Integral) for size in sizes))


@frozen(kw_only=True, eq=False, repr=False)
class ID3(Recipe):
    """Information gain, a branch per category, and rows with gaps shared (section 4.2.1)."""

    criterion: Selection | Impurity = field(default="entropy", validator=_SELECTION)
    branching: Branching = field(default="multiway", validator=_BRANCHING)
    missing: Missing = field(default="share", validator=_MISSING)


@frozen(kw_only=True, eq=False, repr=False)
class C45(Recipe):
    """As `ID3`, by the best gain ratio among features with at least the mean gain (4.2.2)."""

    criterion: Selection | Impurity = field(default="c45", validator=_SELECTION)
    branching: Branching = field(default="multiway", validator=_BRANCHING)
    missing: Missing = field(default="share", validator=_MISSING)


@frozen(kw_only=True, eq=False, repr=False)
class J48(Recipe):
    """C4.5 Release 8, as Weka's J48 grows it. The tree is unpruned: see `prune_pessimistic`.

    >>> from melon_fp import datasets, grow
    >>> grow(datasets.watermelon("3.0-alpha", language="en"), J48(max_depth=1))
    ThresholdSplit('sugar', 0.103, (Leaf('no'), Leaf('yes')))
    """

    criterion: Selection | Impurity = field(default="j48", validator=_SELECTION)
    branching: Branching = field(default="multiway", validator=_BRANCHING)
    missing: Missing = field(default="share", validator=_MISSING)
    thresholds: Thresholds = field(default="observed", validator=_THRESHOLDS)
    collapse: bool = field(default=True, validator=FLAG)
    min_cases: float = field(default=2, validator=AMOUNT)


@frozen(kw_only=True, eq=False, repr=False)
class CART(Recipe):
    """The Gini index, two branches, and each gap sent down the best one (section 4.2.3)."""


@frozen(kw_only=True, eq=False, repr=False)
class Oblique(Recipe):
    """As `CART` by information gain, and a split may test a sum of numeric columns (4.5).

    >>> from melon_fp import grow, table
    >>> grid = [(x, y) for x in range(6) for y in range(6)]
    >>> grow(table(grid, [x + y > 5 for x, y in grid]), Oblique())
    ThresholdSplit(Linear({'x0': 1.0, 'x1': 1.0}), 5.5, (Leaf(False), Leaf(True)))
    """

    criterion: Selection | Impurity = field(default="entropy", validator=_SELECTION)
    max_terms: int = field(default=6, validator=whole(1))


def criterion_name(recipe: Recipe, task: Task) -> CriterionName:
    """Return the impurity that a recipe goes by. The ratios are all of entropy."""
    name: CriterionName = next((name for name in CRITERIA if name == recipe.criterion), "entropy")
    return "squared_error" if task == "regression" and CRITERIA[name].classifies else name
