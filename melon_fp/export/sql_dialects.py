"""How each engine spells names and values, so that it reads them exactly and never as code."""

from abc import ABC, abstractmethod
from datetime import date, datetime
from decimal import Decimal
from itertools import count
from math import isfinite, isnan
from typing import ClassVar, Literal, TypeAlias

from melon_fp.data.values import show
from melon_fp.errors import TreeError

DialectName: TypeAlias = Literal["sqlite", "duckdb", "postgres"]


class Dialect(ABC):
    """What the engines share, and where they may differ."""

    title: ClassVar[str]
    quote: ClassVar[str] = '"'
    has_nan: ClassVar[bool] = True
    mixes_kinds: ClassVar[bool] = False  # whether a column may hold both text and numbers
    name_limit: ClassVar[str] = "names ignore case"
    depth_limit: ClassVar[str]
    most_terms: ClassVar[int]  # in a sum, leaving room for the CASEs and the query around it

    def refusal(self, limit: str, advice: str) -> TreeError:
        """Return the error for a tree that runs into one of the engine's limits."""
        return TreeError(f"{self.title} cannot hold this tree: {limit}. {advice}.")

    def name(self, name: str) -> str:
        """Return a reference to a column."""
        if not name or "\0" in name:
            limit = f"a name cannot be empty or hold NUL, as {show(name)} does"
            raise self.refusal(limit, "Rename the column")
        return self._quoted(name, self.quote)

    def name_key(self, name: str) -> bytes:
        """Return what the engine tells columns apart by."""
        return name.encode(errors="replace").lower()  # Only ASCII letters are folded.

    def literal(self, value: object) -> str:
        """Return a label or a category."""
        match value:
            case bool():
                return self.truth(value)
            case str():
                return self.text(value)
            case int() if -(2**63) <= value < 2**63:
                return int.__repr__(value)
            case float():
                return self.real(value)
            case Decimal():
                return self.decimal(value)
            case date():
                return self.moment(value)
        limit = f"{show(value)} is no text, bool, date, float or 64-bit integer"
        raise self.refusal(limit, "Convert such labels and categories to text")

    def truth(self, value: bool) -> str:
        return "TRUE" if value else "FALSE"

    def text(self, value: str) -> str:
        if "\0" not in value:
            return self._quoted(value, "'")
        # A NUL would end the statement, and a chain of || could pass the limit on depth.
        mark = next(mark for mark in map(chr, count(ord("~"))) if mark not in value)
        marked = self._quoted(value.replace("\0", mark), "'")
        return f"replace({marked}, '{mark}', {self._nul()})"

    def decimal(self, value: Decimal) -> str:
        return f"{value:f}" if value.is_finite() else self.real(float(value))

    def moment(self, value: date) -> str:
        if not isinstance(value, datetime):
            return f"DATE '{value}'"
        return f"TIMESTAMP{'' if value.utcoffset() is None else 'TZ'} '{value}'"

    @abstractmethod
    def real(self, value: float) -> str:
        """Return an expression whose value is exactly this 64-bit float."""

    def roughly(self, value: float) -> str:
        """Return a float whose last bit does not matter."""
        return self.real(value)

    def as_number(self, column: str) -> str:
        """Return a column that is to be compared with floats, which widen it to 64 bits."""
        return column

    @abstractmethod
    def as_text(self, column: str) -> str:
        """Return a column as text that compares exactly, whatever its type and collation."""

    @abstractmethod
    def as_seconds(self, column: str) -> str:
        """Return a column of dates or times as POSIX seconds, rounded as `predict` rounds them."""

    def checks(self, name: str, kind: Literal["number", "date"]) -> list[str]:
        """Return the WHENs that fail on another kind of value. Typed columns need none."""
        return []

    def _nul(self) -> str:
        return "chr(0)"

    def _quoted(self, text: str, quote: str) -> str:
        try:
            text.encode()
        except UnicodeEncodeError:
            limit = f"text must be valid Unicode, and {show(text)} is not"
            raise self.refusal(limit, "Correct the text") from None
        return quote + text.replace(quote, quote * 2) + quote


