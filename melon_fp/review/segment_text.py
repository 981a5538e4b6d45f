"""Segments as the tables that print."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from html import escape
from typing import TypeAlias

from melon_fp.display import framed
from melon_fp.report.wording import (
    Language,
    class_heading,
    language_of,
    number,
    outcome_text,
    percent,
    say,
)
from melon_fp.review.segment_figures import Findings, Segment, rules_of
from melon_fp.review.tabular import as_html, as_text
from melon_fp.tree.nodes import Tree
from melon_fp.tree.packing import pack

_Records: TypeAlias = Sequence[Mapping[str, object]]


def predicted_heading(tree: Tree[object], language: Language) -> str:
    """Name the predictions. Under class weights they are not meant to match the rates."""
    return say(language, "predicted", "预测") + _if_weighted(tree, language)


def _if_weighted(tree: Tree[object], language: Language) -> str:
    return say(language, " (class-weighted)", "（类别加权）") * bool(tree.purpose.class_weights)


def as_plain(found: Findings[object], language: Language | None) -> str:
    """Return the segments as lines of text."""
    return "\n".join(p if isinstance(p, str) else as_text(p) for p in _parts(found, language))


def as_page(found: Findings[object], language: Language | None, most: int | None = None) -> str:
    """Return the segments as HTML, or the `most` that have the highest predictions."""
    parts = _parts(found, language, most)
    return "".join(
        framed(f"<p>{escape(p)}</p>") if isinstance(p, str) else as_html(p) for p in parts
    )


def _parts(
    found: Findings[object], language: Language | None, most: int | None = None
) -> Iterator[str | _Records]:
    packed = pack(found.tree)
    language = language or language_of(packed.schema)
    classifies, later = bool(packed.schema.classes), found.later
    form = percent if classifies else number
    word = partial(say, language)
    rate = word("rate", "比率") if classifies else word("mean", "均值")
    predicted = predicted_heading(found.tree, language)
    is_weighted = any(each.weight != each.rows for each in [*found, *(later or ())])

    def summary(whole: Findings[object]) -> str:
        about = class_heading(packed.schema, whole.positive) if classifies else ""
        lead = word("rate of {}:", "“{}”占").format(about) if classifies else rate
        figures = [_count(whole.rows) + word(" rows", " 行"), f"{lead} {form(whole.rate)}"]
        if whole.roc:
            figures += [f"AUC {whole.auc:.3f}", f"KS {whole.ks:.3f}"]
        error = form(round(whole.calibration_error, 12)) + _if_weighted(found.tree, language)
        figures.append(word("calibration error ", "校准误差 ") + error)
        return word(", ", "，").join(figures)

    def observed(each: Segment[object], lead: str) -> dict[str, object]:
        ends = each.interval and word(" to ", " 至 ").join(map(form, each.interval))
        return {
            lead + word("rows", "行数"): _count(each.rows),
            **({lead + word("weight", "权重"): each.weight} if is_weighted else {}),
            lead + word("share", "占比"): percent(each.share),
            lead + rate: _known(form, each.rate),
            lead + word("95% interval", "95% 区间"): ends,
        }

    def record(each: Segment[object], rule: str) -> dict[str, object]:
        cells: dict[str, object] = {word("leaf", "叶"): each.leaf}
        if classifies:
            cells[word("label", "判为")] = outcome_text(each.label, True)
        cells |= {predicted: form(each.predicted), **observed(each, "")}
        cells[word("lift", "提升度")] = _known("{:.2f}".format, each.lift)
        cells[word("gain", "累计增益")] = _known(percent, each.gain)
        if each.later:
            cells |= observed(each.later, word("later ", "后期"))
            moves = [word("share", "占比")] * each.share_moved + [rate] * each.rate_moved
            cells[word("moved", "显著变动")] = word(", ", "、").join(moves)
        return cells | {word("rule", "规则"): rule}

    yield summary(found)
    if later is not None:
        yield word("Later: ", "后期：") + summary(later)
        moved = word("PSI {:.3f}; {} of {} moved beyond chance", "PSI {:.3f}；{}/{} 个分群变动显著")
        yield moved.format(found.psi, len(found.moved), len(found))
    rules = rules_of(found.tree, found._nodes, language)
    pairs = sorted(zip(found, rules, strict=True), key=lambda pair: -pair[0].predicted)
    yield [record(*pair) for pair in pairs[:most]]
    if most and len(pairs) > most:
        yield word("… and {:,} more.", "另有 {:,} 个分群未列出。").format(len(pairs) - most)


def _known(form: Callable[[float], str], value: float | None) -> str | None:
    return None if value is None else form(value)


def _count(rows: float) -> str:
    return f"{rows:,.1f}".removesuffix(".0")
