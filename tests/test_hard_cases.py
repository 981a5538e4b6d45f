"""Numbers, shapes and sizes at which tree growers tend to break."""

import copy
import pickle
import sys
from itertools import product
from math import inf, nextafter

import numpy as np
import pytest

import melon_fp as mf
from melon_fp import tiers
from tests.processes import run_python
from tests.trees import close, nodes, outline, question

PRESETS = pytest.mark.parametrize(
    "recipe", [mf.ID3(), mf.C45(), mf.CART()], ids=["ID3", "C45", "CART"]
)
LARGEST = sys.float_info.max
ABOVE_ONE = nextafter(1, 2)


@pytest.fixture(params=["plain", "compiled"])
def on_each_tier(request):
    with tiers.forced(request.param):
        yield


def one_column(values, labels, **options):
    return mf.table([(value,) for value in values], list(labels), **options)


@pytest.mark.usefixtures("on_each_tier")
class TestOnEachTier:
    @pytest.mark.parametrize(
        ("low", "high", "threshold"),
        [
            (1e-300, 2e-300, 1.5e-300),
            (0.0, 1e-300, 5e-301),
            (0.0, 5e-324, 0.0),
            (-5e-324, 0.0, -5e-324),
            (1.0, ABOVE_ONE, 1.0),
            (ABOVE_ONE, nextafter(ABOVE_ONE, 2), ABOVE_ONE),  # The midpoint rounds up.
            (2**53 - 1, 2**53, 2**53 - 1),
            (1.6e308, 1.7e308, 1.65e308),
            (-1.7e308, -1.6e308, -1.65e308),
            (nextafter(LARGEST, 0), LARGEST, nextafter(LARGEST, 0)),
            (-LARGEST, LARGEST, 0.0),
            (3.0, inf, 3.0),
            (-inf, 3.0, -inf),
            (-inf, inf, -inf),
        ],
    )
    def test_a_threshold_parts_any_two_numbers(self, low, high, threshold):
        tree = mf.grow(one_column([high, low], "ba"), mf.CART())
        assert low <= tree.threshold < high
        assert tree.threshold == pytest.approx(threshold, rel=1e-15, abs=0)
        assert [mf.predict(tree, (low,)), mf.predict(tree, (high,))] == ["a", "b"]
        assert list(mf.predict_many(tree, np.array([[low], [high]]))) == ["a", "b"]

    def test_a_column_of_all_magnitudes_is_ordered_exactly(self):
        sizes = [5e-324, 1e-300, 2e-300, *(1 + i * 2**-52 for i in range(40)), LARGEST, inf]
        values = np.array(sorted([0.0, *sizes, *(-size for size in sizes)]))
        order = np.random.default_rng(0).permutation(len(values))
        table = mf.table(values[order, None], order // 3 % 2)
        tree = mf.grow(table, mf.CART())
        assert mf.accuracy(tree, table) == 1
        assert len(mf.leaves(tree)) == -(-len(values) // 3)

    def test_the_two_zeros_are_one_value(self):
        assert outline(mf.grow(one_column([0.0, -0.0], "ab"), mf.CART())) == "a"

    def test_infinity_is_known_not_missing(self):
        table = one_column([1.0, inf, None], "abc")
        assert list(mf.predict_many(mf.grow(table, mf.CART()), table)) == ["a", "b", "c"]

    @pytest.mark.parametrize(("scale", "shift"), [(1e-9, 0), (1e9, 0), (1, 1e9), (1, -1e9)])
    def test_regression_ignores_the_scale_and_origin_of_targets(self, scale, shift):
        rng = np.random.default_rng(0)
        rows = rng.normal(size=(120, 3))
        # Eighths stay exact beside 1e9.
        targets = (8 * (rows[:, 0] * rows[:, 1] + rng.normal(size=120))).round() / 8
        usual, moved = (
            mf.grow(mf.table(rows, y, task="regression"), mf.CART())
            for y in (targets, targets * scale + shift)
        )
        assert list(map(question, nodes(moved))) == list(map(question, nodes(usual)))
        for a, b in zip(nodes(usual), nodes(moved), strict=True):
            assert (b.label - shift) / scale == pytest.approx(a.label, abs=1e-6)
            assert b.impurity / scale**2 == pytest.approx(a.impurity, abs=1e-6)

    def test_small_differences_survive_beside_a_large_one(self):
        targets = [0, 0, 1e-3, 1e-3, 1e9, 1e9, 1e9 + 1, 1e9 + 1]
        tree = mf.grow(one_column(range(8), targets, task="regression"), mf.CART())
        assert [leaf.label for leaf in mf.leaves(tree)] == targets[::2]

    def test_equal_targets_are_pure_whatever_rounding_says(self):
        weights = [0.1 * i for i in range(1, 31)]
        table = one_column(range(30), [0.1] * 30, weights=weights, task="regression")
        assert outline(mf.grow(table, mf.CART())) == close(0.1)

    @pytest.mark.parametrize("criterion", ["gini", "entropy"])
    @pytest.mark.parametrize("scale", [1e-200, 1e-12, 1e12, 1e200])
    def test_the_scale_of_weights_changes_no_split(self, criterion, scale):
        melons, recipe = mf.datasets.watermelon("3.0"), mf.CART(criterion=criterion)
        scaled = mf.table(melons.rows, melons.labels, columns=melons.columns, weights=[scale] * 17)
        assert outline(mf.grow(scaled, recipe)) == outline(mf.grow(melons, recipe))

    @PRESETS
    @pytest.mark.parametrize(
        ("rows", "labels", "label"),
        [
            ([(1.0, "u")], "a", "a"),
            ([(1.0, "u"), (2.0, "v")], "aa", "a"),
            ([(1.0, "u")] * 3, "abb", "b"),
            ([(None, None)] * 3, "abb", "b"),
            ([(1.0, "u")] * 2, "ba", "b"),
        ],
        ids=["one row", "one class", "constant", "all missing", "opposite labels"],
    )
    def test_nothing_to_split_gives_a_leaf(self, recipe, rows, labels, label):
        tree = mf.grow(mf.table(rows, list(labels)), recipe)
        assert isinstance(tree, mf.Leaf)
        assert (tree.label, tree.weight, mf.predict(tree, rows[0])) == (label, len(rows), label)

    @PRESETS
    def test_useless_columns_are_passed_over(self, recipe):
        rows = [(7, None, "same", x) for x in (1, 1, 2, 2)]
        tree = mf.grow(mf.table(rows, list("abab")), recipe)
        assert outline(tree) == ("x3", {"≤1.5": "a", ">1.5": "a"})

    @PRESETS
    @pytest.mark.parametrize("values", [(0, 1), ("no", "yes")])
    def test_zero_gain_does_not_stop_xor(self, recipe, values):
        rows = list(product(values, repeat=3))
        table = mf.table(rows, [row.count(values[0]) % 2 for row in rows])
        tree = mf.grow(table, recipe)
        assert (mf.accuracy(tree, table), mf.depth(tree), tree.feature) == (1, 3, "x0")

    def test_only_learning_splits_missing_from_known(self):
        numbers, words = one_column([1, 1, None], "aab"), one_column(["u", "u", None], "aab")
        by_number, by_word = mf.grow(numbers, mf.CART()), mf.grow(words, mf.CART())
        assert (by_number.threshold, by_number.shares) == (inf, (0, 1))
        assert (by_word.groups, by_word.shares) == ((("u",), ()), (0, 1))
        assert outline(mf.grow(numbers, mf.ID3())) == outline(mf.grow(words, mf.ID3())) == "a"


class TestAChain5000Deep:
    @pytest.fixture(scope="class")
    @classmethod
    def table(cls):
        return mf.table(np.arange(5001.0)[:, None], np.arange(5001) % 2)

    @pytest.fixture(scope="class")
    @classmethod
    def chain(cls, table):
        return mf.grow(table, mf.CART())

    def test_it_grows_and_predicts(self, chain, table):
        assert (mf.depth(chain), len(mf.leaves(chain))) == (5000, 5001)
        assert mf.accuracy(chain, table) == 1
        assert mf.predict(chain, (4999,)) == 1
        assert dict(mf.predict_proba(chain, (None,))) == close({0: 2501 / 5001, 1: 2500 / 5001})

    def test_it_is_a_value(self, chain, table):
        twin = pickle.loads(pickle.dumps(chain))
        assert twin is not chain
        assert twin == chain == copy.deepcopy(chain)
        assert hash(twin) == hash(chain)
        assert repr(twin) == repr(chain)
        assert repr(chain).count("Leaf(") == 5001
        assert mf.accuracy(twin, table) == 1

    def test_it_prints(self, chain):
        assert "4999.5" in mf.to_text(chain)


@PRESETS
def test_10000_categories_with_three_classes(recipe):
    codes = np.tile(np.arange(10_000), 2)
    classes = np.random.default_rng(0).integers(0, 3, 10_000)
    table = one_column([f"c{code}" for code in codes], classes[codes].tolist())
    tree = mf.grow(table, recipe)
    assert mf.accuracy(tree, table) == 1
    assert len(mf.leaves(tree)) == (3 if recipe.branching == "binary" else 10_000)


HALF_BLANK = """
import resource, sys, numpy as np, melon_fp as mf
rng = np.random.default_rng(0)
cells = np.array([f"v{i}" for i in range(50)] + [None] * 50)[rng.integers(0, 100, (10_000, 20))]
tree = mf.grow(mf.table(cells, rng.integers(0, 2, 10_000)), getattr(mf, sys.argv[1])())
assert tree.children and abs(sum(child.weight for child in tree.children) - 10_000) < 1e-6
assert len(mf.predict_many(tree, cells[:20])) == 20
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the unit of peak memory differs by system")
@pytest.mark.parametrize("preset", ["ID3", "CART"])
def test_half_blank_columns_of_50_levels_fit_in_2_gb(preset):
    assert int(run_python("-c", HALF_BLANK, preset)) * 1024 < 2e9
