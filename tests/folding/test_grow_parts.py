"""`grow_parts` gives the tree of `grow`, to the last bit, however the rows are dealt."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial, reduce
from itertools import count
from operator import add

import numpy as np
import pytest
from attrs import evolve

import melon_fp as mf
from melon_fp.folding import bins, gathering

RECIPES = [
    mf.ID3(),
    mf.C45(),
    mf.CART(),
    mf.ID3(missing="learn"),
    mf.C45(missing="learn", branching="binary"),
    mf.CART(missing="share"),
    mf.CART(criterion="gain_ratio", min_samples_leaf=7),
    mf.ID3(min_samples_leaf=0.02, min_samples_split=30),
    mf.CART(min_impurity_decrease=0.004),
]


def columns_of(random, size):
    """Columns of every sort that buckets treat differently, most with gaps."""
    real, few = random.normal(size=size), random.integers(0, 5, size)
    columns = {
        "real": real,
        "twin": real,
        "few": few,
        "sparse": random.exponential(size=size) * (random.random(size) < 0.1),
        "wide": np.append(np.exp(random.normal(size=size - 2) * 50), [np.inf, -np.inf]),
        "kind": random.choice(list("abcd"), size),
        "rare": [f"r{each}" for each in random.geometric(0.25, size)],
        "none": [None] * size,
    }
    signal = (
        real + (few > 2) + (columns["kind"] == "b") + columns["sparse"] + random.normal(size=size)
    )
    gappy = {
        name: [None if random.random() < 0.15 else v for v in np.asarray(values).tolist()]
        for name, values in columns.items()
        if name not in ("real", "twin")
    }
    return columns | gappy, signal


def dealt(seed, task, size=400):
    """Return parts that were built apart, so that their categories and classes differ."""
    random = np.random.default_rng(seed)
    columns, signal = columns_of(random, size)
    labels = (
        np.abs(signal) if task == "regression" else np.digitize(signal, [0.5, 1.5][: 1 + seed % 2])
    )
    weights = random.random(size) * (random.random(size) < 0.9) if seed % 3 else np.ones(size)
    order = signal.argsort() if seed % 4 == 0 else np.arange(size)
    weights[order[0]] = 1  # It is a part by itself.
    return [
        mf.table(
            [{name: values[i] for name, values in columns.items()} for i in rows],
            labels[rows].tolist(),
            weights=weights[rows],
            task=task,
        )
        for rows in np.split(order, [1, size // 10, size // 2])
    ]


@pytest.mark.parametrize("task", ["classification", "regression"])
@pytest.mark.parametrize(("seed", "recipe"), list(enumerate(RECIPES)))
def test_the_tree_is_that_of_the_whole_table(seed, recipe, task):
    parts, recipe = dealt(seed, task), evolve(recipe, max_depth=4)
    whole = mf.grow(reduce(add, parts), recipe)
    assert mf.depth(whole) > 1
    assert mf.grow_parts(parts, recipe, max_rows=0) == whole
    assert mf.grow_parts(parts, recipe, max_rows=150) == whole


@pytest.mark.parametrize(
    ("task", "recipe"),
    [
        ("classification", mf.CART(class_weight="balanced")),
        ("classification", mf.ID3(class_weight={0: 0.3, 1: 0}, min_samples_leaf=0.05)),
        ("regression", mf.CART(criterion="poisson")),
    ],
)
def test_class_weights_and_counts_to_full_depth(task, recipe):
    parts = dealt(1, task)
    assert mf.grow_parts(parts, recipe, max_rows=40) == mf.grow(reduce(add, parts), recipe)


@pytest.mark.parametrize("recipe", [mf.CART(max_depth=3), mf.C45(max_depth=3)])
def test_small_answers_cost_rounds_and_not_exactness(recipe, monkeypatch):
    monkeypatch.setattr(bins, "ANSWER_SIZE", 300)
    monkeypatch.setattr(gathering, "ANSWER_SIZE", 300)
    parts = dealt(2, "classification", 2000)
    assert mf.grow_parts(parts, recipe, max_rows=300) == mf.grow(reduce(add, parts), recipe)


@pytest.mark.parametrize("name", ["2.0", "2.0-alpha", "3.0"])
def test_parts_may_be_tuples_and_functions(name):
    melons = mf.datasets.watermelon(name)
    parts = [list(melons[:4]), partial(list, melons[4:9]), [], lambda: melons[9:]]
    with ThreadPoolExecutor(2) as pool:
        assert mf.grow_parts(parts, mf.ID3(), executor=pool, max_rows=2) == mf.grow(
            melons, mf.ID3()
        )


@pytest.mark.parametrize(
    ("labels", "task"),
    [(["a", "b", "b", "c"], "classification"), ([1.5, 2.0, 2.0, 7.0], "regression")],
)
def test_plain_tuples_may_have_weights(labels, task):
    rows, weights = [("x", 1), ("y", None), ("x", 3), ("z", 4)], [1, 0.1, 2, 0]
    examples = list(zip(rows, labels, weights, strict=True))
    whole = mf.grow(mf.table(rows, labels, weights=weights, task=task), mf.ID3())
    assert mf.grow_parts([[each] for each in examples], mf.ID3(), max_rows=0) == whole


@pytest.mark.parametrize(
    "options",
    [
        {"max_leaf_nodes": 4},
        {"max_features": 1},
        {"max_terms": 2},
        {"criterion": "j48"},
        {"criterion": max},
        {"thresholds": "observed"},
        {"collapse": True},
        {"min_cases": 2},
        {"monotone": mf.Monotone(up=["密度"], positive="是")},
    ],
)
def test_an_option_that_is_no_sum_is_refused_by_name(options):
    with pytest.raises(mf.OptionError, match=f"cannot honour {next(iter(options))}="):
        mf.grow_parts([mf.datasets.watermelon("3.0")], mf.CART(**options))


def test_a_part_that_changes_is_refused():
    calls = count()

    def drifting():
        return mf.table(np.random.default_rng(next(calls)).random((20, 2)), [0, 1] * 10)

    with pytest.raises(mf.DataError, match="other rows when it was loaded again"):
        mf.grow_parts([drifting], mf.CART())


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        (mf.datasets.watermelon("2.0"), "a list of parts"),
        (list(mf.datasets.watermelon("2.0")), "example"),
        (["melons.csv"], "A part is"),
        ([], "no parts"),
        ([[], []], "no rows"),
    ],
)
def test_what_is_no_list_of_parts_is_refused(parts, message):
    with pytest.raises(mf.MelonError, match=message):
        mf.grow_parts(parts, mf.CART())
