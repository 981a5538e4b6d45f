"""`melon grade`: the laws on every submission in a folder, each in a process of its own."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from attrs import frozen

from melon_fp.checks import one_of, whole
from melon_fp.cli.console import write
from melon_fp.cli.spreadsheet import csv_bytes, csv_text
from melon_fp.cli.submission import PARTS, plan
from melon_fp.errors import OptionError, file_error
from melon_fp.laws.checking import COMPANIONS, SECONDS, prepared
from melon_fp.laws.results import status_in
from melon_fp.report.wording import say
from melon_fp.saving.files import replace_file

_OPTIONS = ("criterion", "gaps", "numbers", "rounding", "seed", "examples", "timeout", "language")
# A fixed order of sets makes grades repeat, and a plot must open no window.
_ENVIRONMENT = {"PYTHONHASHSEED": "0", "MPLBACKEND": "Agg", "OPENBLAS_NUM_THREADS": "1"}
_ENVIRONMENT |= {"PYTHONIOENCODING": "utf-8"}
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


@frozen
class _Marks:
    """What one submission's process reported. `cut_short` is the status of laws it left untried."""

    parts: Sequence[str] | None
    tried: Mapping[str, tuple[str, str]]
    notes: Sequence[str]
    cut_short: str | None


def grade(flags: Namespace) -> None:
    """Write a table of the class and a report for each student, and print the scores."""
    options = {name: getattr(flags, name) for name in _OPTIONS}
    _check(flags, options)
    output, word = Path(flags.output), partial(say, flags.language)
    submissions = _submissions(Path(flags.folder), output)
    try:
        output.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise file_error("write", output, error) from None
    job = {"options": options, "parts": flags.parts or PARTS, "memory": flags.memory_limit}
    marks = {name: _run(path, job, flags.time_limit) for name, path in submissions.items()}
    # Everyone is held to the same laws, so that leaving a part out gains nothing.
    asked = flags.parts or [p for p in PARTS if any(p in (m.parts or ()) for m in marks.values())]
    laws = _laws(asked, options)
    table = [[*word("student held laws note", "学生 成立数 定律数 备注").split(), *laws]]
    scores = []
    for student, own in marks.items():
        notes = list(own.notes)
        if own.parts is not None and (absent := [p for p in asked or PARTS if p not in own.parts]):
            form = word("No function of these names was found: {}.", "未找到以下函数：{}。")
            notes.append(form.format(", ".join(absent)))
        due = laws if own.parts is None else _laws(own.parts, options)
        untried = {law: (law in due and own.cut_short) or word("missing", "缺失") for law in laws}
        lines = [own.tried.get(law, (why, f"{why}: {law}")) for law, why in untried.items()]
        statuses = [status for status, _ in lines]
        held = statuses.count(status_in(flags.language, "holds"))
        form = word("{}: {} of {} laws hold", "{0}：{2} 条定律中 {1} 条成立")
        scores.append(_printable(form.format(student, held, len(laws))))
        report = "\n\n".join([scores[-1], *notes, "\n".join(text for _, text in lines)])
        replace_file(output / f"{student}.txt", f"{_printable(report).rstrip()}\n".encode())
        note = _printable(" ".join(" ".join(notes).split()))
        table.append([student, str(held), str(len(laws)), note, *statuses])
    replace_file(output / "grades.csv", csv_bytes(csv_text(table)))
    write(sys.stdout, "\n".join(scores) + "\n")


def _check(flags: Namespace, options: Mapping[str, Any]) -> None:
    """Refuse bad flags here, or they would look like faults of every student."""
    SECONDS.check(time_limit=flags.time_limit)
    whole(256).check(memory_limit=flags.memory_limit)
    for part in flags.parts or ():
        one_of(PARTS).check(parts=part)
        if COMPANIONS.get(part, part) not in flags.parts:
            raise OptionError(f"--parts needs {COMPANIONS[part]} to go with {part}.")
    prepared(**options, **dict.fromkeys(flags.parts or ("grow", "predict"), print))


def _laws(parts: Sequence[str], options: Mapping[str, Any]) -> list[str]:
    return [law.name for law, _ in plan(dict.fromkeys(parts, print), options)]


def _submissions(folder: Path, output: Path) -> dict[str, Path]:
    try:
        entries = sorted(path for path in folder.iterdir() if not path.name.startswith((".", "__")))
    except OSError as error:
        raise file_error("read", folder, error) from None
    if output.resolve() == folder.resolve():
        raise OptionError("The reports cannot go among the submissions. Give another --output.")
    entries = [path for path in entries if not output.resolve().is_relative_to(path.resolve())]
    names = {
        p: p.name if p.is_dir() else p.stem for p in entries if p.is_dir() or p.suffix == ".py"
    }
    if not names:
        raise OptionError(f"{str(folder)!r} holds no .py file, nor a folder for each student.")
    if others := [repr(path.name) for path in entries if path not in names]:
        write(sys.stderr, f"melon: not Python, so not graded: {', '.join(others)}.\n")
    counts = Counter(map(str.casefold, names.values()))
    return {name if counts[name.casefold()] == 1 else p.name: p for p, name in names.items()}


def _run(path: Path, job: Mapping[str, Any], seconds: float) -> _Marks:
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        copy, log = Path(scratch, "submission"), Path(scratch, "log")
        copy.mkdir()
        log.touch()
        try:
            if path.is_dir():
                shutil.copytree(path, copy, symlinks=True, dirs_exist_ok=True)
            else:
                shutil.copy(path, copy)
        except OSError as error:
            return _Marks((), {}, [str(error)], None)
        status = _exit_status([str(log), json.dumps(job)], copy, seconds)
        records = [json.loads(line) for line in log.read_bytes().split(b"\n")[:-1]]
    language = job["options"]["language"]
    notes, cut_short = [record["note"] for record in records if "note" in record], None
    if {"finished": True} not in records:
        cut_short = status_in(language, "timed out" if status is None else "crashed")
        stopped = "The submission was stopped after {:g} s.", "提交的程序运行 {:g} 秒后被终止。"
        ended = (
            "The submission's process ended early, with status {}.",
            "提交的程序提前退出，状态码为 {}。",
        )
        why, figure = (stopped, seconds) if status is None else (ended, status)
        notes.append(say(language, *why).format(figure))
    tried = {r["law"]: (status_in(language, r["status"]), r["text"]) for r in records if "law" in r}
    return _Marks(
        next((r["parts"] for r in records if "parts" in r), None), tried, notes, cut_short
    )


def _exit_status(arguments: Sequence[str], folder: Path, seconds: float) -> int | None:
    """Run the student's process, and end it with its children. `None` means that time ran out."""
    paths = [str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH")]
    process = subprocess.Popen(
        # -P keeps a student's random.py from standing in for Python's.
        [sys.executable, "-P", "-m", "melon_fp.cli.submission", *arguments],
        cwd=folder,
        env={**os.environ, **_ENVIRONMENT, "PYTHONPATH": os.pathsep.join(filter(None, paths))},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    try:
        return process.wait(seconds)
    except subprocess.TimeoutExpired:
        return None
    finally:
        if sys.platform != "win32":
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
        process.kill()
        process.wait()


def _printable(text: str) -> str:
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)
