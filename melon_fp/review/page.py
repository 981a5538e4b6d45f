"""One HTML page that holds all that a reviewer needs of a model. It loads and runs nothing."""

from collections.abc import Hashable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from html import escape

from melon_fp.data.mismatch import Unseen
from melon_fp.data.table import Table
from melon_fp.drawing.svg import to_svg
from melon_fp.errors import OptionError, TreeError
from melon_fp.evaluation.scorecard import scorecard
from melon_fp.report.importance import importances
from melon_fp.report.markdown import as_html, tabulate
from melon_fp.report.rules import to_rules
from melon_fp.report.wording import Language, class_heading, name_of, number, percent, say
from melon_fp.review.segments import segments
from melon_fp.tree.ensemble import Ensemble
from melon_fp.tree.nodes import Tree
from melon_fp.tree.packing import pack
from melon_fp.tree.prediction import Model, predictor_of

_STYLE = """
:root { color-scheme: only light }
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2421; max-width: 80rem; margin: auto;
  padding: 1rem 1rem 3rem }
h1, h3, p, li, dd { overflow-wrap: anywhere }
h1 { margin-bottom: .5rem }
h2 { margin: 2rem 0 .3rem; border-bottom: 2px solid #2f6b4f; break-after: avoid }
h3 { font-size: 1em; margin: 1rem 0 0; break-after: avoid }
.note { color: #55605b; margin: .3rem 0; break-after: avoid }
dl { display: grid; grid-template-columns: max-content auto; gap: .1rem 1rem }
dt { color: #55605b }
dd { margin: 0 }
section div { overflow-x: auto; max-height: none !important }
table { border-collapse: collapse; margin: .6rem 0; font-variant-numeric: tabular-nums }
th, td { padding: .25rem .5rem; border-bottom: 1px solid #d5dbd8; text-align: right;
  vertical-align: top }
th { vertical-align: bottom }
th:first-child, td:first-child { text-align: left }
tr, li, svg { break-inside: avoid }
#metrics tr:has(th:nth-child(11)) th + th { writing-mode: vertical-rl; white-space: nowrap;
  vertical-align: top }
#segments table { font-size: .87em }
#segments td { white-space: nowrap }
#segments td:last-child { white-space: normal; min-width: 18rem }
#importances td:last-child { width: min(20rem, 35vw); vertical-align: middle }
.bar { display: block; border-top: .7rem solid #2f6b4f }
@page { size: landscape; margin: 12mm }
@media print {
  body { font-size: 9.5pt; max-width: none; padding: 0 }
  section div { overflow: visible !important }
  svg { max-width: 100%; max-height: 160mm; height: auto }
  th, td { padding: .2rem .25rem }
  #segments td:last-child { min-width: 10rem; overflow-wrap: anywhere }
}
"""


def page(
    model: Model[object],
    table: Table[object],
    later: Table[object] | None = None,
    *,
    names: tuple[str, ...],
    positive: Hashable = None,
    unseen: Unseen = "auto",
    language: Language = "en",
) -> str:
    """Return the page. `names` says what the model and each table are called."""
    word = partial(say, language)
    tables = list(zip(names[1:], [table] if later is None else [table, later], strict=True))
    headings = word("Scored on", "评估数据"), word("Later period", "后期数据")
    sources = [
        (heading, word("{}, {:,} rows", "{}，{:,} 行").format(name, len(rows)))
        for heading, (name, rows) in zip(headings, tables, strict=False)
    ]
    facts = [*_facts(model, names[0], language), *sources]
    if target := table.schema.label_name:
        facts.insert(1, (word("Predicts", "预测目标"), target))
    scores = "".join(
        _tagged("h3", [name] if later is not None else []) + _scores(model, rows, unseen, language)
        for name, rows in tables
    )
    note = word(
        "The baseline gives every row the same answer. Training rows flatter the model.",
        "基线对所有样本给出同一个答案。在训练样本上的得分会偏高。",
    )
    sections = [_section("metrics", word("Metrics", "性能"), note, scores)]
    if not isinstance(model, Ensemble):
        sections += _tree_sections(model, table, later, positive, unseen, language)
    elif positive is not None:
        raise OptionError("An ensemble's page has no rates to single out. Leave out positive=.")
    with suppress(TreeError):  # A tree written by hand has no counts for them to rest on.
        sections.append(_importances(model, language))
    title = word("Model report", "模型报告")
    listed = "".join(_tagged("dt", [term]) + _tagged("dd", [fact]) for term, fact in facts)
    return "\n".join(
        [
            f'<!doctype html>\n<html lang="{word("en", "zh-Hans")}"><head><meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"{_tagged('title', [f'{title}: {names[0]}'])}<style>{_STYLE}</style></head>",
            f"<body><h1>{title}</h1><dl>{listed}</dl>",
            *sections,
            "</body></html>\n",
        ]
    )


