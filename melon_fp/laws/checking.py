"""Trying laws on someone's code."""

from collections.abc import Callable, Iterable, Mapping
from inspect import Parameter, signature
from math import inf
from typing import Any, cast, get_args

from melon_fp.checks import NONE, Allowed, is_finite, one_of, whole
from melon_fp.errors import BrokenLawError, OptionError
from melon_fp.growth.recipe import Selection
from melon_fp.laws import ours
from melon_fp.laws.catalogue import ALL
from melon_fp.laws.results import Result, Results
from melon_fp.laws.stating import Law
from melon_fp.laws.trying import Examiner
from melon_fp.report.wording import Language
from melon_fp.strategies import CRITERIA
from melon_fp.tree.prediction import predict

__all__ = ["COMPANIONS", "SECONDS", "Result", "as_tests", "check", "in_scope", "prepared"]

COMPANIONS = {"grow": "predict", "pre_prune": "predict", "criterion": "grow"}
SECONDS = Allowed("a number of seconds above 0", lambda value: is_finite(value) and value > 0)


def check(
    *,
    laws: Iterable[Law[...]] = ALL,
    extra: Iterable[Law[...]] = (),
    criterion: Selection | None = None,
    gaps: bool = True,
    numbers: bool = True,
    rounding: bool = False,
    seed: int = 0,
    examples: int = 100,
    shrink: bool = True,
    timeout: float | None = 3.0,
    language: Language = "en",
    **parts: Callable[..., object],
) -> tuple[Result, ...]:
    """Try the laws about the given parts, or every law on the library if none is given.

    The results are true only if every law holds. `melon_fp.laws.ours` shows each part's signature.
    `gaps=False, numbers=False` keeps trees to complete categorical data. `timeout` is the seconds
    allowed for one law on one table.

    >>> [result.status for result in check(gini=lambda labels: 0.0, examples=20)]
    ['holds', 'broken']
    """
    chosen, examiner = prepared(**locals())
    return Results(map(examiner, chosen))


def as_tests(**options: object) -> Callable[..., None]:
    """Return a pytest function with a case for each law that `check(**options)` would try.

    Give it a name that pytest collects: `test_homework = laws.as_tests(entropy=entropy)`.
    """
    import pytest

    chosen, examiner = prepared(**options)

    @pytest.mark.parametrize("law", chosen, ids=[law.name for law in chosen])
    def test(law: Law[...]) -> None:
        __tracebackhide__ = True
        if not (result := examiner(law)):
            raise BrokenLawError(str(result))

    return cast(Callable[..., None], test)


def prepared(**options: Any) -> tuple[list[Law[...]], Examiner]:
    """Return the laws that `check` tries with these options, and what tries them."""
    bound = signature(check).bind(**options.pop("parts", {}), **options)
    bound.apply_defaults()
    o, parts = bound.arguments, dict(bound.arguments["parts"])
    whole(1).check(examples=o["examples"])
    whole(0).check(seed=o["seed"])
    (SECONDS | NONE).check(timeout=o["timeout"])
    one_of(get_args(Language)).check(language=o["language"])
    one_of([*CRITERIA, None]).check(criterion=o["criterion"])
    for name, part in parts.items():
        if not callable(part):
            raise OptionError(f"{name}= must be a function; got {part!r}.")
    if parts.get("predict") is predict:  # It would refuse a list for a tree that was made by hand.
        parts["predict"] = ours.predict
    parts |= {"criterion": o["criterion"]} if o["criterion"] else {}
    scope = o["gaps"], o["numbers"], o["rounding"]
    chosen = _chosen(tuple(o["laws"]), tuple(o["extra"]), parts, *scope)
    effort = int(o["seed"]), int(o["examples"]), bool(o["shrink"]), o["timeout"] or inf
    return chosen, Examiner(parts, *effort, o["language"])


def in_scope(
    laws: Iterable[Law[...]],
    extra: Iterable[Law[...]],
    given: Mapping[str, object],
    gaps: bool,
    numbers: bool,
    rounding: bool,
) -> list[Law[...]]:
    """Return the laws about the given parts, and the extra ones, that the options leave in."""
    # Only `criterion` says that the code is the book's algorithm, which the laws that take it ask.
    about_given = [law for law in laws if not given or given.keys() >= _needs(law)]
    chosen = [law for law in (*about_given, *extra) if law.gaps <= gaps and law.numbers <= numbers]
    # To ask for no other law is to ask for those about rounding.
    return [law for law in chosen if rounding or not given or not law.rounding] or chosen


def _needs(law: Law[...]) -> set[str]:
    return {*law.parts[:1]} | {"criterion"}.intersection(law.parts)


def _chosen(
    laws: tuple[Law[...], ...],
    extra: tuple[Law[...], ...],
    given: Mapping[str, object],
    *scope: bool,
) -> list[Law[...]]:
    for law in laws + extra:
        if not isinstance(law, Law):
            raise OptionError(f"{law!r} is not a law. Decorate it with @laws.law(samples()).")
    for name, companion in COMPANIONS.items():
        if name in given and companion not in given:
            raise OptionError(f"{name}= needs {companion}= as well.")
    chosen = in_scope(laws, extra, given, *scope)
    for name in given:
        if not any(name in law.parts for law in chosen):
            known = ", ".join(dict.fromkeys(part for law in laws + extra for part in law.parts))
            raise OptionError(f"No law to be tried takes {name!r}. The parts are: {known}.")
    for law in chosen:
        for name, part in list(signature(law.test).parameters.items())[1:]:
            if name not in given and part.default is Parameter.empty:
                raise OptionError(f"The law {law.name} has no default for {name}. Give {name}=.")
    if not chosen:
        raise OptionError("There is no law to try. Check laws=, gaps= and numbers=.")
    return chosen
