"""Telling whether a law that returns nothing has any way to fail."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dis import get_instructions
from inspect import unwrap
from types import CodeType, FrameType

_ASSERTING = ("assert", "require", "raises", "AssertionError", "BrokenLawError")


def asserts(code: CodeType) -> bool:
    """Say whether code has an `assert`, which `python -O` removes, or names its like."""
    return any(name.lstrip("_").startswith(_ASSERTING) for name in code.co_names) or any(
        step.opname == "LOAD_ASSERTION_ERROR" or "AssertionError" in step.argrepr
        for step in get_instructions(code)
    )


@contextmanager
def helpers_of(
    test: Callable[..., object], in_part: Callable[[], object]
) -> Iterator[set[CodeType]]:
    """Collect the code that runs in a law's module or is called from it, but for the parts."""
    home, seen = getattr(unwrap(test), "__globals__", None), set[CodeType]()

    def note(frame: FrameType, event: str, _: object) -> None:
        if event == "call" and not in_part():
            caller = frame.f_back or frame
            if frame.f_globals is home or caller.f_globals is home:
                seen.add(frame.f_code)

    before = sys.getprofile()
    sys.setprofile(note)
    try:
        yield seen
    finally:
        sys.setprofile(before)
