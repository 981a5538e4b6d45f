"""How each engine spells names and values, so that it reads them exactly and never as code."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from decimal import Decimal
from itertools import count
from math import isfinite, isnan
from sys import float_info
from typing import Any, ClassVar, Literal, TypeAlias

from melon_fp.data.values import Family, show
from melon_fp.errors import TreeError

DialectName: TypeAlias = Literal["sqlite", "duckdb", "postgres", "mysql", "spark", "ansi"]

_EPOCH = datetime(1970, 1, 1)
_WIDE = "8-byte floats or exact numbers"
_SPARK_TYPES = {
    "number": ("double|decimal|.*int$", _WIDE),
    "bool": ("boolean", "bools"),
    "date": ("date|timestamp", "dates"),
}


class Dialect:
    """Standard SQL, from which each engine differs."""

    title: ClassVar[str] = "Standard SQL"
    quote: ClassVar[str] = '"'
    has_nan: ClassVar[bool] = False
    walks: ClassVar[bool] = False  # whether an expression may hold a recursive query
    mixes_kinds: ClassVar[bool] = False  # whether a column may hold both text and numbers
    name_limit: ClassVar[str] = "names ignore case"
    depth_limit: ClassVar[str] = "the depth of an expression"
    most_terms: ClassVar[int] = 400  # in a sum, leaving room for the query around it
    failure: ClassVar[str] = "CAST({} AS INTEGER)"  # raises an error that shows a text, unless NULL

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
        if "\0" in value:
            raise self.refusal(f"text cannot hold NUL, as {show(value)} does", "Remove the NUL")
        return self._quoted(value, "'")

    def _with_nul(self, value: str, nul: str) -> str:
        if "\0" not in value:
            return self._quoted(value, "'")
        # A NUL would end the statement, and a chain of || could pass the limit on depth.
        mark = next(mark for mark in map(chr, count(ord("~"))) if mark not in value)
        marked = self._quoted(value.replace("\0", mark), "'")
        return f"replace({marked}, '{mark}', {nul})"

    def decimal(self, value: Decimal) -> str:
        return f"{value:f}" if value.is_finite() else self.real(float(value))

    def moment(self, value: date) -> str:
        return f"{'TIMESTAMP' if isinstance(value, datetime) else 'DATE'} '{value}'"

    def real(self, value: float) -> str:
        """Return an expression whose value is exactly this 64-bit float."""
        if not isfinite(value):
            raise self.refusal(f"it has no number {value}", "Grow the tree on finite numbers")
        text = repr(value)
        return text if "e" in text else f"{text}e0"  # Without an exponent it is a DECIMAL.

    def limit(self, value: float) -> str:
        """Return a threshold. Without infinities, every number is within the largest."""
        return self.real(min(value, float_info.max))

    def instant(self, value: float) -> str:
        """Return POSIX seconds in the form that `as_time` is compared with."""
        first, last = ((end - _EPOCH) // timedelta(0, 0, 1) for end in (datetime.min, datetime.max))
        ticks = range(first, last + 1)
        within = max(bisect_right(ticks, value, key=lambda tick: tick / 1e6) - 1, 0)
        return self.moment(_EPOCH + timedelta(0, 0, ticks[within]))

    def roughly(self, value: float) -> str:
        """Return a float whose last bit does not matter."""
        return self.real(value)

    def as_number(self, column: str) -> str:
        """Return a column that is to be compared with floats, which widen it to 64 bits."""
        return column

    def as_term(self, column: str) -> str:
        """Return a column that is to be multiplied as a float."""
        return f"CAST({column} AS DOUBLE PRECISION)"

    def as_text(self, column: str) -> str:
        """Return a column as text that compares exactly, if the dialect has a way to say so."""
        return column

    def as_time(self, column: str) -> str:
        """Return a column of dates or times."""
        return column

    def check(self, name: str, family: Family, categories: Sequence[Any]) -> str | None:
        """Return a WHEN that gives `failure` a message, if a column of a family can be misread.

        A 4-byte 0.1 may stand for 0.1 or for 0.10000000149, on either side of a threshold.
        """
        narrow = f"COALESCE({2**24 + 1}, {self.name(name)}) = {2**24}"  # It rounds to the type.
        return self._when(narrow, name, "needs 8-byte floats") if family == "number" else None

    def _when(self, wrong: str, name: str, complaint: str) -> str:
        return f"WHEN {wrong} THEN {self.text(f'Column {name} {complaint}')}"

    def _quoted(self, text: str, quote: str) -> str:
        try:
            text.encode()
        except UnicodeEncodeError:
            limit = f"text must be valid Unicode, and {show(text)} is not"
            raise self.refusal(limit, "Correct the text") from None
        return quote + text.replace(quote, quote * 2) + quote


class _Engine(Dialect):
    """An engine that reads times as POSIX seconds, rounded as `predict` rounds them."""

    def instant(self, value: float) -> str:
        return self.limit(value)

    def as_term(self, column: str) -> str:
        return self.as_number(column)

    def limit(self, value: float) -> str:
        return self.real(value)


class _SQLite(_Engine):
    title = "SQLite"
    quote = "`"  # In double quotes, the name of an absent column would be read as a string.
    walks = True
    mixes_kinds = True
    depth_limit = "SQLITE_MAX_EXPR_DEPTH"
    # Outside a trigger nothing can raise, but the error for a bad JSON path shows the path.
    failure = "json_extract(0, {})"

    def text(self, value: str) -> str:
        return self._with_nul(value, "char(0)")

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

    def as_time(self, column: str) -> str:
        # The date functions round to milliseconds, so the fraction is cut out and read apart.
        tail = f"substr({column}, 20)"
        whole = f"strftime('%s', substr({column}, 1, 19) || ltrim({tail}, '.0123456789'))"
        fraction = f"CAST(CAST('0' || {tail} AS REAL) * 1e6 + 0.5 AS INTEGER)"
        return f"({whole} * 1000000 + {fraction}) / 1e6"

    def check(self, name: str, family: Family, categories: Sequence[Any]) -> str | None:
        column = self.name(name)
        if family in ("number", "bool"):
            # Text equals its cast only if all of it is a number.
            kind, wrong = "number", f"{column} <> CAST({column} AS NUMERIC)"
        elif family == "date":
            # The date functions would also take a number as a Julian day, a bare time, and "now".
            unread = f"{column} IS NOT NULL AND {self.as_time(column)} IS NULL"
            kind, wrong = "date", f"{column} NOT GLOB '????-*' OR {unread}"
        else:
            return None
        return self._when(wrong, name, f"needs a {kind} or NULL, but has: ") + f" || {column}"


class _PostgresLike(_Engine):
    has_nan = True
    walks = True

    def moment(self, value: date) -> str:
        zoned = isinstance(value, datetime) and value.utcoffset() is not None
        return f"TIMESTAMPTZ '{value}'" if zoned else super().moment(value)


class _DuckDB(_PostgresLike):
    title = "DuckDB"
    depth_limit = "max_expression_depth"

    def text(self, value: str) -> str:
        return self._with_nul(value, "chr(0)")

    def real(self, value: float) -> str:
        return super().real(value) if isfinite(value) else f"'{value}'::DOUBLE"

    def as_text(self, column: str) -> str:
        return f"{column}::VARCHAR COLLATE C"

    def as_time(self, column: str) -> str:
        return f"epoch_us({column}) / 1e6"


class _Postgres(_PostgresLike):
    title = "PostgreSQL"
    name_limit = "names are cut to 63 bytes (NAMEDATALEN)"
    depth_limit = "max_stack_depth"
    most_terms = 1600

    def name_key(self, name: str) -> bytes:
        return name.encode(errors="replace")[:63].decode(errors="ignore").encode()

    def text(self, value: str) -> str:
        # Only in an E string does a backslash mean the same under every setting.
        return "E" * ("\\" in value) + super().text(value.replace("\\", "\\\\"))

    def real(self, value: float) -> str:
        return f"'{value}'::float8"

    def as_text(self, column: str) -> str:
        return f'{column}::text COLLATE "C"'

    def as_time(self, column: str) -> str:
        return f"(extract(epoch FROM {column}) * 1000000)::float8 / 1000000"

    def check(self, name: str, family: Family, categories: Sequence[Any]) -> str | None:
        if family != "text":
            return super().check(name, family, categories)
        # Clients see the padding of char(n), but a cast to text drops it.
        column = self.name(name)
        padded = f"octet_length({column}::bpchar) > octet_length({column}::text)"
        return self._when(padded, name, "is padded: cast it to text")


class _MySQL(_Engine):
    title = "MySQL"
    quote = "`"
    depth_limit = "thread_stack"
    failure = "UUID_TO_BIN({})"  # Most other functions only warn.
    limit = Dialect.limit

    def name_key(self, name: str) -> bytes:
        return name.lower().encode(errors="replace")

    def text(self, value: str) -> str:
        quoted = self._quoted(value, "'")
        # What a backslash means depends on sql_mode, and the client alters control characters.
        if re.search(r"[\\\x00-\x1f]", value):
            return f"_utf8mb4 X'{value.encode().hex()}' COLLATE utf8mb4_0900_bin"
        return quoted

    def as_text(self, column: str) -> str:
        # Unlike utf8mb4_bin, this collation counts trailing spaces.
        return f"CONVERT({column} USING utf8mb4) COLLATE utf8mb4_0900_bin"

    def as_time(self, column: str) -> str:
        return f"TIMESTAMPDIFF(MICROSECOND, '1970-01-01', {column}) / 1e6"

    def check(self, name: str, family: Family, categories: Sequence[Any]) -> str | None:
        text = f"CONCAT({(column := self.name(name))})"
        if family in ("number", "bool"):
            # Other text would count as 0, and a FLOAT differs from the digits that it shows.
            unread = f"{text} NOT REGEXP '^-?[0-9]+([.][0-9]+)?(e-?[0-9]+)?$'"
            return self._when(f"{unread} OR {column} + 0e0 <> {text}", name, f"needs {_WIDE}")
        if family == "date":
            unread = f"{text} NOT LIKE '____-%' OR {self.as_time(column)} IS NULL"
            return self._when(f"{text} IS NOT NULL AND ({unread})", name, "needs dates")
        return None


class _Spark(_Engine):
    title = "Spark"
    quote = "`"
    has_nan = True
    depth_limit = "the JVM's stack"
    most_terms = 100
    failure = "{}"
    name_key = _MySQL.name_key

    def name(self, name: str) -> str:
        if "${" in name:
            raise self.refusal(
                f"it would fill in the variable in {show(name)}", "Rename the column"
            )
        return super().name(name)

    def text(self, value: str) -> str:
        # Escapes depend on a setting, and ${...} is filled in even between quotes.
        parts = [
            f"chr({ord(part)})" if place % 2 else self._quoted(part, "'")
            for place, part in enumerate(re.split(r"([\\'\x00]|\$(?=\{))", value))
        ]
        return f"concat({', '.join(parts)})" if len(parts) > 1 else parts[0]

    def moment(self, value: date) -> str:
        naive = isinstance(value, datetime) and value.utcoffset() is None
        return f"TIMESTAMP_NTZ '{value}'" if naive else super().moment(value)

    def real(self, value: float) -> str:
        return f"{value}D" if isfinite(value) else f"double('{value}')"

    def as_text(self, column: str) -> str:
        return f"string({column}) COLLATE UTF8_BINARY"

    def as_time(self, column: str) -> str:
        # A plain cast would read a date or a TIMESTAMP_NTZ in the local zone.
        in_utc = f"timestamp(CAST({column} AS TIMESTAMP_NTZ) || 'Z')"
        moment = f"if(typeof({column}) = 'timestamp', timestamp({column}), {in_utc})"
        return f"unix_micros({moment}) / 1e6D"

    def check(self, name: str, family: Family, categories: Sequence[Any]) -> str | None:
        column = self.name(name)
        if family in _SPARK_TYPES:
            # Outside ANSI mode, a value of another type would turn into NULL.
            types, kind = _SPARK_TYPES[family]
            wrong = f"typeof({column}) NOT RLIKE '^(void|{types})'"
            return self._when(wrong, name, f"needs {kind}")
        if family == "text":
            # CHAR(n) has no type of its own here. It shows in matching a category that it pads.
            exact, listed = self.as_text(column), ", ".join(map(self.text, categories))
            padded = f"{exact} LIKE '% ' AND {column} IN ({listed}) AND {exact} NOT IN ({listed})"
            return self._when(padded, name, "is padded: rtrim it")
        return None

    def _when(self, wrong: str, name: str, complaint: str) -> str:
        return f"WHEN {wrong} THEN raise_error({self.text(f'Column {name} {complaint}')})"


DIALECTS: dict[DialectName, Dialect] = {
    "sqlite": _SQLite(),
    "duckdb": _DuckDB(),
    "postgres": _Postgres(),
    "mysql": _MySQL(),
    "spark": _Spark(),
    "ansi": Dialect(),
}
