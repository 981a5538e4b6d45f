"""Small tables in which ties, gaps, constant columns and repeated rows are common, and recipes."""

from typing import NamedTuple

from hypothesis import strategies as st

import melon_fp as mf

NAMES = ("色泽", "size", "根蒂", "x 3")
CATEGORIES = ("青绿", "b", "乌黑", "a", "浅白")
NUMBERS = (0.0, 1.0, -2.5, 3.0, 0.25, 7.0, 100.0)
CLASSES = ("是", "否", "maybe", "a")
CRITERIA = ("entropy", "gini", "gain_ratio", "c45")
TASKS = ("classification", "regression")


class Sample(NamedTuple):
    """The plain values that a table is made of."""

    rows: list
    labels: list
    weights: list | None = None
    task: str = "classification"

    @property
    def columns(self):
        return NAMES[: len(self.rows[0])]

    def table(self, **options):
        options = {"columns": self.columns, "weights": self.weights, "task": self.task} | options
        return mf.table(self.rows, self.labels, **options)


def cells(values, n_rows, *, gaps=False):
    """Draw a column from the first few of `values`."""
    counts = st.sampled_from([*range(2, len(values) + 1)] * 3 + [1])
    blanks = st.sampled_from([(), (None,), (None, None)] if gaps else [()])
    pools = st.builds(lambda count, blank: values[:count] + blank, counts, blanks)
    # Drawn cells favour one value. Offsetting each by its row keeps most columns worth splitting.
    picks = st.lists(st.integers(0, len(values) + 1), min_size=n_rows, max_size=n_rows)
    return st.builds(
        lambda pool, picks: [pool[(row + pick) % len(pool)] for row, pick in enumerate(picks)],
        pools,
        picks,
    )


@st.composite
def samples(draw, *, task=None, kinds=(NUMBERS, CATEGORIES), gaps=True, weighted=True):
    """Draw a sample. It shrinks towards four unweighted rows of one column."""
    task = task or draw(st.sampled_from(TASKS))
    n_rows = draw(st.sampled_from([4, 1, 2, *range(5, 21)]))
    columns = [
        draw(cells(draw(st.sampled_from(kinds)), n_rows, gaps=gaps))
        for _ in range(draw(st.integers(1, len(NAMES))))
    ]
    labels = draw(cells(NUMBERS if task == "regression" else CLASSES, n_rows))
    weights = None
    if weighted and draw(st.booleans()):
        weights = draw(cells((1.0, 2.0, 0.0, 0.25, 5.0), n_rows).filter(any))
    return Sample(list(zip(*columns, strict=True)), labels, weights, task)


LIMITS = {
    "max_depth": st.integers(1, 3),
    "min_samples_split": st.integers(2, 7),
    "min_samples_leaf": st.integers(1, 4),
    "max_leaf_nodes": st.integers(2, 7),
    "min_impurity_decrease": st.sampled_from([0.01, 0.05, 0.125, 0.25]),
}


def class_weights(sample):
    boosts = st.sampled_from([2.0, 0.5, 3.0])
    present = st.sampled_from(list(dict.fromkeys(sample.labels)))
    return st.just("balanced") | st.dictionaries(present, boosts, min_size=1)


@st.composite
def recipes(draw, sample, *, limited=True, **fixed):
    """Draw a recipe that suits `sample`. Fields in `fixed` are values or strategies."""
    methods = {
        "criterion": st.sampled_from(CRITERIA),
        "branching": st.sampled_from(["binary", "multiway"]),
        "missing": st.sampled_from(["share", "learn"]),
    }
    extras = dict(LIMITS) if limited else {}
    if sample.task == "classification":
        extras["class_weight"] = class_weights(sample)
    picked = draw(st.lists(st.sampled_from(list(extras)), max_size=2)) if extras else []
    fields = methods | {name: extras[name] for name in picked} | fixed
    return mf.Recipe(
        **{k: draw(v) if isinstance(v, st.SearchStrategy) else v for k, v in fields.items()}
    )


@st.composite
def jobs(draw, of=None, **fields):
    """Draw a sample and a recipe for it."""
    sample = draw(samples() if of is None else of)
    return sample, draw(recipes(sample, **fields))


def queries(sample):
    """Draw rows to predict: with gaps, unseen categories, and numbers that lie on thresholds."""

    def cell(column):
        known = [value for value in column if value is not None]
        if not known:
            return st.none()
        others = ("unseen",) if isinstance(known[0], str) else (0.5, 2.0, -1.25, 1e9, -1e9)
        return st.sampled_from([*dict.fromkeys(known), None, *others])

    row = st.tuples(*map(cell, zip(*sample.rows, strict=True)))
    return st.lists(row, min_size=1, max_size=8)
