"""The choice of a split at one node, worked out as a student would."""

from collections.abc import Iterator, Mapping, Sequence
from math import inf

import numpy as np
from attrs import evolve

from melon_fp.arrays import Floats, Ints
from melon_fp.checks import whole
from melon_fp.data.schema import Y
from melon_fp.data.table import Table, row_numbers
from melon_fp.errors import OptionError
from melon_fp.growth.candidates import Candidate, candidates_of
from melon_fp.growth.grower import grow
from melon_fp.growth.job import Job, prepare, with_class_weights
from melon_fp.growth.recipe import Recipe
from melon_fp.pruning.editing import Path, follow
from melon_fp.pruning.forcing import job_at
from melon_fp.report.markdown import Markdown, escaped, grid
from melon_fp.report.questions import conditions_of, question_of
from melon_fp.report.sheet import Sheet, amount
from melon_fp.report.wording import (
    Language,
    check_language,
    class_heading,
    label_text,
    name_of,
    say,
)
from melon_fp.report.workings import Node, Workings, workings
from melon_fp.tree.nodes import Leaf, Tree
from melon_fp.tree.packing import pack


def worksheet(
    table: Table[object],
    recipe: Recipe,
    *,
    path: Path = (),
    max_rows: int = 20,
    language: Language = "en",
) -> Markdown:
    """Return the sums behind the split at a node of `grow(table, recipe)`, as Markdown.

    `path` is as in `subtree_at`. No list in it is longer than `max_rows`, and each says what it
    leaves out. The winner and its ties are those of the grower's search on the node's rows.

    >>> from melon_fp import ID3, datasets
    >>> sheet = worksheet(datasets.watermelon("2.0", language="en"), ID3(), path=["clear"])
    >>> print(sheet.splitlines()[-1])
    Split on **root**, by information gain. It ties with navel, touch; the earliest column wins.
    """
    job = listing_job(table, recipe)
    whole(1).check(max_rows=max_rows)
    check_language(language)
    tree = grow(table, deep_enough(recipe, len(path) + 1) if isinstance(path, Sequence) else recipe)
    steps, reached = follow(tree, path)
    texts = [
        conditions_of(question_of(s), language)[i] for s, i in steps if not isinstance(s, Leaf)
    ]
    texts = texts if len(texts) <= max_rows else ["…", *texts[-max_rows:]]
    place = escaped(say(language, " and ", "，且").join(texts))
    title = say(language, f"## Node: {place or 'all rows'}", f"## 结点：{place or '全部样本'}")

    there = job_at(job, pack(tree), table, [branch for _, branch in steps])
    if len(there.rows):
        there = evolve(there, features_per_node=len(job.cells)) if steps else there
        body = list(_body(there, row_numbers(table), reached, max_rows, language))
    else:
        empty = "No row comes here, so it is a leaf that predicts as its parent: {}."
        empty = say(language, empty, "样本集为空，标记为叶结点，沿用父结点的预测：{}。")
        body = [empty.format(escaped(label_text(reached)))]
    return Markdown("\n\n".join([title, *body]))


def listing_job(table: Table[Y], recipe: Recipe) -> Job[Y]:
    """Return the job of a recipe whose splits can be listed by feature."""
    job = prepare(table, recipe, None)
    if recipe.max_terms > 1:
        raise OptionError("Only splits on one feature can be shown. Give the recipe max_terms=1.")
    return job


def deep_enough(recipe: Recipe, depth: int) -> Recipe:
    """Stop growth at a depth, unless what grows below it can change the nodes above."""
    if recipe.collapse or recipe.max_leaf_nodes or recipe.monotone:
        return recipe
    too_deep = recipe.max_depth is None or recipe.max_depth > depth
    return evolve(recipe, max_depth=depth) if too_deep else recipe


def _body(
    job: Job[object], numbers: Ints | None, reached: Tree[object], max_rows: int, language: Language
) -> Iterator[str]:
    rows, classes, targets = job.rows.astype(np.int64), job.schema.classes, job.targets[job.rows]
    weights = with_class_weights(job.weights[rows] * job.fractions, targets, job.class_weights)
    centre = 0.0 if classes else float(np.average(targets, weights=weights))
    node = Node(targets, weights, len(classes), job.settings.criterion, job.settings.learn, centre)
    everything = node.tally(np.zeros(len(rows), np.int64), 1)
    sheet = Sheet(node, (), (), max_rows, language)
    shown = tuple(sheet.most(everything[0])) if classes else ()
    sheet = evolve(sheet, shown=shown, names=tuple(escaped(name_of(classes[i])) for i in shown))

    yield _members(sheet, rows, numbers, weights)
    if job.recipe.class_weight is not None:
        yield sheet.say("All weights include the class weights.", "各权重均已乘以类别权重。")
    headings = tuple(escaped(class_heading(job.schema, classes[i])) for i in shown)
    target = "" if classes else escaped(name_of(job.schema.label_name or ""))
    yield evolve(sheet, names=headings).tallies(target, ["D"], everything, float(weights.sum()))
    yield from sheet.hidden(len(classes), "classes, the lightest", "类别")

    records = candidates_of(job) if len(job.cells) else ()
    usable = [place for place, record in enumerate(records) if record.separates]
    merit = np.array([_merit(records[place], job) for place in usable])
    worked = {}
    for place in (usable[i] for i in sheet.most(merit)):
        column = job.schema.columns[place]
        worked[place] = workings(node, column, job.cells[place, rows], records[place])
        yield from sheet.feature(column, records[place], worked[place])

    yield sheet.say("### Choice", "### 划分选择")
    if worked:
        yield _comparison(sheet, job, records, worked)
        yield from sheet.hidden(len(usable), "features, those that score least", "属性")
        if idle := [record.feature for record in records if not record.separates]:
            yield sheet.say("These offer no split: {}.", "以下属性无法划分：{}。").format(
                _names(sheet, idle)
            )
        yield from _verdict(sheet, job, records)
    yield from _outcome(sheet, records, reached)


