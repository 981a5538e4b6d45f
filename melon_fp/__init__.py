"""Immutable, strictly typed decision trees."""

from melon_fp import datasets
from melon_fp.data.build import table
from melon_fp.data.csv_file import read_csv
from melon_fp.data.schema import Column, Schema
from melon_fp.data.sources import Row, Rows
from melon_fp.data.table import Table
from melon_fp.errors import (
    DataError,
    KindError,
    MelonError,
    OptionError,
    TreeError,
    UnknownColumnError,
)

__all__ = [
    # Data
    "table",
    "read_csv",
    "datasets",
    "Table",
    "Schema",
    "Column",
    "Row",
    "Rows",
    # Errors
    "MelonError",
    "DataError",
    "KindError",
    "OptionError",
    "TreeError",
    "UnknownColumnError",
]
