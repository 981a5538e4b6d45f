"""Saving never harms what was there."""

import errno
import os
import stat

import pytest

import melon_fp as mf
from melon_fp.saving.document import LIMITS

OLD, NEW = mf.Leaf("old"), mf.Leaf("新")
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX modes and links")


@pytest.fixture
def path(tmp_path):
    mf.save(OLD, tmp_path / "tree.json")
    return tmp_path / "tree.json"


@pytest.mark.parametrize("step", ["fsync", "replace"])
def test_a_failed_write_leaves_the_old_file_and_nothing_else(path, step, monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left")

    monkeypatch.setattr(os, step, fail)
    with pytest.raises(mf.MelonError, match="No space left"):
        mf.save(NEW, path)
    assert (mf.load(path), list(path.parent.iterdir())) == (OLD, [path])


def test_a_refused_tree_leaves_the_old_file(path):
    with pytest.raises(mf.FormatError):
        mf.save(mf.Leaf(object()), path)
    assert mf.load(path) == OLD


def test_a_read_only_file_stays(path, monkeypatch):
    monkeypatch.setattr(os, "access", lambda *_: False)  # The superuser may write any file.
    with pytest.raises(mf.MelonError, match="read-only"):
        mf.save(NEW, path)
    assert mf.load(path) == OLD


@posix
def test_links_and_permissions_stay(path):
    (usual := path.with_name("usual")).touch()
    assert path.stat().st_mode == usual.stat().st_mode
    path.chmod(0o640)
    (link := path.with_name("link")).symlink_to(path.name)
    mf.save(NEW, link)
    assert (link.is_symlink(), mf.load(path), path.stat().st_mode & 0o777) == (True, NEW, 0o640)


@posix
def test_the_draft_is_a_private_file_beside_the_old_one(path, monkeypatch):
    seen = []

    def look(_):
        seen.extend(each.stat().st_mode for each in path.parent.iterdir() if each != path)

    monkeypatch.setattr(os, "fsync", look)
    mf.save(NEW, path)
    assert (seen, list(path.parent.iterdir())) == ([stat.S_IFREG | 0o600], [path])


def test_a_large_file_is_refused_unread(path):
    os.truncate(path, LIMITS["bytes"] + 1)
    with pytest.raises(mf.FormatError, match=r"tree\.json.*limited to 1,073,741,824 bytes"):
        mf.load(path)


def test_mistakes(path):
    for mistake, error, cause in [
        (lambda: mf.load(path.with_name("absent")), FileNotFoundError, "absent"),
        (lambda: mf.save(NEW, path.parent / "absent" / "x"), FileNotFoundError, "absent"),
        (lambda: mf.load(path.parent), OSError, "Cannot read"),
        (lambda: mf.save(NEW, path.parent), OSError, "not a regular file"),
        (lambda: mf.save(path, NEW), mf.TreeError, "Pass the tree first"),
        (lambda: mf.load(None), mf.OptionError, "Pass a path"),
        (lambda: mf.from_json(path), mf.OptionError, "path to load"),
        (lambda: mf.load(path, label_type="str"), mf.OptionError, "Pass a type"),
        (lambda: mf.load(path, enums=[str]), mf.OptionError, "enum classes"),
    ]:
        with pytest.raises(error, match=cause) as caught:
            mistake()
        assert isinstance(caught.value, mf.MelonError)
