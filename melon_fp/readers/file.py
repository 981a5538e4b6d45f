"""What a file of any format offers once it is open."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

from melon_fp.data.codebook import row_number
from melon_fp.data.schema import Column, Schema
from melon_fp.data.table import Table
from melon_fp.data.unlabelled import Refusal, Unlabelled
from melon_fp.errors import DataError, UnknownColumnError, unknown_column
from melon_fp.readers.options import Options, checked_options


class File(ABC):
    """An open file."""

    names: tuple[str, ...]
    locate: Callable[[int], str] = staticmethod(row_number)

    @abstractmethod
    def table(self, target: str, options: Options) -> Table[object]:
        """Return its table, with the row ids set aside."""

    @abstractmethod
    def texts(self) -> tuple[Sequence[str], Iterable[Sequence[str]]]:
        """Return its header and its rows, as text."""

    @abstractmethod
    def _unlabelled(self, options: Options) -> Table[object]:
        """Return the columns of the options' schema, with labels that mean nothing."""

    def _check_rows(self) -> None:  # noqa: B027
        """Refuse rows that are none."""

    def rows(self, schema: Schema[object]) -> Unlabelled:
        """Return its rows, in those of the schema's columns that it has."""
        if schema.columns and set(self.names).isdisjoint(schema.names):
            raise self.no_such_column(schema.names[0])
        self._check_rows()
        names = set(self.names)
        present = [each for each in schema.columns if each.name in names and each.kind != "empty"]

        def table_of(*columns: Column) -> Table[object]:
            fixed = Schema[object](columns, (), "regression")
            return self._unlabelled(checked_options(schema=fixed))

        with suppress(DataError):
            return Unlabelled(table_of(*present), (), self.locate)
        sound, refusals = [], []
        for column in present:
            try:
                table_of(column)
                sound.append(column)
            except DataError as error:
                refusals.append(Refusal(column.name, type(error), str(error)))
        return Unlabelled(table_of(*sound), tuple(refusals), self.locate)

    def no_such_column(self, name: str) -> UnknownColumnError:
        """Return the error for a column that the file lacks."""
        return unknown_column(name, self.names)