def _members(sheet: Sheet, rows: Ints, numbers: Ints | None, weights: Floats) -> str:
    """List the rows by their own numbers, or else from 1, with each weight that is not 1."""
    first = rows[: sheet.max_rows]
    ids = first + 1 if numbers is None else numbers[first]
    pairs = zip(ids.tolist(), weights[: sheet.max_rows].tolist(), strict=True)
    members = [str(row) + f" ({amount(weight)})" * (weight != 1) for row, weight in pairs]
    listed = ", ".join([*members, *["…"] * (len(rows) > sheet.max_rows)])
    count = sheet.say(f": {len(rows):,} row{'s' * (len(rows) > 1)}", f"，共 {len(rows):,} 个样本")
    how = sheet.say(", by their ids.", "；数字是样本的编号。")
    if numbers is None:
        how = sheet.say(
            ", numbered by position in this table, from 1.",
            "；数字是样本在本表中的位置，从 1 数起。",
        )
    return f"D = {{{listed}}}{count}{how}"


def _merit(record: Candidate, job: Job[object]) -> float:
    return inf if record.winner else record.gain_ratio if job.settings.by_ratio else record.gain


def _names(sheet: Sheet, names: Sequence[str]) -> str:
    shown = [escaped(name_of(name)) for name in names[: sheet.max_rows]]
    return sheet.say(", ", "、").join([*shown, *["…"] * (len(names) > sheet.max_rows)])


def _comparison(
    sheet: Sheet, job: Job[object], records: Sequence[Candidate], worked: Mapping[int, Workings]
) -> str:
    header = [sheet.say("Feature", "属性"), *sheet.score_names]
    if job.settings.release8:
        header += [sheet.say("J48 gain", "J48 增益"), sheet.say("J48 ratio", "J48 增益率")]
    rows = []
    for place, own in worked.items():
        record, column = records[place], job.schema.columns[place]
        name = escaped(name_of(record.feature))
        if record.threshold is not None:
            name += " " + sheet.split_text(column, record, own)[0]
        corrected = map(sheet.score, (record.gain, record.gain_ratio) * job.settings.release8)
        mark = " ✓" if record.winner else " =" * record.tied
        rows.append([name + mark, *sheet.scores(own.branches), *corrected])
    return grid(header, rows)


def _verdict(sheet: Sheet, job: Job[object], records: Sequence[Candidate]) -> Iterator[str]:
    gains = [record.gain for record in records if record.separates]
    mean = sheet.score(sum(gains) / len(gains))
    name = job.recipe.criterion if job.schema.classes else job.purpose.criterion
    english, chinese = {
        "own": ("the fall in the recipe's own impurity", "自定义的不纯度下降最多"),
        "entropy": ("information gain", "信息增益最大"),
        "gini": ("the fall in the Gini value", "基尼值下降最多"),
        "gain_ratio": ("gain ratio", "增益率最高"),
        "c45": (
            f"gain ratio among the features with at least the mean gain, {mean}",
            f"在信息增益不低于平均水平（{mean}）的属性中增益率最高",
        ),
        "j48": ("gain ratio with Release 8's corrections", "经 Release 8 修正后增益率最高"),
        "squared_error": ("the fall in squared error", "均方误差下降最多"),
        "poisson": ("the fall in Poisson deviance", "泊松偏差下降最多"),
    }[name if isinstance(name, str) else "own"]
    if tied := [record.feature for record in records if record.tied]:
        winner, others = _names(sheet, tied[:1]), _names(sheet, tied[1:])
        yield sheet.say(
            f"Split on **{winner}**, by {english}."
            + f" It ties with {others}; the earliest column wins." * bool(others),
            f"选择 **{winner}** 作为划分属性：其{chinese}。"
            + f"与之并列的还有{others}，取最靠前的一列。" * bool(others),
        )


def _outcome(sheet: Sheet, records: Sequence[Candidate], reached: Tree[object]) -> Iterator[str]:
    """Say what the grown tree does here, if that is not to split on the winner."""
    winner = next((record.feature for record in records if record.winner), None)
    if isinstance(reached, Leaf):
        why = sheet.say("No feature offers a split", "没有可用的划分")
        if winner is not None:
            why = sheet.say("But a stopping rule applies", "但已满足停止条件")
        elif np.ptp(sheet.node.targets) == 0:
            why = sheet.say("All the rows have the same label", "样本的标记全部相同")
        label = escaped(label_text(reached))
        yield why + sheet.say(f", so this is a leaf: {label}.", f"，故标记为叶结点：{label}。")
    elif reached.feature != winner:
        feature = escaped(name_of(reached.feature))
        yield sheet.say(
            f"Under the recipe's limits and draws, the tree splits on **{feature}** here.",
            f"受规模限制或属性抽样的影响，树在此处实际按 **{feature}** 划分。",
        )
