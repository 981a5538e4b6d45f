"""The choices that shape a tree, and the classic learners as presets."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from math import inf
from numbers import Integral, Real
from typing import Literal, Protocol, TypeAlias, cast, get_args

from attrs import field, fields, frozen
from pyrsistent import pmap

from melon_fp.errors import OptionError

Criterion: TypeAlias = Literal["entropy", "gain_ratio", "c45", "j48", "gini"]
Branching: TypeAlias = Literal["multiway", "binary"]
Missing: TypeAlias = Literal["share", "learn"]
Thresholds: TypeAlias = Literal["midpoint", "observed"]
ClassWeight: TypeAlias = Mapping[Hashable, float] | Literal["balanced"] | None


class ClassWeights(Protocol):
    """Any mapping from classes to weights. `Mapping` would insist on one type of key."""

    def items(self) -> Iterable[tuple[Hashable, float]]: ...


def _frozen_weights(weights: ClassWeights | Literal["balanced"] | None) -> ClassWeight:
    return cast(ClassWeight, pmap(weights) if isinstance(weights, Mapping) else weights)


def _in_order(value: object) -> object:
    """Return a field for showing. A `pmap`'s own order changes with the hash seed."""
    return dict(sorted(value.items(), key=repr)) if isinstance(value, Mapping) else value


@frozen(kw_only=True, eq=False, repr=False)
class Recipe:
    """How to grow a tree. Recipes with equal fields are equal, whatever their preset.

    The limits are off by default, and mean what they mean in scikit-learn. The two `min_samples`
    count rows, a shared row by its fraction; a float is a share of the table's rows.

    >>> CART(max_depth=3, class_weight={"b": 2, "c": 1, "a": 3})
    CART(max_depth=3, class_weight={'a': 3, 'b': 2, 'c': 1})
    >>> CART(criterion="entropy", branching="multiway", missing="share") == ID3()
    True
    """

    criterion: Criterion = "gini"
    branching: Branching = "binary"
    missing: Missing = "learn"
    thresholds: Thresholds = "midpoint"
    collapse: bool = False
    min_cases: float = 0
    max_depth: int | None = None
    min_samples_split: float | None = None
    min_samples_leaf: float | None = None
    max_leaf_nodes: int | None = None
    min_impurity_decrease: float = 0.0
    class_weight: ClassWeight = field(default=None, converter=_frozen_weights)
    max_features: float | Literal["sqrt", "log2"] | None = None
    seed: int = 0
    max_terms: int = 1
    indicators: bool = False

    def __attrs_post_init__(self) -> None:
        for name, (wanted, allows) in _ALLOWED.items():
            if not allows(value := getattr(self, name)):
                raise OptionError(f"{name} must be {wanted}; got {value!r}.")
        by_gain = self.criterion in ("gini", "entropy") and self.thresholds == "midpoint"
        if self.max_terms > 1 and not by_gain:
            raise OptionError(
                "max_terms above 1 needs criterion 'gini' or 'entropy' and thresholds 'midpoint'; "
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
        values = (getattr(self, name) for name in _ALLOWED)
        sizes = (self.min_samples_split, self.min_samples_leaf, self.max_features)
        return (*values, *(isinstance(size, Integral) for size in sizes))


@frozen(kw_only=True, eq=False, repr=False)
class ID3(Recipe):
    """Information gain, a branch per category, and rows with gaps shared (section 4.2.1)."""

    criterion: Criterion = "entropy"
    branching: Branching = "multiway"
    missing: Missing = "share"


@frozen(kw_only=True, eq=False, repr=False)
class C45(Recipe):
    """As `ID3`, by the best gain ratio among features with at least the mean gain (4.2.2)."""

    criterion: Criterion = "c45"
    branching: Branching = "multiway"
    missing: Missing = "share"


@frozen(kw_only=True, eq=False, repr=False)
class J48(Recipe):
    """C4.5 Release 8, as Weka's J48 grows it. The tree is unpruned: see `prune_pessimistic`.

    >>> from melon_fp import datasets, grow
    >>> grow(datasets.watermelon("3.0-alpha", language="en"), J48(max_depth=1))
    ThresholdSplit('sugar', 0.103, (Leaf('no'), Leaf('yes')))
    """

    criterion: Criterion = "j48"
    branching: Branching = "multiway"
    missing: Missing = "share"
    thresholds: Thresholds = "observed"
    collapse: bool = True
    min_cases: float = 2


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

    criterion: Criterion = "entropy"
    max_terms: int = 6


_Rule: TypeAlias = tuple[str, Callable[[object], bool]]


def _is_number(value: object, kind: type = Real, least: float = 0) -> bool:
    is_kind = isinstance(value, kind) and not isinstance(value, bool)
    return is_kind and least <= cast(float, value) < inf


def _one_of(choices: object) -> _Rule:
    names = get_args(choices)
    return f"one of {', '.join(map(repr, names))}", lambda value: value in names


def _limit(least: int) -> _Rule:
    wanted = f"a whole number from {least} up, or None for no limit"
    return wanted, lambda value: value is None or _is_number(value, Integral, least)


def _size(*names: str) -> _Rule:
    def allows(value: object) -> bool:
        is_share = _is_number(value) and 0 < cast(float, value) <= 1
        return is_share or _is_number(value, Integral, 1) or value in (None, *names)

    named = "".join(f"{name!r}, " for name in names)
    return f"a whole number from 1 up, a share above 0 and up to 1.0, {named}or None", allows


def _is_class_weight(value: object) -> bool:
    if isinstance(value, Mapping):
        return all(map(_is_number, value.values()))
    return value is None or (isinstance(value, str) and value == "balanced")


_FLAG: _Rule = ("True or False", lambda value: isinstance(value, bool))
_ALLOWED: Mapping[str, _Rule] = {
    "criterion": _one_of(Criterion),
    "branching": _one_of(Branching),
    "missing": _one_of(Missing),
    "thresholds": _one_of(Thresholds),
    "collapse": _FLAG,
    "min_cases": ("a finite number from 0 up", _is_number),
    "max_depth": _limit(0),
    "min_samples_split": _size(),
    "min_samples_leaf": _size(),
    "max_leaf_nodes": _limit(1),
    "min_impurity_decrease": ("a finite number from 0 up", _is_number),
    "class_weight": (
        "'balanced', None, or a mapping from classes to finite weights from 0 up",
        _is_class_weight,
    ),
    "max_features": _size("sqrt", "log2"),
    "seed": ("a whole number from 0 up", lambda value: _is_number(value, Integral)),
    "max_terms": ("a whole number from 1 up", lambda value: _is_number(value, Integral, 1)),
    "indicators": _FLAG,
}
