"""The options of `table` and of the readers of files, checked and turned into codebooks."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Generic, Literal, NamedTuple, Protocol, TypeAlias, TypedDict, Unpack, get_args

from melon_fp.checks import one_of
from melon_fp.data.codebook import CellError, Codebook
from melon_fp.data.labels import converter, refuse_measurements, refuse_respellings
from melon_fp.data.parsing import Parser
from melon_fp.data.rows import ArrayLike
from melon_fp.data.schema import Column, Schema, Task, Y, Y_co
from melon_fp.data.table import distinct_names, label_column
from melon_fp.data.values import show
from melon_fp.errors import OptionError
from melon_fp.readers.limits import CLASSES


class HasSchema(Protocol, Generic[Y_co]):
    """A table or a model."""

    @property
    def schema(self) -> Schema[Y_co] | None: ...


SchemaLike: TypeAlias = Schema[Y] | HasSchema[Y]


class ColumnOptions(TypedDict, total=False):
    """The options that have no bearing on the type of the labels."""

    columns: Iterable[str] | None
    categorical: Iterable[str]
    numeric: Iterable[str]
    ordinal: Mapping[str, Iterable[Hashable]] | None
    ignore: Iterable[str]
    weights: str | Iterable[float] | ArrayLike | None


TABLE_OPTIONS = (*ColumnOptions.__annotations__, "classes", "task", "schema", "label_type")
_TASK = one_of(get_args(Task))


class LayoutOptions(TypedDict, total=False):
    """The options that say where a file's cells are."""

    encoding: str | None
    separator: str | None
    sheet: str | int | None
    header_line: int | None
    names: Iterable[str] | None
    footer_lines: int | None


class CellOptions(TypedDict, total=False):
    """The options that say what a file's cells mean."""

    missing: Iterable[str] | None
    decimal: Literal[".", ","] | None
    date_order: Literal["dmy", "mdy", "ymd"] | None
    latest_year: int | None
    merge_spellings: bool | None


class FileOptions(LayoutOptions, CellOptions, total=False):
    """The options that say how a file is written."""


class Options(NamedTuple):
    """The options, checked as far as they can be without the rows."""

    columns: tuple[str, ...] | None
    declared: Mapping[str, Column]
    ignore: tuple[str, ...]
    weights: object
    classes: tuple[Hashable, ...] | None
    regression: bool
    schema: Schema[object] | None
    convert: Callable[[object], object] | None
    label_type: object

    def expected(self, target: str) -> list[str]:
        """Return the names that help to find a file's header."""
        return [target, *(self.schema.names if self.schema else ())]

    def check_classes(self, classes: Sequence[object], rows: int) -> None:
        """Refuse too many classes, and measurements that were not said to be classes."""
        if self.classes is None and self.schema is None:
            refuse_measurements(classes, rows)
        CLASSES.check(len(classes), "The table")

    def check_spellings(self, classes: Sequence[object]) -> None:
        """Refuse classes that were typed in two ways, unless they were listed or converted."""
        if self.classes is None and self.label_type in (None, str):
            refuse_respellings(classes)

    def feature_codebook(self, name: str, inherited: Column | None) -> Codebook:
        """Return a feature's codebook. An option overrules what a schema or a frame says."""
        column = self.declared.get(name)
        if column and column.kind == "categorical" and inherited and inherited.kind == column.kind:
            column = inherited
        mixed = column is not None or self.schema is None
        column = column or inherited
        if column is None:
            return Codebook(Column(name, "empty"), "add")
        if column.kind == "numeric" and (name in self.declared or column.writing):
            parser = Parser(column.writing and column.writing.decimal)
            return Codebook(column, "add", convert=parser)
        if column.kind == "ordinal":
            return Codebook(column, "refuse")
        return Codebook(column, "add", mixed=mixed and column.kind != "empty")

    def label_codebook(self) -> Codebook:
        """Return the codebook of the labels."""
        title = "the labels"
        if self.regression:
            return Codebook(Column("label", "numeric"), "add", title=title)
        convert = self.convert
        if self.classes is None and self.schema is not None:
            return Codebook(label_column(self.schema), "add", title=title, convert=convert)
        column = Column("label", "categorical", self.classes or ())
        if self.classes is None:
            return Codebook(column, "add", mixed=True, title=title, convert=convert)
        return Codebook(column, "refuse", title=title, convert=convert)


