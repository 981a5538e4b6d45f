"""What a law is tried on, and how that prints."""

from collections.abc import Hashable, Sequence, Sized
from functools import partial
from itertools import product

from attrs import frozen

from melon_fp.growth.recipe import Recipe
from melon_fp.report.alignment import padded, side_by_side
from melon_fp.report.wording import Language, name_of, say
from melon_fp.strategies import Sample, validations

from hypothesis.strategies import SearchStrategy  # isort: skip


@frozen
class Case:
    """A table, with validation rows and a recipe for the laws that need them.

    The lists are made anew on each use, so the code under test may change them.

    >>> print(Case(Sample([("青绿", 0.5), (None, 1.0)], ["是", "否"])))
    x0    x1   label
    青绿  0.5  是
    -     1.0  否
    """

    training: Sample
    validation: Sample | None = None
    recipe: Recipe | None = None

    @property
    def rows(self) -> list[list[Hashable]]:
        return plain(self.training)[0]

    @property
    def labels(self) -> list[Hashable]:
        return list(self.training.labels)

    @property
    def values(self) -> list[Hashable]:
        """The first column."""
        return [row[0] for row in self.training.rows]

    @property
    def held_out(self) -> Sample:
        """The validation rows, or the training rows if there are none."""
        return self.validation or self.training

    @property
    def grid(self) -> list[list[Hashable]]:
        """Every complete row that can be made of the training values."""
        columns = map(dict.fromkeys, zip(*self.training.rows, strict=True))
        return [list(row) for row in product(*columns) if None not in row]

    def text(self, language: Language = "en") -> str:
        """Return the rows as aligned text."""
        word = partial(say, language)
        # Only the laws with a recipe show the code under test any names.
        names = self.training.columns if self.recipe else unnamed(self.training.columns)
        parts = [_aligned(self.training, names, language)]
        if self.validation:
            parts.insert(0, word("training rows:", "训练集："))
            parts += (
                word("validation rows:", "验证集："),
                _aligned(self.validation, names, language),
            )
        if self.recipe:
            parts.append(word("recipe: ", "算法：") + repr(self.recipe))
        return "\n".join(parts)

    def __str__(self) -> str:
        return self.text()


def plain(sample: Sample) -> tuple[list[list[Hashable]], list[Hashable]]:
    """Return a sample's rows and labels as new lists.

    >>> plain(Sample((("a",),), ("是",)))
    ([['a']], ['是'])
    """
    return [list(row) for row in sample.rows], list(sample.labels)


def with_validation(training: Sample) -> SearchStrategy[Case]:
    """Draw a case with validation rows of the training values: the book predicts no others."""
    held_out = validations(training, gaps=False, unseen=False, weighted=False)
    return held_out.map(lambda validation: Case(training, validation))


def unnamed(row: Sized) -> list[str]:
    """Return the names that `table` gives to the columns of such a row."""
    return [f"x{position}" for position in range(len(row))]


def _aligned(sample: Sample, names: Sequence[str], language: Language) -> str:
    headings = [*names, say(language, "label", "类别")]
    columns: list[Sequence[object]] = [*zip(*sample.rows, strict=True), sample.labels]
    if sample.weights:
        headings.append(say(language, "weight", "权重"))
        columns.append(sample.weights)
    texts = (["-" if value is None else name_of(value) for value in own] for own in columns)
    return side_by_side(padded([top, *own]) for top, own in zip(headings, texts, strict=True))
