"""What became of the laws, and how that reads."""

from textwrap import indent
from typing import Literal, TypeAlias

from attrs import frozen

from melon_fp.laws.cases import Case
from melon_fp.report.wording import Language

Status: TypeAlias = Literal["holds", "broken", "crashed", "timed out"]

_CHINESE = {"holds": "成立", "broken": "不成立", "crashed": "出错", "timed out": "超时"}


@frozen
class Result:
    """What became of one law. It is true if the law `holds`: no table was found to break it."""

    name: str
    statement: str
    status: Status
    reason: str = ""
    case: Case | None = None
    language: Language = "en"

    @property
    def holds(self) -> bool:
        return self.status == "holds"

    def __bool__(self) -> bool:
        return self.holds

    def __str__(self) -> str:
        heading = f"{status_in(self.language, self.status)}: {self.name}"
        if self.holds:
            return heading
        details = self.statement, self.reason, self.case.text(self.language) if self.case else ""
        return f"{heading}\n" + indent("\n".join(filter(None, details)), "  ")


class Results(tuple[Result, ...]):
    """Results that show as one report, and are true if there are some and all hold."""

    __slots__ = ()

    def __bool__(self) -> bool:
        return len(self) > 0 and all(self)

    def __repr__(self) -> str:
        return "\n".join(map(str, self))


def status_in(language: Language, status: Status) -> str:
    return _CHINESE[status] if language == "zh" else status
