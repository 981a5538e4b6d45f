"""The flags. Each bears the name of the library option that it sets, so that errors can cite it."""

import sys
from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction, Namespace
from typing import Any, NoReturn, get_args

from melon_fp.cli.console import write
from melon_fp.data.mismatch import Unseen
from melon_fp.data.schema import Task
from melon_fp.export.sql_dialects import DialectName
from melon_fp.methods import Method
from melon_fp.readers.options import FileOptions
from melon_fp.readers.written_dates import DATE_ORDERS
from melon_fp.report.wording import Language

# How a file is written, and what the columns of a training file mean.
WRITING = tuple(FileOptions.__annotations__)
MEANING = ("task", "categorical", "numeric", "ordinal", "ignore", "weights", "classes")


class UsageError(Exception):
    """The arguments do not make a command. `main` turns it into an exit status."""


class _Parser(ArgumentParser):
    def print_help(self, file: object = None) -> None:
        # argparse does not flush, so it would meet a closed pipe only at exit, and loudly.
        write(sys.stdout, self.format_help())

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}. See '{self.prog} --help'.")


def parser() -> ArgumentParser:
    """Return the parser of `melon` and its commands."""
    melon = _Parser(
        prog="melon", description="Grow decision trees on tables in files, and use them."
    )
    commands = melon.add_subparsers(dest="command", required=True, title="commands")
    for name, summary, example, add_flags in (
        ("grow", "grow a tree and print it", "data.csv --target ripe --save tree.json", _grow),
        (
            "predict",
            "write a file's rows with predictions",
            "tree.json new.csv -o out.csv",
            _predict,
        ),
        ("report", "write a page for a reviewer", "tree.json test.csv --target ripe", _report),
        ("grade", "try the laws on a class's homework", "homework --criterion entropy", _grade),
        ("compile", "compile now what first use would, as for an image", "", lambda _: None),
    ):
        command = commands.add_parser(
            name,
            help=summary,
            description=f"{summary[0].upper()}{summary[1:]}.",
            epilog=f"Example: melon {name} {example}",
            allow_abbrev=False,
        )
        add_flags(command)
    return melon


def given(flags: Namespace, names: tuple[str, ...]) -> dict[str, Any]:
    """Return those of the options that were set, so that the library's defaults serve the rest."""
    return {name: value for name in names if (value := getattr(flags, name)) is not None}


def _grow(command: ArgumentParser) -> None:
    command.usage = "melon grow DATA --target COLUMN [options]"
    command.add_argument("data", metavar="DATA", help="a CSV, Excel or Parquet file")
    command.add_argument("--target", required=True, metavar="COLUMN", help="the column to predict")

    add = command.add_argument_group("growing").add_argument
    add("--method", choices=get_args(Method), default="auto", help="default: %(default)s")
    add("--max-depth", type=int, metavar="N", help="ask at most N questions of a row")
    add("--max-leaves", type=int, metavar="N", help="grow at most N leaves")
    add("--min-samples-leaf", type=_size, metavar="N", help="rows in each leaf, or a share: 0.05")
    add("--leaf-cost", type=float, metavar="LOSS", help="with --method optimal: a leaf's price")
    add("--time-limit", type=float, metavar="SECONDS", help="with --method optimal; default: 60")
    add("--criterion", choices=["squared_error", "poisson"], help="for regression")
    add("--monotone", action="append", type=_way, metavar="COLUMN=up", help="or down; repeat it")
    add("--class-weight", choices=["balanced"], help="make rare classes count as much as others")

    add = command.add_argument_group("deciding", "By default, the likeliest class.").add_argument
    add(
        "--positive", metavar="LABEL", help="the class for --cutoff, --monotone and the rates shown"
    )
    add("--cutoff", type=float, metavar="P", help="predict --positive from this probability up")
    add(
        "--costs",
        action="append",
        nargs=3,
        metavar=("TRUE", "PREDICTED", "COST"),
        help="what that mistake costs, where others cost 1; repeat it",
    )

    add = command.add_argument_group("pruning, in this order").add_argument
    add("--pre-prune", metavar="FILE", help="make only the splits that help on these rows")
    add("--pessimistic", action="store_true", help="prune as C4.5 does; with j48, as Weka does")
    add("--alpha", type=float, metavar="COST", help="prune by cost-complexity, at COST a leaf")
    add("--post-prune", metavar="FILE", help="cut the subtrees that do harm on these rows")

    add = command.add_argument_group("output").add_argument
    add("--save", metavar="FILE", help="write the tree as JSON, for 'melon predict'")
    add("--svg", metavar="FILE", help="write a picture")
    add("--rules", metavar="FILE", help="write a rule for each leaf")
    add("--sql", metavar="FILE", help="write an SQL expression; needs --dialect")
    add("--dialect", choices=get_args(DialectName), help="the database that will run the SQL")
    add("--test", metavar="FILE", help="score the tree on these rows, which it does not learn from")
    add("--language", choices=get_args(Language), default="en", help="of the wording (en)")

    add = command.add_argument_group("columns", "Repeat a flag to name several.").add_argument
    add("--task", choices=get_args(Task), help="default: classification")
    add("--ignore", action="append", metavar="COLUMN", help="leave it out")
    add("--categorical", action="append", metavar="COLUMN", help="read it as categories")
    add("--numeric", action="append", metavar="COLUMN", help="read it as numbers")
    add("--ordinal", action="append", type=_order, metavar="COLUMN=A,B,C", help="rank its values")
    add("--weights", metavar="COLUMN", help="weigh each row by it")
    add("--weights-are-counts", action="store_true", help="weight k stands for k rows")
    add("--classes", action="append", metavar="LABEL", help="list the classes; the first wins ties")
    _spelling(command)


