"""Pipes and steps, and the values in them crossing threads and processes."""

import os
import pickle
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import numpy as np
import pytest
import toolz

import melon_fp as mf
from melon_fp.tiers import forced
from tests.processes import ROOT, run_python

TRAIN, HELD = mf.datasets.watermelon_split()
STEPS = mf.step(mf.grow, mf.ID3()), mf.step(mf.post_prune, HELD, ties="cut"), mf.to_rules


def test_every_way_to_chain_steps_equals_the_nested_calls():
    expected = mf.to_rules(mf.post_prune(mf.grow(TRAIN, mf.ID3()), HELD, ties="cut"))
    assert expected != mf.to_rules(mf.post_prune(mf.grow(TRAIN, mf.ID3()), HELD))
    assert mf.pipe(TRAIN, *STEPS) == toolz.pipe(TRAIN, *STEPS) == expected
    composed = toolz.compose(*reversed(STEPS))
    assert composed(TRAIN) == pickle.loads(pickle.dumps(composed))(TRAIN) == expected
    assert mf.pipe(TRAIN) is TRAIN


def test_steps_are_equal_by_their_parts():
    first = mf.step(mf.to_text, max_depth=1, language="zh")
    assert len({first, mf.step(mf.to_text, language="zh", max_depth=1)}) == 1
    assert first != mf.step(mf.to_text, max_depth=2, language="zh")


def test_a_step_keeps_its_own_copy_of_what_can_change():
    seen, grid = [1], {"max_depth": [1]}
    steps = mf.step(lambda item, items: items.append(item) or items, seen), mf.step(dict, grid=grid)
    seen.append(2), grid["max_depth"].append(2), steps[0](3), steps[1]({})["grid"].clear()
    assert (steps[0](4), steps[1]({})) == ([1, 4], {"grid": {"max_depth": [1]}})
    assert mf.step(dict, grid={"max_depth": [1]}) in set(steps)


def test_steps_with_arrays_compare():
    def steps(*numbers):
        return mf.step(mf.Table.take, np.array(numbers)), mf.step(dict, at=np.array(numbers))

    assert set(steps(0, 1)) == set(steps(0, 1))
    assert set(steps(0, 1)).isdisjoint(steps(0, 2))


def test_any_name_can_be_an_option_of_a_step():
    assert mf.step(dict, function=1, subject=2)({}) == {"function": 1, "subject": 2}


def test_what_is_no_function_is_refused_before_any_step_runs():
    seen = []
    with pytest.raises(mf.OptionError, match=r"Step 2 of the pipe is CART\(\)"):
        mf.pipe(TRAIN, seen.append, mf.CART())
    assert not seen
    with pytest.raises(mf.OptionError, match="not a function"):
        mf.step(mf.CART())


VALUES = """
import pickle, sys
import melon_fp as mf
table = mf.datasets.watermelon("2.0-alpha")
recipe = mf.C45(class_weight={"是": 2, "否": 1})
tree = mf.grow(table, recipe)
values = table, table.schema, recipe, tree, tree.children[0], mf.step(mf.post_prune, table)
places = {value: place for place, value in enumerate(values)}
"""


def test_pickled_values_are_found_by_hash_under_another_seed(tmp_path):
    path = tmp_path / "values.pickle"
    dump = "with open(sys.argv[1], 'wb') as file: pickle.dump(values, file)"
    run_python("-c", VALUES + dump, path, PYTHONHASHSEED="1")
    load = "with open(sys.argv[1], 'rb') as file: print(*map(places.get, pickle.load(file)))"
    assert run_python("-c", VALUES + load, path, PYTHONHASHSEED="2") == "0 1 2 3 4 5\n"


@pytest.mark.parametrize("tier", ["plain", "compiled"])
def test_threads_may_be_the_first_to_read_a_table_or_a_tree(tier):
    def fresh():
        return mf.datasets.watermelon("2.0-alpha"), mf.grow(TRAIN, mf.ID3())

    def use(table, tree):
        with forced(tier):
            grown = mf.grow(table, mf.C45())
            return mf.leaves(tree), hash(tree), hash(table), grown, mf.predict_many(tree, table)

    def together(_):
        start.wait()
        return use(*shared)

    expected, shared, start = use(*fresh()), fresh(), Barrier(4)
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(together, range(4))) == [expected] * 4
    finally:
        sys.setswitchinterval(interval)


FORKS = """
import multiprocessing, sys
import numpy as np
import melon_fp as mf
rows = np.random.default_rng(0).random((50_000, 8))
table = mf.table(rows, rows[:, 0] > rows[:, 1])
learn = mf.step(mf.grow, mf.CART(max_depth=3), threads=2)
tree = learn(table)
print("numba" in sys.modules, "concurrent.futures.thread" in sys.modules)
def inherited(_):
    return learn(table), mf.accuracy(tree, table)
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(pool.map_async(inherited, range(2)).get(120) == [inherited(0)] * 2)
    print(pool.apply_async(learn, [table]).get(120) == tree)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
def test_a_child_forked_after_compiled_threads_grows_the_same_tree():
    assert run_python("-c", FORKS).split() == ["True"] * 4


IMPORTS = """
import gc, logging, os, random, signal, sys, threading, warnings
import attrs, numpy, pyrsistent, toolz
def state():
    return (
        dict(os.environ), os.getcwd(), sys.path[:], sys.meta_path[:], sys.getrecursionlimit(),
        sys.excepthook, sys.stdout, sys.stdout.encoding, sys.stdout.errors, warnings.filters[:],
        logging.root.handlers[:], signal.getsignal(signal.SIGINT), threading.active_count(),
        gc.isenabled(), gc.get_threshold(), random.getstate(), numpy.geterr(),
        numpy.get_printoptions(), numpy.random.get_state()[1].tolist(),
    )
def watch(event, details):
    writes = event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR)
    if writes or event.startswith(("os.mkdir", "socket.", "subprocess.")):
        print(event, details)
before = state()
sys.addaudithook(watch)
import melon_fp
heavy = {"numba", "narwhals", "pandas", "matplotlib", "sklearn", "scipy", "hypothesis", "chardet"}
print(state() == before, heavy & set(sys.modules))
"""


def test_importing_changes_nothing_and_loads_nothing_heavy():
    assert run_python("-B", "-c", IMPORTS) == "True set()\n"


READ_ONLY = """
import melon_fp as mf
from melon_fp.tiers import forced
melons = mf.datasets.watermelon("3.0")
tree = mf.grow(melons, mf.ID3())
with forced("compiled"):
    print(mf.accuracy(tree, melons), mf.__file__)
"""


def test_both_tiers_run_where_nothing_can_be_written(tmp_path):
    package = tmp_path / "melon_fp"
    shutil.copytree(ROOT / "melon_fp", package, ignore=shutil.ignore_patterns("__pycache__"))
    # Permissions do not stop root, but a file where a folder should be stops everyone.
    for module in package.rglob("__init__.py"):
        module.with_name("__pycache__").touch()
    nowhere = os.fspath(package / "__pycache__" / "home")
    homes = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "LOCALAPPDATA", "NUMBA_CACHE_DIR"], nowhere)
    before = set(tmp_path.rglob("*"))
    printed = run_python("-W", "error", "-c", READ_ONLY, cwd=tmp_path, **homes)
    assert printed == f"1.0 {package / '__init__.py'}\n"
    assert set(tmp_path.rglob("*")) == before
