"""The search for a case on which someone's code breaks a law."""

import random
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from functools import partial, wraps
from tempfile import TemporaryDirectory
from threading import RLock
from time import thread_time
from typing import NamedTuple

import numpy as np
from attrs import define, field

from melon_fp.errors import BrokenLawError, OptionError
from melon_fp.laws.blaming import described, located
from melon_fp.laws.cases import Case
from melon_fp.laws.catalogue import ALL
from melon_fp.laws.results import Result, Status
from melon_fp.laws.shrinking import shrunk
from melon_fp.laws.stating import Law
from melon_fp.laws.vacuity import asserts, helpers_of
from melon_fp.laws.watching import Stack, Watch
from melon_fp.report.wording import Language

# isort: split
from hypothesis import Phase, Verbosity, configuration, find, settings
from hypothesis.errors import Flaky, NoSuchExample, Unsatisfiable, UnsatisfiedAssumption

_MUST_RETURN = {part for law in ALL for part in law.parts} - {"threshold", "limited_threshold"}
_DRAWS_PER_CASE, _LEAST_DRAWS = 5, 500
# Once a part has hung it gets this share of the time, and shrinking ends after so many hangs.
_SHORT_SHARE, _MOST_HANGS = 1 / 30, 8
_STORAGE = RLock()


class _CrashError(Exception):
    """The code under test raised, be it an assertion of its own, or returned nothing."""


class _Failure(NamedTuple):
    status: Status
    part: str  # Empty if the law's own code raised.
    reason: str
    case: Case
    hung: bool = False


@define
class Examiner:
    """Tries laws on some parts, and remembers which of them have hung."""

    parts: Mapping[str, object]
    seed: int
    examples: int
    shrink: bool
    timeout: float
    language: Language
    hung: list[str] = field(factory=list)

    def __call__(self, law: Law[...]) -> Result:
        with _luck_restored():
            failure = _Trial(self, law).failure()
        statement = self.say(law.statement, law.zh)
        if failure is None:
            return Result(law.name, statement, "holds", language=self.language)
        reason = failure.reason
        if law.rounding and failure.status == "broken":
            reason += self.say(
                "\nThis is a matter of rounding in the last bit of a float, not of the algorithm.",
                "\n这是浮点数末位的舍入问题，与算法本身无关。",
            )
        return Result(law.name, statement, failure.status, reason, failure.case, self.language)

    def say(self, english: str, chinese: str) -> str:
        return (self.language == "zh" and chinese) or english


