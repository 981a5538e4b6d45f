"""The commands. Each works out all its results before it writes any."""

import os
import sys
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain, starmap
from operator import concat

import numpy as np
from attrs import evolve

import melon_fp as mf
from melon_fp.cli.arguments import MEANING, WRITING, UsageError, given
from melon_fp.cli.console import write
from melon_fp.cli.learning import class_named, grown
from melon_fp.cli.spreadsheet import csv_bytes, csv_text
from melon_fp.data.codebook import UNSEEN
from melon_fp.data.sources import Rows
from melon_fp.evaluation.scorecard import scorecard
from melon_fp.readers.files import checked_file_options, format_of, open_file, read_file
from melon_fp.report.markdown import tabulate
from melon_fp.saving.files import replace_file
from melon_fp.tree.packing import pack
from melon_fp.tree.prediction import predictor_of


def grow(flags: Namespace) -> None:
    """Grow, prune, write the files asked for, and print the tree."""
    if (flags.sql is None) != (flags.dialect is None):
        raise UsageError("--sql and --dialect go together. See 'melon grow --help'.")
    if flags.cutoff is not None and (flags.positive is None or flags.costs):
        raise UsageError("--cutoff needs --positive, and no --costs. See 'melon grow --help'.")
    held_out = flags.pre_prune, flags.post_prune, flags.test
    _refuse_overwriting([flags.data, *held_out], [flags.save, flags.svg, flags.rules, flags.sql])
    table = _read(flags.data, flags, MEANING)
    before, after, test = (
        None if path is None else _read(path, flags, ("task", "weights"), schema=table)
        for path in held_out
    )
    tree = grown(table, before, flags)
    if flags.pessimistic:
        tree = mf.prune_pessimistic(tree, table)
    if flags.alpha is not None:
        tree = mf.prune_cost_complexity(tree, flags.alpha)
    if after is not None:
        tree = mf.post_prune(tree, after)

    positive, language = class_named(flags.positive, table.schema.classes), flags.language
    makers: tuple[tuple[str | None, Callable[[], str]], ...] = (
        (flags.save, lambda: mf.to_json(tree)),
        (flags.svg, lambda: mf.to_svg(tree, positive=positive, language=language)),
        (flags.rules, lambda: f"{mf.to_rules(tree, positive=positive, language=language)}\n"),
        (flags.sql, lambda: mf.to_sql(tree, dialect=flags.dialect) + "\n"),
    )
    grids = [] if test is None else scorecard(tree, test, flags.unseen, language)
    scores = [tabulate(header, rows) for header, *rows in grids]
    printed = [mf.to_text(tree, positive=positive, language=language), *scores]
    for path, text in [(path, make()) for path, make in makers if path is not None]:
        replace_file(path, text.encode())
    write(sys.stdout, "\n\n".join(printed) + "\n")
    if test is not None:
        _report_unseen(tree, test)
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
        options = checked_file_options(form := format_of(flags.data), given(flags, WRITING))
        file = open_file(form, flags.data, schema.names, options)
        rows, (names, texts) = file.rows(schema), file.texts()
        added = {"prediction": list(map(str, mf.predict_many(tree, rows, unseen=flags.unseen)))}
    if flags.probabilities:
        chances = mf.predict_proba_many(tree, rows, unseen=flags.unseen)
        for label in schema.classes:
            added[f"P({label})"] = [str(chance[label]) for chance in chances]
    header = [*names, *(_unused(name, names) for name in added)]
    lines = starmap(concat, zip(map(tuple, texts), zip(*added.values(), strict=True), strict=True))
    text = csv_text(chain([header], lines))

    if flags.output is not None:
        replace_file(flags.output, csv_bytes(text))
    elif sys.stdout.isatty():
        write(sys.stdout, text.replace("\r\n", "\n"))
    else:
        sys.stdout.buffer.write(csv_bytes(text))
        sys.stdout.buffer.flush()
    _report_unseen(tree, rows)


def report(flags: Namespace) -> None:
    """Write a page about a model and how it does on labelled rows."""
    from melon_fp.review.page import page

    paths = [flags.data] if flags.later is None else [flags.data, flags.later]
    _refuse_overwriting([flags.model, *paths], [flags.output])
    predictor = predictor_of(model := _any_model(flags.model))
    tested = tuple(each for each in predictor.schema.columns if each.name in predictor.needed)
    schema = evolve(predictor.schema, columns=tested)
    flags = Namespace(**vars(flags), task=schema.task)
    tables = [_read(path, flags, ("task", "weights"), schema) for path in paths]
    text = page(
        model,
        *tables,
        names=tuple(map(os.path.basename, [flags.model, *paths])),
        positive=class_named(flags.positive, schema.classes),
        unseen=flags.unseen,
        language=flags.language,
    )
    replace_file(flags.output, text.encode())
    write(sys.stdout, f"{flags.output}\n")
    for table in tables:
        _report_unseen(model, table)


def grade(flags: Namespace) -> None:
    """Try the laws on a folder of homework. Only this command needs the `laws` extra."""
    from melon_fp.cli import grading

    grading.grade(flags)


def compile(_: Namespace) -> None:
    """Fill the cache of compiled kernels."""
    from melon_fp.cli.rehearsal import rehearse

    rehearse()


def _any_model(path: str) -> mf.Model[object]:
    try:
        return mf.load(path)
    except mf.FormatError as error:
        if "load_ensemble" not in str(error):
            raise
        return mf.load_ensemble(path)


def _report_unseen(model: mf.Model[object], rows: Rows) -> None:
    packed = predictor_of(model)
    tested = [
        at for at, c in enumerate(packed.schema.columns) if c.categories and c.name in packed.needed
    ]
    is_new = packed.encode(rows, "allow")[:, tested] == UNSEEN
    if count := np.count_nonzero(is_new.any(axis=1)):
        names = ", ".join(
            repr(packed.schema.names[tested[at]]) for at in is_new.any(axis=0).nonzero()[0]
        )
        write(
            sys.stderr,
            f"melon: {count:,} of {len(is_new):,} rows have a new category in {names}.\n",
        )


def _read(
    path: str,
    flags: Namespace,
    names: tuple[str, ...],
    schema: mf.Table[object] | mf.Schema[object] | None = None,
) -> mf.Table[object]:
    options = given(flags, WRITING + names)
    if "ordinal" in options:
        options["ordinal"] = dict(options["ordinal"])
    with _naming(path):
        return read_file(format_of(path), path, flags.target, {**options, "schema": schema})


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
