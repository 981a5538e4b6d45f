"""`optimal_tree` against brute force, and as a learner like any other."""

from itertools import combinations, count
from random import Random

import numpy as np
import pytest

import melon_fp as mf
from melon_fp.cli.main import main
from melon_fp.laws.drawing import CATEGORIES, NUMBERS, tables
from melon_fp.laws.optimality import least_loss, loss_of
from melon_fp.optimal import search
from melon_fp.optimal.chains import _covering
from melon_fp.sklearn import TreeClassifier, TreeRegressor
from melon_fp.tiers import forced

MANY_NUMBERS = tuple(map(float, range(30)))


def drawn(seed):
    """Return a sample, options, and the price of each mistake."""
    lot = Random(seed)
    pools = [NUMBERS, MANY_NUMBERS, CATEGORIES]
    weights = lot.choice([(), (1.0, 0.3, 2.5)])
    sample = tables(*pools, widths=(1, 2, 3), most_rows=18, gaps=True, weights=weights)(
        lot
    ).training
    options = {"max_depth": lot.choice([1, 2, 3, 3, 4]), "leaf_cost": lot.choice([0, 0, 0.4, 1])}
    options["min_samples_leaf"], classes = lot.choice([1, 1, 2, 3]), sorted(set(sample.labels))
    costs, boosts = {}, {}
    if seed % 4 == 0:
        sample = sample._replace(labels=[lot.gauss(0, 2) for _ in sample.rows], task="regression")
    elif seed % 4 == 1:
        costs = options["costs"] = {pair: lot.choice([0.5, 3]) for pair in combinations(classes, 2)}
        boosts = options["class_weight"] = {classes[0]: 1.5}
    return sample, options, lambda y, said: boosts.get(y, 1) * costs.get((y, said), y != said)


@pytest.mark.parametrize("seed", range(120))
def test_it_equals_brute_force(seed):
    sample, options, price = drawn(seed)
    with forced("plain" if seed < 4 else "compiled"):
        found = mf.optimal_tree(sample.table(), **options)
    depth, leaf_cost, least, *_ = options.values()
    leaves = mf.leaves(found.tree)
    assert found.is_optimal
    assert mf.depth(found.tree) <= depth
    assert found.loss == pytest.approx(least_loss(sample, depth, leaf_cost, least, price), abs=1e-9)
    assert found.loss == pytest.approx(loss_of(sample, found.tree, price) + leaf_cost * len(leaves))
    assert len(leaves) == 1 or min(np.bincount(mf.leaf_of(found.tree, sample.table()))) >= least


@pytest.mark.parametrize("size", range(1, 8))
def test_the_orders_of_a_few_categories_cover_every_grouping(size):
    everything = frozenset(range(size))
    assert all(sorted(order) == [*range(size)] for order in _covering(size))
    cuts = {frozenset(order[:at]) for order in _covering(size) for at in range(1, size)}
    assert len(cuts | {everything - cut for cut in cuts}) == 2**size - 2


@pytest.fixture(scope="module")
def noisy():
    random = np.random.default_rng(0)
    x = random.normal(size=(400, 4))
    return mf.table(
        x, (x[:, 0] * x[:, 1] + random.normal(0, 0.5, 400) > 0), weights=random.random(400)
    )


def test_threads_and_the_order_of_the_rows_change_nothing(noisy):
    shuffled = noisy.take(np.random.default_rng(1).permutation(len(noisy)))
    found = mf.optimal_tree(noisy, max_depth=3, threads=1)
    assert mf.optimal_tree(shuffled, max_depth=3, threads=3) == found
    assert mf.accuracy(found.tree, noisy) > mf.accuracy(mf.grow(noisy, mf.CART(max_depth=3)), noisy)