def _predict(command: ArgumentParser) -> None:
    command.usage = "melon predict MODEL DATA [options]"
    add = command.add_argument
    add("model", metavar="MODEL", help="a tree from 'melon grow --save'")
    add("data", metavar="DATA", help="a file with the columns that the tree tests")
    add("-o", "--output", metavar="FILE", help="write here instead of to standard output")
    add("--probabilities", action="store_true", help="add a column for each class")
    _spelling(command)


def _report(command: ArgumentParser) -> None:
    command.usage = "melon report MODEL DATA --target COLUMN [options]"
    add = command.add_argument
    add("model", metavar="MODEL", help="a saved tree or ensemble")
    add("data", metavar="DATA", help="labelled rows, best those that the model did not learn from")
    add("-o", "--output", default="report.html", metavar="FILE", help="the page (report.html)")
    add("--target", required=True, metavar="COLUMN", help="the column of labels")
    add("--later", metavar="FILE", help="set the rows of a later period beside them")
    add("--positive", metavar="LABEL", help="the class that rates and colours are about")
    add("--weights", metavar="COLUMN", help="weigh each row by it")
    add("--language", choices=get_args(Language), default="en", help="of the wording (en)")
    _spelling(command)


def _grade(command: ArgumentParser) -> None:
    command.usage = "melon grade FOLDER [options]"
    command.description = f"{command.description} This runs the students' code, in no sandbox."
    add = command.add_argument
    add("folder", metavar="FOLDER", help="a .py file, or a folder of them, for each student")
    add("-o", "--output", default="grades", metavar="FOLDER", help="for the reports (grades)")
    add("--parts", type=_listed, metavar="A,B", help="the functions set; default: all handed in")
    add("--language", choices=get_args(Language), default="en", help="of the reports (en)")

    add = command.add_argument_group("laws").add_argument
    add("--criterion", metavar="NAME", help="the book's: entropy, gain_ratio, c45 or gini")
    add("--gaps", action=BooleanOptionalAction, default=True, help="try missing values")
    add("--numbers", action=BooleanOptionalAction, default=True, help="try numeric columns")
    add("--rounding", action="store_true", help="add the laws about the last bit of a float")
    add("--seed", type=int, default=0, metavar="N", help="which tables are tried (0)")
    add("--examples", type=int, default=100, metavar="N", help="tables for each law (100)")

    add = command.add_argument_group("limits").add_argument
    add("--timeout", type=float, default=3.0, metavar="SECONDS", help="for one table (3)")
    add("--time-limit", type=float, default=120.0, metavar="SECONDS", help="for a student (120)")
    add("--memory-limit", type=int, default=2048, metavar="MB", help="for a student (2048)")


def _spelling(command: ArgumentParser) -> None:
    add = command.add_argument_group("reading", "Needed only when an error asks.").add_argument
    add("--encoding", metavar="NAME", help="such as utf-8, gbk or cp1252")
    add(
        "--separator",
        type=_separator,
        metavar="SIGN",
        help="what parts the cells; or tab, or space",
    )
    add("--sheet", metavar="NAME", help="the sheet of a workbook")
    add("--names", type=_listed, metavar="A,B,C", help="the columns of a file that has no header")
    add("--header-line", type=int, metavar="N", help="the line with the column names, from 1")
    add("--footer-lines", type=int, metavar="N", help="lines to leave out at the end, as totals")
    add(
        "--missing", action="append", metavar="TEXT", help='what marks a gap; repeat it, or give ""'
    )
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark, '.' or ','")
    add("--date-order", choices=DATE_ORDERS, help="the order of day, month and year")
    add("--latest-year", type=int, metavar="YEAR", help="the last that two digits can mean")
    add("--unseen", choices=get_args(Unseen), default="auto", help="what to do with new categories")
    add("--merge-spellings", action=BooleanOptionalAction, help="whether Yes and yes are the same")


def _separator(text: str) -> str:
    return {"tab": "\t", r"\t": "\t", "space": " "}.get(text, text)


def _order(text: str) -> tuple[str, list[str]]:
    name, equals, values = text.partition("=")
    if not equals:
        raise ArgumentTypeError(f"{text!r} gives no order; write it like size=S,M,L")
    return name, _listed(values)


def _listed(text: str) -> list[str]:
    return [value.strip() for value in text.split(",")]


def _size(text: str) -> float:
    try:
        return int(text) if text.isdecimal() else float(text)
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is no number of rows, nor a share of them") from None


def _way(text: str) -> tuple[str, str]:
    name, _, way = text.rpartition("=")
    if way not in ("up", "down") or not name:
        raise ArgumentTypeError(f"{text!r} gives no direction; write it like debt=up or age=down")
    return name, way
