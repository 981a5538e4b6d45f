"""The two commands. Each works out all its results before it writes any."""

import os
import sys
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain
from typing import cast

import melon_fp as mf
from melon_fp.cli.arguments import CELLS, LAYOUT, MEANING, UsageError, given
from melon_fp.cli.console import write
from melon_fp.cli.learning import learn
from melon_fp.cli.spreadsheet import csv_bytes, csv_text
from melon_fp.readers.csv_columns import CellOptions
from melon_fp.readers.csv_file import rows_of
from melon_fp.readers.sheet import read_sheet
from melon_fp.report.markdown import figure
from melon_fp.saving.files import replace_file
from melon_fp.tree.packing import pack


def grow(flags: Namespace) -> None:
    """Grow, prune, write the files asked for, and print the tree."""
    if (flags.sql is None) != (flags.dialect is None):
        raise UsageError("--sql and --dialect go together. See 'melon grow --help'.")
    held_out = flags.pre_prune, flags.post_prune, flags.test
    _refuse_overwriting([flags.data, *held_out], [flags.save, flags.svg, flags.rules, flags.sql])
    table = _read(flags.data, flags, MEANING)
    before, after, test = (
        None if path is None else _read(path, flags, ("task", "weights"), schema=table)
        for path in held_out
    )
    tree = learn(table, before, flags)
    if flags.pessimistic:
        tree = mf.prune_pessimistic(tree, table)
    if flags.alpha is not None:
        tree = mf.prune_cost_complexity(tree, flags.alpha)
    if after is not None:
        tree = mf.post_prune(tree, after)

    makers: tuple[tuple[str | None, Callable[[], str]], ...] = (
        (flags.save, lambda: mf.to_json(tree)),
        (flags.svg, lambda: mf.to_svg(tree, language=flags.language)),
        (flags.rules, lambda: f"{mf.to_rules(tree, language=flags.language)}\n"),
        (flags.sql, lambda: mf.to_sql(tree, dialect=flags.dialect) + "\n"),
    )
    printed = [mf.to_text(tree, language=flags.language), *_scores(tree, test)]
    for path, text in [(path, make()) for path, make in makers if path is not None]:
        replace_file(path, text.encode())
    write(sys.stdout, "\n\n".join(printed) + "\n")
    if table.set_aside:
        ids = ", ".join(map(repr, table.set_aside))
        write(
            sys.stderr, f"melon: row ids set aside: {ids}. --categorical or --numeric keeps one.\n"
        )


def predict(flags: Namespace) -> None:
    """Write the rows of a file as they are, each followed by its prediction."""
    _refuse_overwriting([flags.model, flags.data], [flags.output])
    tree = mf.load(flags.model)
    schema = pack(tree).schema  # A tree built by hand has none of its own.
    with _naming(flags.data):
        sheet = read_sheet(flags.data, expected=schema.names, **given(flags, LAYOUT))
        rows = rows_of(sheet, schema, cast(CellOptions, given(flags, CELLS)))
        added = {"prediction": list(map(str, mf.predict_many(tree, rows)))}
    if flags.probabilities:
        chances = mf.predict_proba_many(tree, rows)
        for label in schema.classes:
            added[f"P({label})"] = [str(chance[label]) for chance in chances]
    header = [*sheet.names, *(_unused(name, sheet.names) for name in added)]
    lines = ((*cells, *new) for cells, *new in zip(sheet.rows(), *added.values(), strict=True))
    text = csv_text(chain([header], lines))

    if flags.output is not None:
        replace_file(flags.output, csv_bytes(text))
    elif sys.stdout.isatty():
        write(sys.stdout, text.replace("\r\n", "\n"))
    else:
        sys.stdout.buffer.write(csv_bytes(text))
        sys.stdout.buffer.flush()


def _scores(tree: mf.Tree[object], test: mf.Table[object] | None) -> list[str]:
    if test is None:
        return []
    if test.schema.task == "regression":
        return [f"rmse {figure(mf.rmse(tree, test))}"]
    return [f"accuracy {figure(mf.accuracy(tree, test))}", str(mf.confusion_matrix(tree, test))]


def _read(
    path: str, flags: Namespace, names: tuple[str, ...], schema: mf.Table[object] | None = None
) -> mf.Table[object]:
    options = given(flags, LAYOUT + CELLS + names)
    if "ordinal" in options:
        options["ordinal"] = dict(options["ordinal"])
    with _naming(path):
        table: mf.Table[object] = mf.read_csv(path, flags.target, schema=schema, **options)
    return table


@contextmanager
def _naming(path: str) -> Iterator[None]:
    """Say which of the files a fault is in."""
    try:
        yield
    except mf.DataError as error:
        raise mf.DataError(f"In {path!r}: {error}") from None


def _refuse_overwriting(inputs: Iterable[str | None], outputs: Iterable[str | None]) -> None:
    taken = set(map(_identity, filter(None, inputs)))
    for path in filter(None, outputs):
        if _identity(path) in taken:
            raise mf.OptionError(f"{path!r} is already an input or output. Write to another file.")
        taken.add(_identity(path))


def _identity(path: str) -> object:
    """Return what all the names of one file share, whether or not it exists yet."""
    with suppress(OSError):
        status = os.stat(path)
        return status.st_dev, status.st_ino
    return os.path.normcase(os.path.realpath(path))


def _unused(name: str, names: Sequence[str]) -> str:
    while name in names:
        name += "_"
    return name
