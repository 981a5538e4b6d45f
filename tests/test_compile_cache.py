"""The compile cache can neither stop a job nor change a result."""

import os
import shutil

import pytest

from tests.processes import ROOT, run_python

KERNEL = """
from melon_fp.tiers import Kernel
from constants import FACTOR

@Kernel
def scaled(value):
    return FACTOR * value
"""
JOB = "from kernel import scaled; print(scaled[10**6](2))"


@pytest.fixture
def run(tmp_path):
    (tmp_path / "kernel.py").write_text(KERNEL)
    (tmp_path / "constants.py").write_text("FACTOR = 3")
    options = {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "PYTHONDONTWRITEBYTECODE": "1"}
    return lambda script=JOB: run_python(
        "-c", script, cwd=tmp_path, PYTHONPATH=str(ROOT), **options
    )


def test_damaged_files_are_replaced(run, tmp_path):
    hits = f"{JOB}; print(sum(scaled[0].stats.cache_hits.values()))"
    assert run(hits).split() == ["6", "0"]
    for pattern, damage in [
        ("*.nbi", lambda data: data[: len(data) // 2]),
        ("*.nbc", lambda data: data[:999] + bytes(64) + data[1063:]),
    ]:
        [file] = tmp_path.rglob(pattern)
        file.write_bytes(damage(file.read_bytes()))
        assert run(hits).split() == ["6", "0"]
    assert run(hits).split() == ["6", "1"]


def test_a_constant_in_another_file_is_not_frozen(run, tmp_path):
    assert run() == "6\n"
    (tmp_path / "constants.py").write_text("FACTOR = 4")
    assert run() == "8\n"


@pytest.mark.skipif(os.name != "posix", reason="needs a limit on the size of files")
def test_a_full_disk_only_costs_the_cache(run):
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))"
    assert run(f"{full}; {JOB}") == "6\n"


def test_ctrl_c_while_numba_is_imported_leaves_the_process_sound(run):
    script = f"""
import signal, sys
def interrupt(event, arguments):
    if event == "import" and arguments[0] == "numba.core.dispatcher":
        signal.raise_signal(signal.SIGINT)
sys.addaudithook(interrupt)
try:
    {JOB}
except KeyboardInterrupt:
    print("interrupted")
{JOB}
"""
    assert run(script).split() == ["interrupted", "6"]


def test_the_package_runs_from_a_zip(tmp_path):
    source = shutil.ignore_patterns("__pycache__")
    shutil.copytree(ROOT / "melon_fp", tmp_path / "app/melon_fp", ignore=source)
    archive = shutil.make_archive(str(tmp_path / "app"), "zip", tmp_path / "app")
    script = """
import numpy as np, melon_fp as mf
tree = mf.grow(mf.table([(0,), (1,)], ["a", "b"]), mf.CART())
print(".zip" in mf.__file__, set(mf.predict_many(tree, np.ones((50_000, 1)))))
"""
    said = run_python("-c", script, cwd=tmp_path, PYTHONPATH=archive, XDG_CACHE_HOME=str(tmp_path))
    assert said == "True {'b'}\n"


SMALL_JOB = """
from kernel import scaled
print([hasattr(scaled[work], "stats") for work in (10, 50_000, *{more})])
"""


def test_a_modest_job_loads_a_kernel_but_does_not_compile_it(run):
    assert run(SMALL_JOB.format(more=())) == "[False, False]\n"
    assert run(SMALL_JOB.format(more=(200_000, 10))) == "[False, False, True, True]\n"
    run()
    assert run(SMALL_JOB.format(more=())) == "[False, True]\n"


def test_many_modest_jobs_end_up_compiled(run):
    assert run(SMALL_JOB.format(more=(20_000,) * 80)).endswith("True]\n")


def test_fitting_watermelons_compiles_nothing(run, tmp_path):
    run("import melon_fp as mf; mf.fit(mf.datasets.watermelon('3.0'))")
    assert list(tmp_path.rglob("*.nbc")) == []


def test_only_a_terminal_is_told_and_only_while_compiling(run):
    on_screen = """
import io, sys
sys.stdout = sys.stderr = screen = io.StringIO()
screen.isatty = lambda: {terminal}
from kernel import scaled
scaled[10**6]({value})
print("is compiling" in screen.getvalue(), "\\n" in screen.getvalue(), file=sys.__stdout__)
"""
    assert run(on_screen.format(terminal=True, value=2)) == "True False\n"
    assert run(on_screen.format(terminal=True, value=2)) == "False False\n"
    assert run(on_screen.format(terminal=False, value=2.5)) == "False False\n"


def test_a_read_only_cache_is_read(run):
    run()
    refusing = "import tempfile; tempfile.TemporaryFile = lambda dir: open(dir, 'w')"
    hits = f"{refusing}; {JOB}; print(sum(scaled[0].stats.cache_hits.values()))"
    assert run(hits).split() == ["6", "1"]


def test_melon_compile_reaches_every_kernel():
    script = """
import gc, pkgutil, importlib, melon_fp
from melon_fp.cli.main import main
from melon_fp.tiers import Kernel
assert main(["compile"]) == 0
for module in pkgutil.walk_packages(melon_fp.__path__, "melon_fp."):
    importlib.import_module(module.name)
kernels = [each for each in gc.get_objects() if type(each) in (Kernel, *Kernel.__subclasses__())]
print(len(kernels) > 30, [each._function for each in kernels if not each._compiled])
"""
    assert run_python("-c", script) == "True []\n"
