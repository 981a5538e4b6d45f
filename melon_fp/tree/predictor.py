"""The one protocol by which trees and ensembles predict."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Generic, cast

import numpy as np
from numpy.typing import NDArray

from melon_fp.arrays import Floats, S
from melon_fp.data.encoding import RowEncoders, encode_rows
from melon_fp.data.mismatch import Policy, Unseen
from melon_fp.data.rows import Row
from melon_fp.data.schema import Schema, Y_co
from melon_fp.data.sources import Rows
from melon_fp.frozen_map import FrozenMap
from melon_fp.tree.purpose import Purpose, decide

# An array that must be converted goes in blocks that stay in the processor's cache.
_CONVERTED_CELLS = 1 << 19


class Predictor(ABC, Generic[Y_co]):
    """A model in arrays. Its methods take `cells`: encoded rows × the schema's columns."""

    schema: Schema[Y_co]
    purpose: Purpose

    @property
    @abstractmethod
    def needed(self) -> frozenset[str]:
        """The names of the columns that the model tests."""

    @property
    def by_position(self) -> bool:
        """Whether it knows the order of its columns."""
        return True

    @abstractmethod
    def outputs(self, cells: Floats) -> Floats:
        """Return rows × classes of probabilities, or one column of values."""

    def verdicts(self, cells: Floats) -> Floats:
        """Return each row's predicted value, or the position of its predicted class."""
        return decide(self.purpose, self.schema.classes, self.outputs(cells))

    def labels(self, cells: Floats) -> NDArray[np.object_]:
        """Return each row's label."""
        return self.labels_of(self.verdicts(cells))

    def named(self, cells: Floats, names: NDArray[S]) -> NDArray[S | np.float64]:
        """Return for each row the one of `names` that stands for its class, or else its value."""
        verdicts = self.verdicts(cells)
        return names.take(verdicts.astype(np.int64)) if self.schema.classes else verdicts

    def chances(self, cells: Floats) -> NDArray[np.object_]:
        """Return each row's mapping from class to probability."""
        return self.mappings_of(self.outputs(cells))

    def label_of(self, row: Row, unseen: Unseen) -> Y_co:
        """Return the label of one row as the user gave it."""
        return cast(Y_co, self.labels(np.array([self.row_encoders[unseen](row)], np.float64))[0])

    def chances_of(self, row: Row, unseen: Unseen) -> Mapping[Y_co, float]:
        """Return the probabilities of one row as the user gave it."""
        chances: Mapping[Y_co, float] = self.chances(
            np.array([self.row_encoders[unseen](row)], float)
        )[0]
        return chances

    @cached_property
    def row_encoders(self) -> Mapping[Unseen, Callable[[Row], Sequence[float]]]:
        """For each policy, a function from one row to its cells."""
        return RowEncoders(self.schema, self.needed, self.by_position)

    def encode(self, rows: Rows, unseen: Policy = "auto") -> Floats:
        """Return the cells of many rows."""
        return encode_rows(
            self.schema, rows, self.needed, by_position=self.by_position, unseen=unseen
        )

    def apply(
        self, method: Callable[[Floats], NDArray[S]], rows: Rows, unseen: Policy = "auto"
    ) -> NDArray[S]:
        """Return what one of the methods above gives for rows that are not yet encoded."""
        results = list(map(method, self._blocks(rows, unseen)))
        return results[0] if len(results) == 1 else np.concatenate(results)

    def _blocks(self, rows: Rows, unseen: Policy) -> Iterator[Floats]:
        size, columns = 1 + _CONVERTED_CELLS // (1 + len(self.schema.names)), self.schema.columns
        is_large = type(rows) is np.ndarray and rows.dtype.kind == "f" and rows.size > size
        array = cast(Floats, rows)
        if is_large and (array.dtype != np.float64 or any(c.categories for c in columns)):
            return (self.encode(array[at : at + size], unseen) for at in range(0, len(array), size))
        return iter([self.encode(rows, unseen)])

    def labels_of(self, verdicts: Floats) -> NDArray[np.object_]:
        """Return the labels that verdicts stand for."""
        if not self.schema.classes:
            return verdicts.astype(object)
        return np.fromiter(self.schema.classes, object).take(verdicts.astype(np.int64))

    def mappings_of(self, outputs: Floats) -> NDArray[np.object_]:
        """Return each row of outputs as a mapping."""
        pairs = (zip(self.schema.classes, row, strict=True) for row in outputs.tolist())
        return np.fromiter(map(FrozenMap, pairs), object)
