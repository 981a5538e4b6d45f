"""The process that runs one student's code for `melon grade`.

It starts in a copy of the submission, and adds a line of JSON to a log for each thing that it
learns, so that an abrupt end loses nothing.
"""

import __future__

import ast
import json
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from melon_fp.laws import ours
from melon_fp.laws.blaming import described, located
from melon_fp.laws.catalogue import ALL
from melon_fp.laws.checking import COMPANIONS, in_scope, prepared
from melon_fp.laws.results import Result
from melon_fp.laws.stating import Law
from melon_fp.laws.watching import Watch
from melon_fp.report.wording import Language, say

# Only those over plain lists: a student's helper may well be called `partition` or `merge`.
_PLAIN = {"entropy", "gini", *vars(ours)}
PARTS = tuple(dict.fromkeys(part for law in ALL for part in law.parts if part in _PLAIN))


def plan(
    parts: Mapping[str, object], options: Mapping[str, Any]
) -> list[tuple[Law[...], Callable[[Law[...]], Result]]]:
    """Return each law that can be tried with these parts, and what tries it."""
    offered = {**parts, "criterion": options["criterion"]} if options["criterion"] else parts
    usable = {name: part for name, part in offered.items() if COMPANIONS.get(name, name) in offered}
    usable = {name: part for name, part in usable.items() if COMPANIONS.get(name, name) in usable}
    scope = options["gaps"], options["numbers"], options["rounding"]
    laws = in_scope(ALL, (), usable, *scope) if usable else []
    if not laws:
        return []
    taken = {name: usable[name] for law in laws for name in law.parts if name in usable}
    chosen, examiner = prepared(**{**options, "criterion": None, **taken})
    return [(law, examiner) for law in chosen]


def main(log: str, job: Mapping[str, Any]) -> None:
    options, process = job["options"], os.getpid()

    def record(**facts: object) -> None:
        if os.getpid() != process:  # The code has forked.
            os._exit(0)
        with open(log, "a", encoding="ascii") as file:
            file.write(json.dumps(facts) + "\n")

    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (job["memory"] << 20,) * 2)
    sys.path.append(os.getcwd())
    parts: dict[str, object] = {}
    for path in sorted(Path().glob("*.py")):
        module = sys.modules.setdefault(
            f"submitted_{path.stem}", ModuleType(f"submitted_{path.stem}")
        )
        module.__file__ = str(path)
        for fault in _faults_of_running(path, module, options["timeout"], options["language"]):
            record(note=fault)
        parts |= {name: part for name in job["parts"] if (part := _own(module, name))}
    record(parts=list(parts))
    for law, examiner in plan(parts, options):
        result = examiner(law)
        record(law=law.name, status=result.status, text=str(result))
    record(finished=True)


def _own(module: ModuleType, name: str) -> object:
    """Return a part, unless it is only imported from the library. Our trees need our `predict`."""
    part = vars(module).get(name)
    is_ours = str(getattr(part, "__module__", "")).partition(".")[0] == "melon_fp"
    return part if callable(part) and (name == "predict" or not is_ours) else None


def _faults_of_running(
    path: Path, module: ModuleType, timeout: float, language: Language
) -> Iterator[str]:
    """Run a file statement by statement, so that a script around the functions loses them none."""
    try:
        source = path.read_bytes()
        flags = compile(source, path, "exec").co_flags & __future__.annotations.compiler_flag
        statements = ast.parse(source).body
    except (SyntaxError, ValueError, OSError, RecursionError) as error:
        yield described(error, language)
        return
    for statement in statements:
        code = compile(ast.Module([statement], []), path, "exec", flags)
        yield from _faults(code, module, timeout, language)


def _faults(code: CodeType, module: ModuleType, timeout: float, language: Language) -> list[str]:
    watch, faults = Watch(timeout), list[str]()
    endless = say(language, "A statement did not end.", "语句未能结束。")

    def run() -> None:
        with watch.step():
            exec(code, vars(module))

    try:
        watch.run(run, lambda stack: faults.append(endless + located(stack, language)))
    except BaseException as error:
        faults.append(described(error, language))
    return faults


if __name__ == "__main__":
    main(sys.argv[1], json.loads(sys.argv[2]))
    os._exit(0)  # Without waiting for threads that the code has left.
