"""What a model was learnt for, and how it turns probabilities into a label."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from itertools import chain, compress
from typing import Protocol

import numpy as np
from attrs import evolve, field, frozen

from melon_fp.arrays import Floats, Ints, Sparse
from melon_fp.checks import AMOUNT, NONE, Allowed, between, is_finite, one_of
from melon_fp.data.schema import Schema
from melon_fp.data.table import distinct_names, places_of
from melon_fp.errors import OptionError, TreeError
from melon_fp.frozen_map import FrozenMap
from melon_fp.tiers import InPlaceKernel, helper
from melon_fp.tree.criteria import CRITERIA, GINI, SQUARED_ERROR, Criterion, CriterionName

PROBABILITY_TOLERANCE = 1e-9


class ClassWeights(Protocol):
    """Any mapping from classes to weights. `Mapping` would insist on one type of key."""

    def items(self) -> Iterable[tuple[Hashable, float]]: ...


class Costs(Protocol):
    """A mapping from (true class, predicted class) to what that mistake costs."""

    def items(self) -> Iterable[tuple[tuple[Hashable, Hashable], float]]: ...


def _is_mistake(pair: object, cost: object) -> bool:
    is_pair = isinstance(pair, tuple) and len(pair) == 2 and pair[0] != pair[1]
    return is_pair and is_finite(cost) and cost > 0


WEIGHTS = Allowed(
    "a mapping from classes to finite weights from 0 up",
    lambda given: isinstance(given, Mapping) and all(map(AMOUNT.allows, given.values())),
)
_COSTS = Allowed(
    "a mapping from two classes, (true, predicted), to a cost above 0",
    lambda given: isinstance(given, Mapping) and all(map(_is_mistake, given, given.values())),
)


def _weights(given: ClassWeights) -> Mapping[Hashable, float]:
    WEIGHTS.check(class_weights=given)
    return FrozenMap((label, float(weight)) for label, weight in given.items() if weight != 1)


def _costs(given: Costs | None) -> Mapping[tuple[Hashable, Hashable], float]:
    (_COSTS | NONE).check(costs=given)
    return FrozenMap((pair, float(cost)) for pair, cost in (given.items() if given else ()))


def _names(given: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(distinct_names(given, "Monotone")))


@frozen(kw_only=True)
class Monotone:
    """Columns in which a prediction may only rise, `up`, or only fall, `down`.

    For classes it is the probability of `positive`. It holds on every row, whatever gaps the other
    columns have.

    >>> Monotone(up=["debt"], down=["income"], positive="default").up
    ('debt',)
    """

    up: tuple[str, ...] = field(default=(), converter=_names)
    down: tuple[str, ...] = field(default=(), converter=_names)
    positive: Hashable = None

    def __attrs_post_init__(self) -> None:
        distinct_names(self.up + self.down, "Monotone")


MONOTONE = Allowed("a Monotone", lambda given: isinstance(given, Monotone)) | NONE


def directions_of(monotone: Monotone | None, schema: Schema[object]) -> Ints:
    """Return for each column 1 if predictions must rise with it, -1 if they must fall, else 0."""
    directions = np.zeros(len(schema.columns), np.int64)
    if monotone is None:
        return directions
    if monotone.positive not in (schema.classes or [None]):
        wanted = f"one of {list(schema.classes)}" if schema.classes else "None for regression"
        raise OptionError(f"To be monotone, positive must be {wanted}; got {monotone.positive!r}.")
    directions[places_of(monotone.up, schema.names)] = 1
    directions[places_of(monotone.down, schema.names)] = -1
    for column in compress(schema.columns, directions):
        if column.kind == "categorical":
            raise OptionError(
                f"Column {column.name!r} holds categories, which have no order to be monotone in. "
                "Give the table their order with ordinal=."
            )
    return directions


@frozen(kw_only=True)
class Purpose:
    """What a model was learnt for. Its nodes share one, and every transform and export obeys it.

    The decision rule is the likeliest class; or `positive` wherever its probability reaches
    `cutoff`; or the class with the least expected cost, where a mistake not in `costs` costs 1.
    A tree that was written by hand has no `criterion`.

    >>> from melon_fp import CART, datasets, grow
    >>> purpose = grow(datasets.watermelon("2.0"), CART(class_weight={"是": 3})).purpose
    >>> purpose.criterion, purpose.class_weights, purpose.cutoff
    ('gini', {'是': 3.0}, None)
    """

    criterion: CriterionName | None = field(default=None, validator=one_of([*CRITERIA, None]))
    class_weights: Mapping[Hashable, float] = field(default=FrozenMap(), converter=_weights)
    monotone: Monotone | None = field(default=None, validator=MONOTONE)
    positive: Hashable = None
    cutoff: float | None = field(default=None, validator=between(0, 1) | NONE)
    costs: Mapping[tuple[Hashable, Hashable], float] = field(default=None, converter=_costs)

    def __attrs_post_init__(self) -> None:
        if self.costs and self.cutoff is not None:
            raise OptionError("A model has one decision rule. Give either a cutoff or costs.")


def has_rule(purpose: Purpose) -> bool:
    """Say whether labels follow from anything but the likeliest class."""
    return purpose.cutoff is not None or bool(purpose.costs)


def with_rule(purpose: Purpose, rule: Purpose) -> Purpose:
    """Return a purpose with the decision rule of another."""
    return evolve(purpose, positive=rule.positive, cutoff=rule.cutoff, costs=rule.costs)


def check_classes(purpose: Purpose, classes: Sequence[object]) -> None:
    """Refuse a purpose that speaks of classes that the model lacks."""
    if purpose.cutoff is not None and purpose.positive not in classes:
        raise OptionError(f"positive is {purpose.positive!r}, but the classes are {list(classes)}.")
    for pair in purpose.costs:
        if not all(label in classes for label in pair):
            raise OptionError(
                f"costs names {pair!r}, but needs (true, predicted): two of {classes}."
            )
    if purpose.criterion and CRITERIA[purpose.criterion].classifies != bool(classes):
        task = "regression" if classes else "classification"
        raise OptionError(f"criterion {purpose.criterion!r} is for {task}. Choose another.")


def with_class_names(
    purpose: Purpose, classes: Sequence[Hashable], name: Callable[[Hashable], Hashable]
) -> Purpose:
    """Return a purpose for renamed classes. Those that it tells apart may not be merged."""
    weights = {(name(label), purpose.class_weights.get(label, 1.0)) for label in classes}
    names = list(map(name, classes))
    singled_out = [purpose.positive] if purpose.cutoff is not None else [*chain(*purpose.costs)]
    if monotone := purpose.monotone:
        singled_out.append(monotone.positive)
        monotone = evolve(monotone, positive=name(monotone.positive))
    if len(weights) > len(set(names)) or any(names.count(name(y)) > 1 for y in singled_out):
        raise TreeError(
            "Classes that the tree's purpose tells apart cannot be merged. "
            "Merge them in the table, and learn again."
        )
    return evolve(
        purpose,
        class_weights={name(y): purpose.class_weights.get(y, 1.0) for y in classes},
        monotone=monotone,
        positive=None if purpose.cutoff is None else name(purpose.positive),
        costs={(name(true), name(said)): cost for (true, said), cost in purpose.costs.items()},
    )


def criterion_of(purpose: Purpose, classes: Sequence[object]) -> Criterion:
    """Return the criterion, or the usual one for a tree that was written by hand."""
    return CRITERIA[purpose.criterion] if purpose.criterion else GINI if classes else SQUARED_ERROR


def class_weights_of(purpose: Purpose, classes: Sequence[Hashable]) -> Floats:
    """Return the weight of each class."""
    return np.array([purpose.class_weights.get(label, 1.0) for label in classes], np.float64)


def cost_matrix(purpose: Purpose, classes: Sequence[object]) -> Floats:
    """Return true × predicted classes of costs. A cut-off has those that it is best for."""
    matrix = 1 - np.eye(len(classes))
    for (true, predicted), cost in purpose.costs.items():
        matrix[classes.index(true), classes.index(predicted)] = cost
    if purpose.cutoff is not None:
        matrix[classes.index(purpose.positive)] *= 2 * (1 - purpose.cutoff)
        matrix[:, classes.index(purpose.positive)] *= 2 * purpose.cutoff
    return matrix


def stakes_of(purpose: Purpose, classes: Sequence[object]) -> Floats:
    """Return the mean cost of mistaking each class (Breiman's altered priors)."""
    if len(classes) < 2 or not has_rule(purpose):
        return np.ones(len(classes))
    return np.asarray(cost_matrix(purpose, classes).sum(axis=1) / (len(classes) - 1))


def merits_of(purpose: Purpose, classes: Sequence[object], chances: Floats) -> Floats:
    """Return rows × classes of merits, of which the decision rule takes the greatest.

    Merits are linear in the probabilities, so a row that is shared among leaves can blend either.
    """
    if purpose.costs:
        costs = cost_matrix(purpose, classes)
        return np.asarray(1 - chances @ (costs / costs.max()))
    if purpose.cutoff is None:
        return chances
    # So steep that within the tolerance it climbs from 0 to above every probability.
    merits, positive = chances.copy(), classes.index(purpose.positive)
    merits[:, positive] = 2 + (chances[:, positive] - purpose.cutoff) * 2 / PROBABILITY_TOLERANCE
    return merits


def decide(purpose: Purpose, classes: Sequence[object], outputs: Floats) -> Floats:
    """Return the verdict on each row of outputs: a class's position, or its one value."""
    if not classes:
        return outputs[:, 0]
    merits = merits_of(purpose, classes, outputs).flatten()
    bounds = np.arange(0, len(merits) + 1, len(classes))
    return _best_items(bounds, merits).astype(np.float64)


def decide_sparse(purpose: Purpose, classes: Sequence[object], chances: Sparse) -> Floats:
    """Do as `decide` does, for rows of which none is empty."""
    if has_rule(purpose):
        return decide(purpose, classes, chances.dense())
    best = chances.bounds[:-1] + _best_items(chances.bounds, chances.values)
    return np.asarray(chances.columns[best], np.float64)


@helper
def earliest_best(merits: Floats, tolerance: float) -> int:
    """Return the first position whose merit is as good as the best. This is the one tie rule."""
    best, winner = -np.inf, 0
    for k in range(len(merits)):
        best = max(best, merits[k])
    for k in range(len(merits) - 1, -1, -1):
        winner = k if merits[k] >= best - tolerance else winner
    return winner


def _best_items(bounds: Ints, merits: Floats) -> Ints:
    best = np.empty(len(bounds) - 1, np.int64)
    _find_best[len(merits) // 4](bounds, merits, best)
    return best


@InPlaceKernel
def _find_best(bounds: Ints, merits: Floats, best: Ints) -> None:
    for row in range(len(best)):
        best[row] = earliest_best(merits[bounds[row] : bounds[row + 1]], PROBABILITY_TOLERANCE)
