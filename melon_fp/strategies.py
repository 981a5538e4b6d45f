"""Hypothesis strategies for small tables, and for the recipes, trees and rows that go with them.

Ties, gaps, constant columns and repeated rows are common. Failures shrink towards one unweighted
row of one column.
"""

from collections.abc import Hashable, Mapping, Sequence
from itertools import accumulate, compress
from typing import NamedTuple, TypeAlias, TypeVar, get_args

from attrs import evolve

from melon_fp.checks import check_extra, one_of
from melon_fp.data.schema import Task
from melon_fp.data.table import Table
from melon_fp.errors import OptionError
from melon_fp.frozen_map import FrozenMap
from melon_fp.growth.grower import grow
from melon_fp.growth.recipe import Branching, ClassWeight, Missing, Recipe, Selection
from melon_fp.readers.build import table
from melon_fp.tree.nodes import Tree

check_extra("laws", "hypothesis")

from hypothesis import strategies as st  # noqa: E402

__all__ = [
    "CATEGORIES",
    "CLASSES",
    "CRITERIA",
    "LIMITS",
    "NUMBERS",
    "Sample",
    "class_weights",
    "recipes",
    "rows",
    "sample_pairs",
    "samples",
    "table_pairs",
    "tables",
    "trees",
    "validations",
]

T = TypeVar("T")
Pools: TypeAlias = Sequence[Sequence[Hashable]]

NAMES = ("色泽", "size", "根蒂", "x 3")
CATEGORIES = ("青绿", "b", "乌黑", "a", "浅白")
NUMBERS = (0.0, 1.0, -2.5, 3.0, 0.25, 7.0, 100.0)
CRITERIA: tuple[Selection, ...] = ("entropy", "gini", "gain_ratio", "c45")  # The book's.
CLASSES = ("是", "否", "maybe", "a")
LIMITS: Mapping[str, st.SearchStrategy[float]] = FrozenMap(
    {
        "max_depth": st.integers(1, 3),
        "min_samples_split": st.integers(2, 7),
        "min_samples_leaf": st.integers(1, 4),
        "max_leaf_nodes": st.integers(2, 7),
        "min_impurity_decrease": st.sampled_from([0.01, 0.05, 0.125, 0.25]),
    }.items()
)
_WEIGHTS = (1.0, 2.0, 0.0, 0.25, 5.0)
_MOST_ROWS = 20
_MARKS = st.sampled_from(["end", "skip", *["keep"] * 18])


class Sample(NamedTuple):
    """The plain values that a table is made of. A gap is `None`.

    >>> Sample([("青绿",), (None,)], ["是", "否"]).table()
    <Table: 2 × 1 (色泽), classes ['是', '否']>
    """

    rows: Sequence[Sequence[Hashable]]
    labels: Sequence[Hashable]
    weights: Sequence[float] | None = None
    task: Task = "classification"

    @property
    def columns(self) -> tuple[str, ...]:
        width = len(self.rows[0])
        return (*NAMES[:width], *(f"x {i}" for i in range(len(NAMES), width)))

    def table(self) -> Table[Hashable]:
        return table(
            self.rows, self.labels, columns=self.columns, weights=self.weights, task=self.task
        )


def samples(
    *,
    task: Task | None = "classification",
    kinds: Pools = (NUMBERS, CATEGORIES),
    classes: Sequence[Hashable] = CLASSES,
    max_columns: int = 4,
    gaps: bool = True,
    weighted: bool = True,
) -> st.SearchStrategy[Sample]:
    """Draw up to 20 rows. Each column takes the first few values of one pool in `kinds`.

    `task=None` draws either task.
    """
    one_of([*get_args(Task), None]).check(task=task)
    if max_columns < 1 or not (kinds and all(kinds) and classes):
        raise OptionError("Give max_columns of 1 or more, and values in kinds and classes.")

    @st.composite
    def drawn(draw: st.DrawFn) -> Sample:
        chosen: Task = task or draw(st.sampled_from(get_args(Task)))
        # Every column is drawn and some are then dropped, so that shrinking can drop any of them
        # without moving the other cells.
        kept = [draw(st.integers(0, 2)) > 0 for _ in range(max_columns)]
        kept[0] |= not any(kept)
        cells = [_cells(draw, draw(st.sampled_from(kinds)), gaps) for _ in kept]
        label = _cells(draw, NUMBERS if chosen == "regression" else classes, False)
        weight = st.sampled_from(_WEIGHTS if weighted and draw(st.booleans()) else _WEIGHTS[:1])
        full, labels, weights = zip(
            *draw(_lines(st.tuples(st.tuples(*cells), label, weight))), strict=True
        )
        narrowed = tuple(tuple(compress(row, kept)) for row in full)
        return Sample(narrowed, labels, _telling(weights), chosen)

    return drawn()


def rows(
    like: Sample | Table[object], *, gaps: bool = True, unseen: bool = True
) -> st.SearchStrategy[tuple[Hashable, ...]]:
    """Draw a row of the values in `like`, with gaps, new categories and numbers on thresholds."""

    def cell(column: Sequence[Hashable]) -> st.SearchStrategy[Hashable]:
        known = [value for value in dict.fromkeys(column) if value is not None]
        others: Sequence[Hashable] = ()
        if known and isinstance(known[0], str | float):
            others = ("unseen",) if isinstance(known[0], str) else (0.5, 2.0, -1.25, 1e9, -1e9)
        return st.sampled_from([*known, *[None] * (gaps or not known), *(others if unseen else ())])

    return st.tuples(*map(cell, zip(*like.rows, strict=True)))


