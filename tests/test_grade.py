"""`melon grade`, on a class whose members do everything that students do."""

import csv
import sys
import time

import pytest

from melon_fp.cli.main import main

GINI = "def gini(y):\n    return 1 - sum((y.count(k) / len(y)) ** 2 for k in set(y))\n"
SCRIPT = f"""
import subprocess, sys
print("x" * 10**6)
subprocess.Popen([sys.executable, "-c", "import time; time.sleep(3); open(%r, 'w')"])
name = input()
open("melons.csv")
hog = bytearray(2**32) if sys.platform == "linux" else 0
while True: pass
{GINI}
sys.exit(3)
"""


def graded(folder, files, *flags):
    for name, text in files.items():
        (folder / "class" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "class" / name).write_text(text, encoding="utf-8")
    arguments = [str(folder / "class"), "-o", str(folder / "out"), "--examples", "10", *flags]
    assert main(["grade", *arguments]) == 0
    with open(folder / "out/grades.csv", encoding="utf-8-sig", newline="") as file:
        return {row[0]: row[1:] for row in csv.reader(file)}


def test_a_class_is_graded_whatever_its_code_does(tmp_path):
    files = {
        "script.py": SCRIPT % str(tmp_path / "orphan"),
        "张三/random.py": GINI,
        "=1+1.py": "def gini(y):\n    return 1 / 0\n",
        "typo.py": "def gini(y)\n",
        "quits.py": "import os\ndef gini(y):\n    os._exit(0)\n",
        "copies.py": "from melon_fp import gini\n",
    }
    start = time.monotonic()
    rows = graded(tmp_path, files, "--timeout", "0.3")
    assert {name: (row[0], row[3]) for name, row in rows.items()} == {
        "student": ("held", "gini_is_bounded"),
        "script": ("2", "holds"),
        "张三": ("2", "holds"),
        "'=1+1": ("0", "crashed"),
        "typo": ("0", "missing"),
        "quits": ("0", "crashed"),
        "copies": ("0", "missing"),
    }
    assert "SyntaxError" in rows["typo"][2]
    for fault in "EOFError", "FileNotFoundError", "did not end", "SystemExit":
        assert fault in rows["script"][2]
    assert ("MemoryError" in rows["script"][2]) == (sys.platform == "linux")
    assert "=1+1.py, line 2, in gini: return 1 / 0" in (tmp_path / "out/=1+1.txt").read_text(
        "utf-8"
    )
    time.sleep(max(0, start + 4 - time.monotonic()))
    assert sys.platform == "win32" or not (tmp_path / "orphan").exists()


def test_code_that_cannot_be_interrupted_meets_the_time_limit(tmp_path):
    files = {"a.py": "def gini(y):\n    return sum(range(10**15))\n"}
    rows = graded(tmp_path, files, "--parts", "gini", "--time-limit", "1", "--language", "zh")
    assert rows["a"] == ["0", "2", "提交的程序运行 1 秒后被终止。", "超时", "超时"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "holds no .py file"),
        (["--parts", "gni"], "--parts must be one of"),
        (["--parts", "grow"], "needs predict"),
        (["--timeout", "0"], "--timeout must be"),
        (["--criterion", "luck"], "--criterion must be"),
    ],
)
def test_bad_flags_are_explained(tmp_path, capsys, flags, message):
    assert main(["grade", str(tmp_path), *flags]) == 1
    assert message in capsys.readouterr().err
