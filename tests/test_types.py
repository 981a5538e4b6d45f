"""The types that a user's checker sees in the installed wheel."""

import inspect
import json
import re
import shutil
import site
import sysconfig
import venv
from pathlib import Path
from typing import get_overloads, get_type_hints

import pytest

import melon_fp as mf
from tests.processes import ROOT, run_python


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A user's folder with a program, and the Python of an environment that holds our wheel."""
    folder = tmp_path_factory.mktemp("project")
    run_python("-m", "build", "--wheel", "--no-isolation", "--outdir", folder, ROOT, cwd=folder)
    venv.create(environment := folder / "environment", symlinks=True)
    paths = sysconfig.get_paths("venv", {"base": environment, "platbase": environment})
    options = "--no-deps", "--no-index", "--no-compile", "--target", paths["purelib"]
    run_python("-m", "pip", "install", *options, *folder.glob("*.whl"))
    # Borrow the dependencies. An editable install among them is not followed.
    Path(paths["purelib"], "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    shutil.copy(ROOT / "tests" / "typing_cases" / "user_program.py", folder)
    return folder, shutil.which("python", path=paths["scripts"])


def test_mypy(project):
    folder, python = project
    options = "--strict", "--python-executable", python
    assert "Success" in run_python("-m", "mypy", *options, "user_program.py", cwd=folder)


def test_pyright(project):
    folder, python = project
    settings = {"typeCheckingMode": "strict", "reportUnnecessaryTypeIgnoreComment": "error"}
    (folder / "pyrightconfig.json").write_text(json.dumps(settings))
    command = "-m", "pyright", "--pythonpath", python, "user_program.py"
    # Left to itself, pyright's launcher asks PyPI whether there is a newer version.
    assert "0 errors" in run_python(*command, cwd=folder, PYRIGHT_PYTHON_IGNORE_WARNINGS="1")


def public_callables():
    values = [getattr(mf, name) for name in mf.__all__]
    values += [mf.datasets.watermelon, mf.datasets.watermelon_split]
    for value in values:
        if inspect.isclass(value):
            for name, member in inspect.getmembers(value):
                function = member.fget if isinstance(member, property) else member
                public = not name.startswith("_") or name in ("__init__", "__add__")
                if public and inspect.isfunction(function) and "melon_fp" in function.__module__:
                    yield function
        elif inspect.isfunction(value):
            yield from get_overloads(value) or [value]


def test_public_annotations_can_be_read_at_run_time():
    for function in filter(inspect.isfunction, map(vars(mf).get, mf.__all__)):
        assert "return" in get_type_hints(function)


def test_no_public_signature_is_untyped_or_mentions_any():
    functions = list(public_callables())
    assert mf.grow in functions
    for function in functions:
        hints = function.__annotations__
        assert {*inspect.signature(function).parameters, "return"} - {"self"} <= set(hints), (
            function
        )
        # NumPy's own `NDArray` spells "any shape" this way.
        written = str(hints).replace("tuple[typing.Any, ...]", "")
        assert not re.search(r"\bAny\b", written), function
