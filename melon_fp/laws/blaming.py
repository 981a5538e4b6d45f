"""Saying what went wrong in someone's code, and where."""

import sysconfig
from linecache import getline
from pathlib import Path
from traceback import format_exception_only, walk_tb

from melon_fp.laws.watching import Stack
from melon_fp.report.wording import Language, say

_NOT_THEIRS = (
    *(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")),
    str(Path(__file__).parents[1] / "_")[:-1],
    "<frozen",
    "<attrs",
)
_LONGEST = 500


def described(error: BaseException, language: Language) -> str:
    """Return an error's type and message, and the line of the user's that led to it."""
    stack = list(walk_tb(error.__traceback__))[::-1]
    message = "".join(format_exception_only(error)).strip()
    return message[:_LONGEST] + located(stack, language)


def located(stack: Stack, language: Language) -> str:
    """Return a new line that cites the innermost frame outside the libraries, if there is one."""
    for frame, line in stack:
        file, function = frame.f_code.co_filename, frame.f_code.co_name
        if not file.startswith(_NOT_THEIRS):
            form = say(language, "{}, line {}, in {}", "{} 第 {} 行，{}")
            place = form.format(file, line, function)
            return f"\n{place}: {getline(file, line or 0).strip()[:_LONGEST]}".removesuffix(": ")
    return ""