def _tree_sections(
    tree: Tree[object],
    table: Table[object],
    later: Table[object] | None,
    positive: Hashable,
    unseen: Unseen,
    language: Language,
) -> Iterator[str]:
    word = partial(say, language)
    found = segments(tree, table, later, positive=positive, unseen=unseen)
    positive = found.positive if len(pack(tree).schema.classes) == 2 else positive
    learnt = word("Figures are of the training rows.", "数字来自训练样本。")
    picture = to_svg(tree, positive=positive, language=language)
    yield _section("tree", word("Tree", "决策树"), learnt, f"<div>{picture}</div>")
    rules = _tagged("li", map(str, to_rules(tree, positive=positive, language=language)))
    yield _section("rules", word("Rules", "规则"), learnt, f'<ol start="0">{rules}</ol>')
    observed = word(
        "Each leaf on the scored rows, from the highest prediction down.",
        "各叶结点在评估数据上的表现，按预测值从高到低排列。",
    )
    yield _section("segments", word("Segments", "分群"), observed, found.to_html(language=language))


def _facts(model: Model[object], name: str, language: Language) -> Iterator[tuple[str, str]]:
    word, predictor = partial(say, language), predictor_of(model)
    schema, purpose, comma = predictor.schema, predictor.purpose, word(", ", "，")
    if isinstance(model, Ensemble):
        form = word(
            "{}, an ensemble of {:,}, which has no one picture, rules or segments",
            "{}，{:,} 棵树的集成，没有单独的树图、规则和分群",
        )
        yield word("Model", "模型"), form.format(name, len(model._packed.members))
    else:
        count = len(pack(model).leaves)
        size = word(f"{count:,} {'leaf' if count == 1 else 'leaves'}", f"{count:,} 个叶结点")
        yield word("Model", "模型"), name + comma + size
    if purpose.cutoff is not None:
        form = word("{} from a probability of {} up", "“{}”的概率不低于 {} 时即判为该类")
        rule = form.format(class_heading(schema, purpose.positive), percent(purpose.cutoff))
    elif purpose.costs:
        form = word("mistaking {} for {} costs {}", "把“{}”判为“{}”的代价为 {}")
        costs = (form.format(*map(name_of, pair), number(c)) for pair, c in purpose.costs.items())
        rule = comma.join([*costs, word("other mistakes cost 1", "其他错误的代价为 1")])
    else:
        rule = word("the likeliest class", "概率最大的类别")
    if schema.classes:
        yield word("Decision", "决策规则"), rule
    if weights := purpose.class_weights:
        each = (f"{name_of(label)} × {number(weight)}" for label, weight in weights.items())
        yield word("Class weights", "类别权重"), comma.join(each)


def _scores(model: Model[object], table: Table[object], unseen: Unseen, language: Language) -> str:
    grids = scorecard(model, table, unseen, language)
    return "".join(f"<div>{as_html(tabulate(header, rows))}</div>" for header, *rows in grids)


def _importances(model: Model[object], language: Language) -> str:
    shares = sorted(importances(model).items(), key=lambda pair: -pair[1])
    rows = "".join(
        f"<tr>{_tagged('td', [name, percent(share)])}"
        f'<td><span class="bar" style="width:{share / shares[0][1]:.1%}"></span></td></tr>'
        for name, share in shares
        if share
    )
    note = say(
        language,
        "Each tested column's share of the fall in impurity on the training rows.",
        "各属性在训练样本的不纯度下降中所占的比例。",
    )
    title = say(language, "Importances", "属性重要性")
    return _section("importances", title, note, f"<div><table>{rows}</table></div>")


def _section(anchor: str, title: str, note: str, html: str) -> str:
    return f'<section id="{anchor}"><h2>{title}</h2><p class="note">{note}</p>{html}</section>'


def _tagged(tag: str, texts: Iterable[str]) -> str:
    return "".join(f"<{tag}>{escape(name_of(text))}</{tag}>" for text in texts)