@define
class _Trial:
    """One law's search."""

    examiner: Examiner
    law: Law[...]
    last: _Failure | None = None
    case: Case | None = None
    running: str = ""
    judged: int = 0
    can_fail: bool = False

    def failure(self) -> _Failure | None:
        if self.law.draw:
            self._watched(partial(self._search_plainly, self.law.draw))
            if (first := self.last) and self.examiner.shrink:
                shrunk(first.case, partial(self._fails_like, first))
        else:
            with _scratch_storage():
                self._watched(self._search_with_hypothesis)
        if self.last is None and not self.can_fail:
            why = "it neither asserts nor returns a truth" if self.judged else "it skips every case"
            raise OptionError(f"The law {self.law.name} can never fail: {why}.")
        return self.last

    def _search_plainly(
        self, draw: Callable[[random.Random], Case], fails: Callable[[Case], bool]
    ) -> None:
        luck = random.Random(f"{self.examiner.seed} {self.law.name}")
        wanted = max(1, round(self.examiner.examples * self.law.effort))
        for _ in range(max(wanted * _DRAWS_PER_CASE, _LEAST_DRAWS)):
            with suppress(UnsatisfiedAssumption):
                if fails(draw(luck)) or (self.judged >= wanted and self.can_fail):
                    return

    def _search_with_hypothesis(self, fails: Callable[[Case], bool]) -> None:
        # Every setting that shapes the search is given, so that no loaded profile shows through.
        search = settings(
            max_examples=max(1, round(self.examiner.examples * self.law.effort)),
            phases=[Phase.generate, *[Phase.shrink] * self.examiner.shrink],
            backend="hypothesis",
            database=None,
            deadline=None,
            derandomize=False,
            print_blob=False,
            verbosity=Verbosity.quiet,
        )

        def condition(case: Case) -> bool:
            return not self._is_weary() and fails(case)

        # The last failure is the smallest. If it does not happen again, it has still happened.
        with suppress(NoSuchExample, Flaky, Unsatisfiable):
            find(
                self.law.cases, condition, settings=search, random=random.Random(self.examiner.seed)
            )

    def _is_weary(self) -> bool:
        return bool(self.last and self.last.hung) and len(self.examiner.hung) > _MOST_HANGS

    def _fails_like(self, first: _Failure, case: Case) -> bool:
        if self._is_weary():
            return False
        before = self.last
        with suppress(UnsatisfiedAssumption):
            self._watched(lambda fails: fails(case))
        if self.last is before or not self.last or self.last[:2] != first[:2]:
            self.last = before
        return self.last is not before

    def _watched(self, search: Callable[[Callable[[Case], bool]], object]) -> None:
        examiner, say = self.examiner, self.examiner.say
        has_hung = not set(examiner.hung).isdisjoint(self.law.parts)
        watch = Watch(examiner.timeout * (_SHORT_SHARE if has_hung else 1))
        arguments = {
            name: self._guarded(name, part) if callable(part) else part
            for name, part in examiner.parts.items()
            if name in self.law.parts
        }

        def fails(case: Case) -> bool:
            self.case, self.running = case, ""
            random.seed(examiner.seed)  # The code may break ties by lot.
            np.random.seed(examiner.seed % 2**32)
            with watch.step():
                failure = self._judge(case, arguments)
            self._note(failure)
            self.judged += 1
            return failure is not None

        def overran(stack: Stack) -> None:
            who, limit = self.running or self.law.name, f"{watch.limit:.2g}"
            reason = say(
                f"{who} was still running after {limit} s on this table. Does a loop never end?",
                f"{who} 在此表上运行 {limit} 秒仍未结束。是否有死循环？",
            )
            reason += located(stack, examiner.language)
            if self.case:
                self._note(_Failure("timed out", self.running, reason, self.case, hung=True))

        watch.run(lambda: search(fails), overran)

    def _note(self, failure: _Failure | None) -> None:
        self.last = failure or self.last
        if failure and failure.hung:
            self.examiner.hung.append(failure.part)

    def _judge(self, case: Case, arguments: Mapping[str, object]) -> _Failure | None:
        say, start = self.examiner.say, thread_time()
        spy = nullcontext(()) if self.can_fail else helpers_of(self.law.test, lambda: self.running)
        try:
            with spy as helpers:
                verdict = self.law.test(case, **arguments)
        except UnsatisfiedAssumption:
            raise
        except AssertionError as error:
            return self._broken(error, case)
        except _CrashError as crash:
            ran_away = isinstance(crash.__cause__, RecursionError | MemoryError)
            hung = ran_away and thread_time() - start > self.examiner.timeout * _SHORT_SHARE
            return _Failure("crashed", self.running, str(crash), case, hung)
        except (Exception, SystemExit) as error:
            reason = say("The law could not use an answer: ", "定律无法使用返回的结果：")
            return _Failure("crashed", "", reason + described(error, self.examiner.language), case)
        self.can_fail = self.can_fail or verdict is not None or any(map(asserts, helpers))
        try:
            self.law.accept(verdict)
        except BrokenLawError as error:
            return self._broken(error, case)
        return None

    def _broken(self, error: AssertionError, case: Case) -> _Failure:
        return _Failure("broken", "", self.examiner.say(str(error), getattr(error, "zh", "")), case)

    def _guarded(self, name: str, part: Callable[..., object]) -> Callable[..., object]:
        say = self.examiner.say

        @wraps(part, updated=())
        def call(*args: object, **options: object) -> object:
            self.running = name
            try:
                answer = part(*args, **options)
            except (Exception, SystemExit) as error:
                what = described(error, self.examiner.language)
                raise _CrashError(say(f"{name} raised {what}", f"{name} 抛出 {what}")) from error
            if answer is None and name in _MUST_RETURN:
                raise _CrashError(
                    say(
                        f"{name} returned None. Does every path through it end in a return?",
                        f"{name} 返回了 None。是否每条分支都写了 return？",
                    )
                    + _defined_at(part)
                )
            self.running = ""
            return answer

        return call


def _defined_at(part: object) -> str:
    code = getattr(part, "__code__", None)
    return f"\n{code.co_filename}:{code.co_firstlineno}" if code else ""


@contextmanager
def _luck_restored() -> Iterator[None]:
    plain, of_numpy = random.getstate(), np.random.get_state()
    try:
        yield
    finally:
        random.setstate(plain)
        np.random.set_state(of_numpy)


@contextmanager
def _scratch_storage() -> Iterator[None]:
    """Even with no database, Hypothesis caches what it reads of local modules in `.hypothesis`."""
    with _STORAGE, TemporaryDirectory() as scratch:
        home = configuration.storage_directory(intent_to_write=False).path
        configuration.set_hypothesis_home_dir(scratch)
        try:
            yield
        finally:
            configuration.set_hypothesis_home_dir(home)
