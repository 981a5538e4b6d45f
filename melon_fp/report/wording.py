"""Names and numbers in words, and the choice between English and Chinese."""

import re
from collections.abc import Iterable
from enum import Enum
from typing import Literal, TypeAlias, cast

from melon_fp.data.schema import Schema
from melon_fp.errors import OptionError
from melon_fp.tree.linear import Linear, Term
from melon_fp.tree.nodes import Tree

Language: TypeAlias = Literal["en", "zh"]

_LEAST_DIGITS = 4
_HAN = re.compile(r"[\u3400-\u9fff]")
# Japanese and Korean use Chinese characters too.
_KANA_OR_HANGUL = re.compile(r"[\u3041-\u30fa\uac00-\ud7a3]")


def language_of(schema: Schema[object]) -> Language:
    """Return Chinese if at least half of the column names, or of the classes, are Chinese.

    It goes by the schema's value alone, so that a tree shows the same once saved and loaded.
    """
    groups = schema.names, tuple(map(name_of, schema.classes))
    if any(_KANA_OR_HANGUL.search("".join(names)) for names in groups):
        return "en"
    shares = (sum(bool(_HAN.search(n)) for n in names) / len(names) for names in groups if names)
    return "zh" if max(shares, default=0) >= 0.5 else "en"


def check_language(language: Language) -> None:
    """Refuse an unknown language now, not when the words are printed."""
    say(language, "", "")


def say(language: Language, english: str, chinese: str) -> str:
    """Return the wording for a language. Both stand side by side wherever they are used."""
    if language == "en":
        return english
    if language == "zh":
        return chinese
    raise OptionError(f"language must be 'en' or 'zh'; got {language!r}.")


def in_brackets(figures: Iterable[str], language: Language) -> str:
    """Return figures as an aside in a sentence, or nothing if there are none."""
    listed = say(language, ", ", "，").join(figures)
    return listed and say(language, f" ({listed})", f"（{listed}）")


def name_of(value: object) -> str:
    """Return a name, category or label as text on one line."""
    text = value if type(value) is str else str(value.name if isinstance(value, Enum) else value)
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c == "\u3000" else repr(c)[1:-1] for c in text)


def number(value: float) -> str:
    """Return a weight or a regression value, rounded for reading."""
    return f"{value:.{least_digits(value)}g}"


def least_digits(value: float) -> int:
    """Return enough digits for a number's whole part and one more."""
    return len(str(int(abs(value)))) + 1 if 1e3 <= abs(value) < 1e15 else _LEAST_DIGITS


def percent(share: float) -> str:
    """Return a share as a percentage, which is 100% only for the whole.

    >>> percent(9 / 17), percent(0.99999), percent(1.0), percent(0.000012)
    ('52.9%', '99.9%', '100%', '0.0012%')
    """
    return f"{100 * (min(share, 0.999) if share < 1 - 1e-12 else share):.3g}%"


def class_heading(schema: Schema[object], label: object) -> str:
    """Return a class under the name of the label column, if that is known."""
    return " = ".join(map(name_of, [schema.label_name, label] if schema.label_name else [label]))


def label_text(node: Tree[object]) -> str:
    """Return what a node predicts."""
    return outcome_text(node.label, bool(node.distribution))


def outcome_text(label: object, is_class: bool) -> str:
    """Return a class by its name, or a regression value rounded."""
    return name_of(label) if is_class else number(cast(float, label))


def verdict_text(label: object, is_class: bool, language: Language) -> str:
    """Return a prediction as part of a sentence."""
    text = outcome_text(label, is_class)
    return say(language, text, f"判为“{text}”" if is_class else f"预测值为 {text}")


def feature_text(feature: str | Linear) -> str:
    """Return a column's name, or a sum of columns. Rounding a coefficient could reroute a row.

    >>> feature_text(Linear({"a": 1, "b": -0.12345678, ("c", "red"): -1}))
    'a - 0.12345678·b - [c = red]'
    """
    if isinstance(feature, str):
        return feature if feature.isprintable() else name_of(feature)
    first, *others = (_term_text(*term) for term in feature.coefficients.items())
    return " ".join([first.removeprefix("+"), *(f"{term[0]} {term[1:]}" for term in others)])


def _term_text(term: Term, factor: float) -> str:
    name = name_of(term) if isinstance(term, str) else f"[{name_of(term[0])} = {name_of(term[1])}]"
    signed = f"{factor:+}".removesuffix(".0")
    return signed[0] + name if abs(factor) == 1 else f"{signed}·{name}"
