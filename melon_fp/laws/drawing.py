"""Small random tables for the laws over plain lists, in which ties and rare values are common."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from operator import itemgetter
from random import Random
from statistics import mode
from typing import TypeAlias, cast

from toolz import groupby

from melon_fp.laws.cases import Case
from melon_fp.strategies import Sample

Pool: TypeAlias = Sequence[Hashable]
Draw: TypeAlias = Callable[[Random], Case]

TWO_VALUES: Pool = ("青绿", "b")
CATEGORIES: Pool = (*TWO_VALUES, "乌黑", "a")
# None lies midway between two others, so it does not matter which way a row on a threshold goes.
NUMBERS: Pool = (0.0, 1.0, -2.5, 4.0, 0.25, 9.5)
_CLASSES = ("是", "否", "maybe")


def tables(
    *pools: Pool,
    widths: Sequence[int] = (1, 2, 3, 3, 3, 4),
    most_rows: int = 14,
    gaps: bool = False,
    weights: Sequence[float] = (),
    validated: bool = False,
) -> Draw:
    """Return a way to draw a case. Each column takes a few values of one of the pools."""
    return partial(_drawn, pools, widths, most_rows, gaps, weights, validated)


def _drawn(
    pools: Sequence[Pool],
    widths: Sequence[int],
    most_rows: int,
    gaps: bool,
    weights: Sequence[float],
    validated: bool,
    random: Random,
) -> Case:
    size, width = 1 + max(random.choices(range(most_rows), k=2)), random.choice(widths)
    most_values = 3 if width > 3 else 4 if width > 2 else 6  # Every mix of them is predicted.
    columns = [_column(random, random.choice(pools), most_values, size, gaps) for _ in range(width)]
    labels = random.choices(_CLASSES[: random.choice((2, 2, 3))], k=size)
    training = Sample(
        tuple(zip(*columns, strict=True)),
        labels,
        random.choices(weights, k=size) if weights else None,
    )
    if not validated:
        return Case(training)
    size, known = random.randint(1, most_rows), ([v for v in c if v is not None] for c in columns)
    rows = tuple(zip(*(random.choices(values, k=size) for values in known), strict=True))
    # Their labels follow some of the columns, so that part of a tree is worth keeping.
    telling = itemgetter(*random.sample(range(width), random.choice((1, 1, min(2, width), width))))
    alike = groupby(lambda pair: telling(pair[0]), zip(training.rows, labels, strict=True))
    usual = {key: mode(label for _, label in pairs) for key, pairs in alike.items()}
    noise = random.choice((0, 0.2, 0.5))
    truths = [
        usual[telling(row)]
        if telling(row) in usual and random.random() >= noise
        else random.choice(labels)
        for row in rows
    ]
    return Case(training, Sample(rows, truths))


def _column(random: Random, pool: Pool, most: int, size: int, gaps: bool) -> list[Hashable]:
    count = 1 if random.random() < 0.05 else random.randint(2, min(most, len(pool)))
    values: Pool = random.choices(random.sample(pool, count), k=size)
    if 0 in pool and size % 2:
        values = _around_zero(cast("list[float]", values))
    rate, kept = random.choice((0, 0.15, 0.3, 0.5)) * gaps, random.randrange(size)
    return [
        None if rate and i != kept and random.random() < rate else v for i, v in enumerate(values)
    ]


def _around_zero(values: Sequence[float]) -> list[float]:
    """Move numbers so that a cut is 0, which is false, and so that as text they sort otherwise."""
    top = sorted(set(values))[-2:]
    return [value - sum(top) / len(top) for value in values]
