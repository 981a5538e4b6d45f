"""Trying laws on someone's code."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from inspect import Parameter, signature
from random import Random
from tempfile import TemporaryDirectory
from textwrap import indent
from threading import RLock
from typing import Literal, TypeAlias

from attrs import frozen

from melon_fp.checks import whole
from melon_fp.errors import OptionError
from melon_fp.growth.recipe import Selection
from melon_fp.laws import ours
from melon_fp.laws.cases import Case
from melon_fp.laws.catalogue import ALL
from melon_fp.laws.stating import Law
from melon_fp.strategies import CRITERIA
from melon_fp.tree.prediction import predict

# isort: split
from hypothesis import Phase, Verbosity, configuration, find, settings
from hypothesis.errors import Flaky, NoSuchExample, UnsatisfiedAssumption

Status: TypeAlias = Literal["holds", "broken", "crashed"]

_COMPANIONS = {"grow": "predict", "pre_prune": "predict", "criterion": "grow"}
_STORAGE = RLock()


@frozen
class Result:
    """What became of one law. `holds` means that no table was found to break it."""

    name: str
    statement: str
    status: Status
    reason: str = ""
    case: Case | None = None

    @property
    def holds(self) -> bool:
        return self.status == "holds"

    def __str__(self) -> str:
        details = "" if self.holds else f"\n{self.statement}\n{self.reason}\n{self.case}"
        return f"{self.status}: {self.name}{indent(details, '  ')}"


class _Results(tuple[Result, ...]):
    """Results that show as one report."""

    __slots__ = ()

    def __repr__(self) -> str:
        return "\n".join(map(str, self))


class _CrashError(Exception):
    """The code under test raised, be it an assertion of its own."""


def check(
    *,
    laws: Iterable[Law[...]] = ALL,
    extra: Iterable[Law[...]] = (),
    criterion: Selection | None = None,
    gaps: bool = True,
    numbers: bool = True,
    seed: int = 0,
    examples: int = 100,
    shrink: bool = True,
    **parts: Callable[..., object],
) -> tuple[Result, ...]:
    """Try the laws about the given parts, or every law on the library if none is given.

    `melon_fp.laws.ours` shows each part's signature. `gaps=False, numbers=False` keeps trees to
    complete categorical data. Code that never returns is not interrupted.

    >>> [result.status for result in check(gini=lambda labels: 0.0, examples=20)]
    ['holds', 'broken']
    """
    whole(1).check(examples=examples)
    whole(0).check(seed=seed)
    if criterion not in (None, *CRITERIA):
        raise OptionError(f"criterion must be one of {CRITERIA}; got {criterion!r}.")
    if parts.get("predict") is predict:  # It would refuse a list for a tree that was made by hand.
        parts["predict"] = ours.predict
    given: dict[str, object] = {name: _guarded(name, part) for name, part in parts.items()}
    given |= {"criterion": criterion} if criterion else {}
    chosen = _chosen(tuple(laws), tuple(extra), given, gaps, numbers)
    # Every setting that shapes the search is given, so that no loaded profile shows through.
    search = settings(
        max_examples=int(examples),
        phases=[Phase.generate, *[Phase.shrink] * shrink],
        backend="hypothesis",
        database=None,
        deadline=None,
        derandomize=False,
        print_blob=False,
        verbosity=Verbosity.quiet,
    )
    with _scratch_storage():
        return _Results(_tried(law, given, search, int(seed)) for law in chosen)


def _chosen(
    laws: tuple[Law[...], ...],
    extra: tuple[Law[...], ...],
    given: Mapping[str, object],
    gaps: bool,
    numbers: bool,
) -> list[Law[...]]:
    for law in laws + extra:
        if not isinstance(law, Law):
            raise OptionError(f"{law!r} is not a law. Decorate it with @laws.law(samples()).")
    for name, companion in _COMPANIONS.items():
        if name in given and companion not in given:
            raise OptionError(f"{name}= needs {companion}= as well.")
    about_given = [law for law in laws if not given or given.keys() & law.parts[:1]]
    chosen = [law for law in (*about_given, *extra) if law.gaps <= gaps and law.numbers <= numbers]
    for name in given:
        if not any(name in law.parts for law in chosen):
            known = ", ".join(dict.fromkeys(part for law in laws + extra for part in law.parts))
            raise OptionError(f"No law to be tried takes {name!r}. The parts are: {known}.")
    for law in chosen:
        for name in law.parts:
            if (
                name not in given
                and signature(law.test).parameters[name].default is Parameter.empty
            ):
                raise OptionError(f"The law {law.name} has no default for {name}. Give {name}=.")
    return chosen


def _tried(law: Law[...], given: Mapping[str, object], search: settings, seed: int) -> Result:
    arguments = {name: given[name] for name in law.parts if name in given}
    result = Result(law.name, law.statement, "holds")

    def fails(case: Case) -> bool:
        nonlocal result
        try:
            law(case, **arguments)
        except UnsatisfiedAssumption:
            raise
        except AssertionError as error:
            result = Result(law.name, law.statement, "broken", str(error), case)
        except Exception as error:
            reason = str(error) if isinstance(error, _CrashError) else repr(error)
            result = Result(law.name, law.statement, "crashed", reason, case)
        else:
            return False
        return True

    # The last failure is the smallest. If it does not happen again, it has still happened.
    with suppress(NoSuchExample, Flaky):
        find(law.cases, fails, settings=search, random=Random(seed))
    return result


def _guarded(name: str, part: Callable[..., object]) -> Callable[..., object]:
    if not callable(part):
        raise OptionError(f"{name}= must be a function; got {part!r}.")

    def call(*args: object, **options: object) -> object:
        try:
            return part(*args, **options)
        except (Exception, SystemExit) as error:
            raise _CrashError(f"{name} raised {type(error).__name__}: {error}") from error

    return call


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