class _SQLite(Dialect):
    title = "SQLite"
    quote = "`"  # In double quotes, the name of an absent column would be read as a string.
    has_nan = False
    mixes_kinds = True
    depth_limit = "SQLITE_MAX_EXPR_DEPTH"
    most_terms = 400  # A subquery's depth counts twice.

    def truth(self, value: bool) -> str:
        return str(int(value))  # TRUE would give way to a column of that name.

    def decimal(self, value: Decimal) -> str:
        return self.real(float(value))

    def moment(self, value: date) -> str:
        return f"'{value}'"

    def real(self, value: float) -> str:
        """SQLite may misread a decimal by one bit, so divide numbers that it cannot misread.

        `round` changes none of them. It keeps them out of SQLite's list of constants, whose upkeep
        takes time that grows with the square of its length.
        """
        if not isfinite(value):
            return "NULL" if isnan(value) else "9e999" if value > 0 else "-9e999"
        top, bottom = value.as_integer_ratio()
        if bottom <= 1024 and abs(top) < 10**7:
            return repr(value)
        whole, _, places = repr(value).partition(".")
        if places.isdigit() and len(places) < 16 and abs(digits := int(whole + places)) < 10**15:
            return f"(round({digits}) / 1e{len(places)})"
        zeros = (top & -top).bit_length() - 1
        sign, (steps, rest) = "*" if zeros else "/", divmod(zeros or bottom.bit_length() - 1, 62)
        scaling = f" {sign} {2**62}" * steps
        return f"(round({top >> zeros}) {sign} {2**rest}{scaling})"

    def roughly(self, value: float) -> str:
        return repr(value) if isfinite(value) else self.real(value)

    def as_number(self, column: str) -> str:
        return f"CAST({column} AS REAL)"  # A TEXT column would compare letter by letter.

    def as_text(self, column: str) -> str:
        return f"{column} COLLATE BINARY"

    def as_seconds(self, column: str) -> str:
        # The date functions round to milliseconds, so the fraction is cut out and read apart.
        tail = f"substr({column}, 20)"
        whole = f"strftime('%s', substr({column}, 1, 19) || ltrim({tail}, '.0123456789'))"
        fraction = f"CAST(CAST('0' || {tail} AS REAL) * 1e6 + 0.5 AS INTEGER)"
        return f"({whole} * 1000000 + {fraction}) / 1e6"

    def checks(self, name: str, kind: Literal["number", "date"]) -> list[str]:
        column = self.name(name)
        # Text equals its cast only if all of it is a number.
        wrong = f"{column} <> CAST({column} AS NUMERIC)"
        if kind == "date":
            # The date functions would also take a number as a Julian day, a bare time, and "now".
            unread = f"{column} IS NOT NULL AND {self.as_seconds(column)} IS NULL"
            wrong = f"{column} NOT GLOB '????-*' OR {unread}"
        # Outside a trigger nothing can raise, but the error for a bad JSON path shows the path.
        message = self.text(f"Column {name} needs a {kind} or NULL, but has: ")
        return [f"WHEN {wrong} THEN json_extract(0, {message} || {column})"]

    def _nul(self) -> str:
        return "char(0)"


class _DuckDB(Dialect):
    title = "DuckDB"
    depth_limit = "max_expression_depth"
    most_terms = 400  # It allows nearly 1,000, but takes half a minute to plan them.

    def real(self, value: float) -> str:
        if not isfinite(value):
            return f"'{value}'::DOUBLE"
        text = repr(value)
        return text if "e" in text else f"{text}e0"  # Without an exponent it is a DECIMAL.

    def as_text(self, column: str) -> str:
        return f"{column}::VARCHAR COLLATE C"

    def as_seconds(self, column: str) -> str:
        return f"epoch_us({column}) / 1e6"


class _Postgres(Dialect):
    title = "PostgreSQL"
    name_limit = "names are cut to 63 bytes (NAMEDATALEN)"
    depth_limit = "max_stack_depth"
    most_terms = 1600

    def name_key(self, name: str) -> bytes:
        return name.encode(errors="replace")[:63].decode(errors="ignore").encode()

    def text(self, value: str) -> str:
        if "\0" in value:
            raise self.refusal(f"text cannot hold NUL, as {show(value)} does", "Remove the NUL")
        # Only in an E string does a backslash mean the same under every setting.
        return "E" * ("\\" in value) + self._quoted(value.replace("\\", "\\\\"), "'")

    def real(self, value: float) -> str:
        return f"'{value}'::float8"

    def as_text(self, column: str) -> str:
        return f'{column}::text COLLATE "C"'

    def as_seconds(self, column: str) -> str:
        return f"(extract(epoch FROM {column}) * 1000000)::float8 / 1000000"


DIALECTS: dict[DialectName, Dialect] = {
    "sqlite": _SQLite(),
    "duckdb": _DuckDB(),
    "postgres": _Postgres(),
}