def validations(
    training: Sample, *, gaps: bool = True, unseen: bool = True, weighted: bool = True
) -> st.SearchStrategy[Sample]:
    """Draw rows to judge a tree of `training` by. `unseen` allows new values and a new class."""
    stranger = 2.0 if training.task == "regression" else "unseen"
    label = st.sampled_from([*dict.fromkeys(training.labels), *[stranger] * unseen])
    weight = st.sampled_from(_WEIGHTS if weighted else _WEIGHTS[:1])

    def sample(lines: list[tuple[tuple[Hashable, ...], Hashable, float]]) -> Sample:
        # Any more new categories would be refused as a recoding.
        strangers = accumulate("unseen" in row for row, _, _ in lines)
        cells, labels, weights = zip(*compress(lines, (n <= 4 for n in strangers)), strict=True)
        return Sample(cells, labels, _telling(weights), training.task)

    line = st.tuples(rows(training, gaps=gaps, unseen=unseen), label, weight)
    return _lines(line).map(sample)


def sample_pairs(
    of: st.SearchStrategy[Sample] | None = None,
) -> st.SearchStrategy[tuple[Sample, Sample]]:
    """Draw a training sample from `of`, and validation rows for it."""
    return _or_any(of).flatmap(lambda sample: st.tuples(st.just(sample), validations(sample)))


def tables(of: st.SearchStrategy[Sample] | None = None) -> st.SearchStrategy[Table[Hashable]]:
    """Draw the table of a sample from `of`.

    >>> from hypothesis import find, settings
    >>> quick = settings(database=None, phases=["generate", "shrink"])
    >>> find(tables(samples(max_columns=1)), lambda table: len(table) > 1, settings=quick)
    <Table: 2 × 1 (色泽), classes ['是']>
    """
    return _or_any(of).map(Sample.table)


def table_pairs(
    of: st.SearchStrategy[Sample] | None = None,
) -> st.SearchStrategy[tuple[Table[Hashable], Table[Hashable]]]:
    """Draw a training table and a validation table with the same columns."""
    return sample_pairs(of).map(lambda pair: (pair[0].table(), pair[1].table()))


def class_weights(labels: Sequence[Hashable]) -> st.SearchStrategy[ClassWeight]:
    """Draw a `class_weight` for some of the classes among `labels`."""
    present = st.sampled_from(list(dict.fromkeys(labels)))
    balanced: st.SearchStrategy[ClassWeight] = st.just("balanced")
    return balanced | st.dictionaries(present, st.sampled_from([2.0, 0.5, 3.0]), min_size=1)


def recipes(suiting: Sample | None = None, *, limited: bool = True) -> st.SearchStrategy[Recipe]:
    """Draw a method of the book's, with up to two of `LIMITS` or the sample's class weights."""
    extras: dict[str, st.SearchStrategy[object]] = dict(LIMITS) if limited else {}
    if suiting is not None and suiting.task == "classification":
        extras["class_weight"] = class_weights(suiting.labels)

    @st.composite
    def drawn(draw: st.DrawFn) -> Recipe:
        recipe = Recipe(
            criterion=draw(st.sampled_from(CRITERIA)),
            branching=draw(st.sampled_from(get_args(Branching))),
            missing=draw(st.sampled_from(get_args(Missing))),
        )
        picked = draw(st.lists(st.sampled_from(list(extras)), max_size=2)) if extras else []
        return evolve(recipe, **{name: draw(extras[name]) for name in picked})  # type: ignore[arg-type]

    return drawn()


def trees(of: st.SearchStrategy[Sample] | None = None) -> st.SearchStrategy[Tree[Hashable]]:
    """Draw the tree that some recipe grows on a sample from `of`. It shrinks towards a leaf."""
    return _or_any(of).flatmap(lambda s: st.builds(grow, st.just(s.table()), recipes(s)))


def _or_any(of: st.SearchStrategy[Sample] | None) -> st.SearchStrategy[Sample]:
    return samples() if of is None else of


def _cells(draw: st.DrawFn, values: Sequence[T], gaps: bool) -> st.SearchStrategy[T | None]:
    count = draw(st.sampled_from([*range(2, len(values) + 1)] * 4 + [1]))
    blanks = draw(st.integers(0, 2)) if gaps else 0
    return st.sampled_from([*values[:count], *[None] * blanks])


@st.composite
def _lines(draw: st.DrawFn, line: st.SearchStrategy[T]) -> list[T]:
    """Draw one or more rows. Hypothesis seldom deletes as many draws as a row takes, so each row
    has a mark that shrinks to leaving it out."""
    step = st.tuples(line, _MARKS)
    drawn = [draw(step)]
    while drawn[-1][1] != "end" and len(drawn) < _MOST_ROWS:
        drawn.append(draw(step))
    return [row for row, mark in drawn if mark == "keep"] or [drawn[0][0]]


def _telling(weights: tuple[float, ...]) -> tuple[float, ...] | None:
    """Drop weights that say nothing, or that leave no row."""
    return weights if any(weights) and set(weights) != {1.0} else None
