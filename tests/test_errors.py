"""The errors are one family."""

import errno
import pickle
import re
import sys
from functools import partial
from importlib import import_module

import pytest

import melon_fp as mf
from melon_fp import errors
from tests.processes import ROOT


def descendants(kind):
    return {each for child in kind.__subclasses__() for each in {child, *descendants(child)}}


def test_the_manual_lists_every_error_with_its_parents():
    section = (ROOT / "docs/pipelines.md").read_text("utf-8").partition("## Errors")[2]
    rows = re.findall(r"^\| `(\w+Error)` \| (.*?) \|", section, re.M)
    assert {getattr(errors, name) for name, _ in rows} == descendants(mf.MelonError)
    for name, listed in rows:
        parents = [base.__name__ for base in getattr(errors, name).__bases__]
        assert re.findall(r"\w+", listed) == [each for each in parents if each != "MelonError"]


def test_a_row_that_lacks_a_column_is_bad_data():
    with pytest.raises(mf.DataError, match="no column 'x'"):
        mf.predict(mf.ThresholdSplit("x", 0, (mf.Leaf("a"), mf.Leaf("b"))), {"y": 1})


@pytest.mark.parametrize(
    "use", [mf.load, partial(mf.read_csv, target="y"), partial(mf.save, mf.Leaf("a"))]
)
def test_a_file_error_keeps_what_the_system_said(use, tmp_path):
    with pytest.raises(mf.MissingFileError) as caught:
        use(path := tmp_path / "absent" / "file")
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.errno, error.filename) == (errno.ENOENT, str(path))
    assert str(error).startswith("Cannot")
    with pytest.raises(mf.FileError) as caught:
        use(tmp_path)
    assert not isinstance(caught.value, FileNotFoundError)


@pytest.mark.parametrize(
    ("package", "absent"), [("plot", "matplotlib"), ("plot", "resvg_py"), ("sklearn", "sklearn")]
)
def test_a_missing_extra_is_named(monkeypatch, package, absent):
    monkeypatch.setitem(sys.modules, absent, None)
    monkeypatch.delitem(sys.modules, f"melon_fp.{package}", raising=False)
    with pytest.raises(errors.MissingExtraError, match=rf'{absent}.*install "\.\[{package}\]"'):
        import_module(f"melon_fp.{package}")
