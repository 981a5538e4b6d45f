"""A criterion that the caller wrote: a function from the weights of the classes to an impurity."""

import math
from collections.abc import Callable, Sequence
from numbers import Real
from typing import Self, TypeAlias

import numpy as np

from melon_fp.arrays import Floats
from melon_fp.errors import OptionError
from melon_fp.tree.criteria import OWN, Criterion

Impurity: TypeAlias = Callable[[tuple[float, ...]], float]

# A subtraction may leave this much where it should leave 0.
_ROUNDING = 1e-12


class OwnCriterion(Criterion):
    """Carries the function. Only the plain tier can call it."""

    function: Impurity

    @classmethod
    def of(cls, function: Impurity) -> Self:
        """Return the criterion that goes by a function."""
        criterion = cls(OWN, classifies=True)
        criterion.function = function
        return criterion

    def impurity(self, weights: Sequence[float]) -> float:
        """Return the function's value, checked. It is not asked about a set of no rows."""
        if not any(weights := tuple(weights)):
            return 0.0
        try:
            value = self.function(weights)
        except Exception as error:
            raise self._refusal(f"raised {error!r}", weights) from error
        if not (isinstance(value, float | Real) and -_ROUNDING <= value < math.inf):
            raise self._refusal(f"returned {value!r}", weights)
        return max(0.0, float(value))

    def impurities(self, weights: Floats) -> Floats:
        """Return the impurity of each set of class weights, which lie along the last axis."""
        sets = weights.reshape(-1, weights.shape[-1]).tolist()
        return np.reshape([*map(self.impurity, sets)], weights.shape[:-1])

    def _refusal(self, what: str, weights: Sequence[float]) -> OptionError:
        name = getattr(self.function, "__name__", self.function)
        return OptionError(
            f"The criterion {name} {what} for the class weights {weights}. It must take one "
            "sequence of weights, of which some may be 0, and return a finite number from 0 up."
        )


class AtNode(Criterion):
    """An own criterion at one node, where the search scales the classes and skips absent ones."""

    _own: OwnCriterion
    _slots: list[tuple[int, float]]  # each one's class, and the mass that is only rounding
    _classes: int
    _scale: float

    @classmethod
    def of(cls, own: OwnCriterion, counts: Floats, masses: Floats, scale: float) -> Self:
        """Return the criterion for a node with `counts` by class and `masses` by slot."""
        criterion = cls(*own)
        criterion._own, criterion._classes, criterion._scale = own, len(counts), scale
        held = counts.nonzero()[0].tolist()
        criterion._slots = [*zip(held, (masses * _ROUNDING).tolist(), strict=False)]
        return criterion

    def gain(self, node: Floats, *children: Floats) -> float:
        """Return what some children add to the gain, from the masses of their slots."""
        before = self._impurity(node)
        return sum(sum(child.tolist()) * (before - self._impurity(child)) for child in children)

    def _impurity(self, masses: Floats) -> float:
        weights = [0.0] * self._classes
        for (position, noise), mass in zip(self._slots, masses.tolist(), strict=True):
            weights[position] = mass / self._scale if mass > noise else 0.0
        return self._own.impurity(weights)