@pytest.mark.parametrize("ticks", [0, 3, 60, 150])
def test_out_of_time_it_gives_its_best_tree_and_a_true_gap(noisy, ticks, monkeypatch):
    least, clock = mf.optimal_tree(noisy, max_depth=3).loss, count()
    monkeypatch.setattr(search, "monotonic", lambda: 0 if next(clock) < ticks else 1e300)
    found = mf.optimal_tree(noisy, max_depth=3, threads=1)
    greedy = mf.grow(noisy, mf.CART(max_depth=3))
    assert not found.is_optimal
    assert found.lower_bound < least <= found.loss + 1e-9
    assert mf.accuracy(found.tree, noisy) >= mf.accuracy(greedy, noisy)


def test_ctrl_c_stops_it(noisy, monkeypatch):
    clock = count()

    def interrupted():
        if next(clock) == 20:
            raise KeyboardInterrupt
        return 0

    monkeypatch.setattr(search, "monotonic", interrupted)
    with pytest.raises(KeyboardInterrupt):
        mf.optimal_tree(noisy, max_depth=5, threads=2)
    assert next(clock) < 100


def test_a_column_of_many_categories_is_named_and_still_used():
    names = [f"c{at % 12}" for at in range(60)]
    found = mf.optimal_tree(
        mf.table([(n, 1) for n in names], [at % 3 for at in range(60)]), max_depth=2
    )
    assert (found.loss, found.restricted, len(mf.leaves(found.tree))) == (0, ("x0",), 3)


def test_a_deep_limit_ends_once_nothing_more_can_be_gained():
    melons = mf.datasets.watermelon("2.0")
    contrary = mf.table(melons.rows[:1], ["否"], schema=melons)
    assert mf.optimal_tree(melons + contrary, max_depth=20, time_limit=None).loss == 1


@pytest.mark.parametrize(
    ("name", "errors"), [("diabetes", 151), ("vehicle", 242), ("segment", 278)]
)
def test_the_known_optima_of_depth_three(data_folder, name, errors):
    path = data_folder / "uci" / f"{name}.csv"
    table = mf.read_csv(path, path.read_text().partition("\n")[0].split(",")[-1])
    assert mf.optimal_tree(table, max_depth=3).loss == errors


@pytest.mark.parametrize(
    "option", [{"max_depth": None}, {"max_depth": 21}, {"leaf_cost": -1}, {"time_limit": "1"}]
)
def test_bad_options_are_refused_by_name(noisy, option):
    with pytest.raises(mf.OptionError, match=next(iter(option))):
        mf.optimal_tree(noisy, **{"max_depth": 2} | option)


XOR = [(a, b, a ^ b if copy else 1 - a ^ b) for a in (0, 1) for b in (0, 1) for copy in range(5)]
TRUTH = [a ^ b for a, b, _ in XOR]


def test_it_is_a_learner():
    table = mf.table(XOR * 3, TRUTH * 3)
    assert mf.cross_validate(mf.step(mf.optimal_tree, max_depth=2), table, folds=3).mean == 1
    assert mf.depth(mf.tune(table, mf.optimal_tree, {"max_depth": [1, 2]}, folds=3).model) == 2


@pytest.mark.parametrize("estimator", [TreeClassifier, TreeRegressor])
def test_the_estimators_have_it(estimator):
    assert estimator(method="optimal", max_depth=2).fit(XOR, TRUTH).score(XOR, TRUTH) == 1
    with pytest.warns(UserWarning, match="time ran out"):
        estimator(method="optimal", max_depth=2, time_limit=0, leaf_cost=0.1).fit(XOR, TRUTH)
    with pytest.raises(mf.OptionError, match="max_leaf_nodes=3"):
        estimator(method="optimal", max_depth=2, max_leaf_nodes=3).fit(XOR, TRUTH)


def test_the_command_has_it(tmp_path):
    lines = [f"{a},{b},{c},{y}\n" for (a, b, c), y in zip(XOR, TRUTH, strict=True)]
    (data := tmp_path / "xor.csv").write_text("a,b,c,y\n" + "".join(lines))
    flags = ["--method", "optimal", "--max-depth", "2", "--save", str(saved := tmp_path / "t.json")]
    assert not main(["grow", str(data), "--target", "y", *flags])
    assert list(mf.predict_many(mf.load(saved), XOR)) == [*map(str, TRUTH)]