def checked_options(
    classes: object = None,
    task: object = "classification",
    schema: object = None,
    label_type: object = None,
    **given: Unpack[ColumnOptions],
) -> Options:
    """Return the options in one form, or raise an error that names the bad one."""
    if given and (unknown := given.keys() - TABLE_OPTIONS):
        known = ", ".join(TABLE_OPTIONS)
        raise OptionError(f"There is no option {min(unknown)!r}. The options are: {known}.")
    _TASK.check(task=task)
    fixed = None if schema is None else schema_of(schema)
    if fixed and task == "regression" and fixed.task != task:
        raise OptionError('task is "regression", but schema= has classes. Leave out one of them.')
    regression = task == "regression" or (fixed is not None and fixed.task == "regression")
    convert = None if label_type is None else converter(label_type)
    if regression and (classes is not None or label_type not in (None, float)):
        raise OptionError("Regression has no classes. Leave out classes= and label_type=.")
    columns = given.get("columns")
    ignore = distinct_names(given["ignore"], "ignore=") if "ignore" in given else ()
    return Options(
        None if columns is None else distinct_names(columns, "columns="),
        _declared(given, ignore) if given else {},
        ignore,
        given.get("weights"),
        None if classes is None else _levels(classes, "classes=", convert),
        regression,
        fixed,
        convert,
        label_type,
    )


def schema_of(holder: object) -> Schema[object]:
    """Return the schema of a table or a model, or the schema itself."""
    schema = getattr(holder, "schema", holder)
    if not isinstance(schema, Schema):
        raise OptionError(
            f"schema= got a {type(holder).__name__} that has no Schema. "
            "Pass a table, a grown tree, or the schema of one."
        )
    return schema


def _declared(given: ColumnOptions, ignore: Sequence[str]) -> dict[str, Column]:
    ordinal = given.get("ordinal")
    if not isinstance(ordinal, Mapping | None):
        raise OptionError(
            f"ordinal is {show(ordinal)}. Map each name to its levels: {{'size': ['S', 'M', 'L']}}."
        )
    categorical = distinct_names(given.get("categorical", ()), "categorical=")
    numeric = distinct_names(given.get("numeric", ()), "numeric=")
    columns = [
        *(Column(name, "categorical") for name in categorical),
        *(Column(name, "numeric") for name in numeric),
        *(
            Column(str(name), "ordinal", _levels(levels, f"ordinal[{name!r}]"))
            for name, levels in (ordinal or {}).items()
        ),
    ]
    declared: dict[str, Column] = {}
    for column in columns:
        if column.name in declared or column.name in ignore:
            other = declared[column.name].kind if column.name in declared else "ignore"
            raise OptionError(
                f"Column {column.name!r} is in both {other}= and {column.kind}=. Keep it in one."
            )
        declared[column.name] = column
    return declared


def _levels(
    values: object, option: str, convert: Callable[[object], object] | None = None
) -> tuple[Hashable, ...]:
    # A dict's keys are a set too, but they have an order.
    if isinstance(values, str | set | frozenset) or not isinstance(values, Iterable):
        raise OptionError(f"{option} is {show(values)}. Pass a list of the values, in order.")
    codebook = Codebook(Column(option, "categorical"), "add", mixed=True, convert=convert)
    for place, value in enumerate(values):
        try:
            if codebook.cell(value) != place:
                raise OptionError(f"{option} has {show(value)}. List each known value just once.")
        except CellError as error:
            raise OptionError(str(error.at(option))) from None
    return codebook.column().categories
