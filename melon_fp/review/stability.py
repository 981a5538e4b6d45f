"""How much of a tree is chance: what a learner makes of other samples of the same rows."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import partial
from html import escape
from typing import Any, Generic, NamedTuple

import numpy as np
from attrs import field, frozen

from melon_fp.arrays import Floats, Ints
from melon_fp.checks import whole
from melon_fp.data.schema import Column, Y, Y_co
from melon_fp.data.table import Table, arrays, checked_table
from melon_fp.data.values import decode
from melon_fp.display import as_printed, framed
from melon_fp.errors import TreeError
from melon_fp.evaluation.cluster import Workers
from melon_fp.evaluation.folds import subsamples
from melon_fp.evaluation.isolation import divide
from melon_fp.evaluation.running import OnTable, check_portable, running, with_progress
from melon_fp.evaluation.validation import Learner, as_function
from melon_fp.frozen_map import FrozenMap
from melon_fp.report.wording import Language, language_of, name_of, number, percent, say
from melon_fp.review.tabular import as_html, as_text
from melon_fp.tree.ensemble import Ensemble
from melon_fp.tree.nodes import Leaf, Split, ThresholdSplit, Tree, breadth_first
from melon_fp.tree.prediction import Model, predictor_of

# A bootstrap sample holds this share of the rows. Its copies of them are left out, since they would
# fall on both sides of any validation inside the learner, and vouch for each other.
_SHARE = 0.632
_CHINESE = {
    "column": "属性",
    "in_tree": "在树中",
    "root": "作根",
    "used": "被选用",
    "cut": "划分",
    "cut_low": "划分低值",
    "cut_usual": "常见划分",
    "cut_high": "划分高值",
}


@frozen
class Stability(Generic[Y_co]):
    """What changes when a tree is learnt again from other samples of its table.

    `root_wins` counts the resamples that start with the column that `tree` starts with. `cuts`
    has for each column the resamples' topmost cuts in it. `changes` has for each row the share of
    resamples that label it otherwise, or for regression their mean distance.
    """

    tree: Tree[Y_co] = field(repr=False)
    resamples: int
    root_wins: int
    _columns: tuple[Mapping[str, object], ...] = field(repr=False)
    cuts: Mapping[str, tuple[Hashable, ...]] = field(repr=False)
    changes: tuple[float, ...] = field(repr=False)
    mean_change: float

    @property
    def records(self) -> tuple[Mapping[str, object], ...]:
        """A mapping for each column. A cut is a number or text, so that any frame can hold them."""
        return tuple(
            FrozenMap((key, _flat(value)) for key, value in each.items()) for each in self._columns
        )

    def __str__(self) -> str:
        return "\n\n".join(filter(None, ["\n".join(self._findings()), as_text(self._shown())]))

    _repr_pretty_ = as_printed

    def _repr_html_(self) -> str:
        findings = "<br>".join(map(escape, self._findings()))
        return framed(f"<p>{findings}</p>") + as_html(self._shown())

    @property
    def _language(self) -> Language:
        return language_of(predictor_of(self.tree).schema)

    def _findings(self) -> list[str]:
        word = partial(say, self._language)
        root = ", ".join(map(name_of, _tested(self.tree))) or word("a single leaf", "单个叶结点")
        won = word(
            f"The tree's root, {root}, won {self.root_wins} of {self.resamples} resamples.",
            f"树根（{root}）在 {self.resamples} 次重采样中胜出 {self.root_wins} 次。",
        )
        if not self.tree.distribution:
            moves = word(
                "A resample moves a prediction by {} on average.", "重采样使预测值平均变动 {}。"
            )
            return [won, moves.format(number(self.mean_change))]
        changes = word(
            "A resample changes {} of the predictions on average.", "重采样平均改变 {} 的预测。"
        )
        often = word(
            "{:,} of {:,} rows get another label in most resamples.",
            "{:,}/{:,} 个样本在多数重采样中被判为别的类别。",
        )
        count = sum(change > 0.5 for change in self.changes)
        return [
            won,
            changes.format(percent(self.mean_change)),
            often.format(count, len(self.changes)),
        ]

    def _shown(self) -> list[Mapping[str, object]]:
        word = partial(say, self._language)
        return [
            {
                word(key.replace("_", " "), _CHINESE[key]): _text(key, value, self._language)
                for key, value in record.items()
            }
            for record in self._columns
            if record["used"] or record["in_tree"]
        ]


class _Sketch(NamedTuple):
    """All that is kept of one tree."""

    root: tuple[str, ...]
    used: frozenset[str]
    cuts: Mapping[str, Hashable]
    verdicts: Floats  # values, or places among the whole table's classes


def stability(
    learner: Learner[Y],
    table: Table[Y],
    *,
    resamples: int = 50,
    seed: int = 0,
    executor: Workers | None = None,
) -> Stability[Y]:
    """Learn a tree from the table, and again from samples of it, and say how they differ.

    A resample is 63.2% of each class's rows, without repeats.

    >>> from melon_fp import CART, table
    >>> sizes = table([(n % 2, n) for n in range(40)], [n < 20 for n in range(40)])
    >>> found = stability(CART(), sizes, resamples=10)
    >>> found.root_wins, found.records[0]["column"], found.records[0]["cut"]
    (10, 'x1', 19.5)
    """
    whole(1).check(resamples=resamples)
    learn, samples = as_function(learner), subsamples(checked_table(table), _SHARE, resamples, seed)
    check_portable([learn], executor)
    own = _sketch(tree := _one_tree(learn(table)), table)
    jobs = (OnTable(partial(_relearnt, learn, rows), table) for rows in samples)
    others, changes = list[_Sketch](), np.zeros(len(table))
    with running(jobs, executor) as results:
        for other in with_progress(results, resamples, "stability"):
            distance = np.abs(other.verdicts - own.verdicts)
            changes += np.sign(distance) if table.schema.classes else distance
            others.append(other._replace(verdicts=np.empty(0)))
    changes /= resamples
    cuts = {name: tuple(s.cuts[name] for s in others if name in s.cuts) for name in table.columns}
    roots = Counter(name for other in others for name in other.root)
    uses = Counter(name for other in others for name in other.used)

    def record(column: Column) -> Mapping[str, object]:
        name = column.name
        shares = {"root": roots[name] / resamples, "used": uses[name] / resamples}
        known = {"column": name, "in_tree": name in own.used, **shares, "cut": own.cuts.get(name)}
        places = zip(("cut_low", "cut_usual", "cut_high"), _spread(column, cuts[name]), strict=True)
        return FrozenMap([*known.items(), *places])

    columns = sorted(table.schema.columns, key=lambda c: (-roots[c.name], -uses[c.name]))
    return Stability(
        tree=tree,
        resamples=resamples,
        root_wins=sum(other.root == own.root for other in others),
        columns=tuple(map(record, columns)),
        cuts=FrozenMap(cuts),
        changes=tuple(changes.tolist()),
        mean_change=float(np.average(changes, weights=arrays(table).weights)),
    )


def _relearnt(learn: Callable[[Table[Y]], Model[Y]], rows: Ints, table: Table[Y]) -> _Sketch:
    sample, _ = divide(table, rows, rows[:0])
    return _sketch(_one_tree(learn(sample)), table)


def _one_tree(model: Model[Y]) -> Tree[Y]:
    if isinstance(model, Ensemble):
        raise TreeError(
            "stability needs a learner of one tree, but this one gives an ensemble, which has no "
            "one root. Pass fit, or a recipe such as CART()."
        )
    return model


def _sketch(tree: Tree[object], table: Table[object]) -> _Sketch:
    nodes, predictor = breadth_first(tree), predictor_of(tree)
    columns = {column.name: column for column in predictor.schema.columns}
    tops = {
        node.feature: node
        for node in reversed(nodes)
        if not isinstance(node, Leaf) and isinstance(node.feature, str)
        if isinstance(node, Split) or node.threshold < np.inf  # At inf it only parts the gaps.
    }
    verdicts = predictor.apply(predictor.verdicts, table, "allow")
    if classes := predictor.schema.classes:
        every = list(dict.fromkeys((*table.schema.classes, *classes)))
        verdicts = np.array([*map(every.index, classes)], np.float64)[verdicts.astype(np.int64)]
    cuts = {name: _cut(node, columns[name]) for name, node in tops.items()}
    return _Sketch(_tested(tree), predictor.needed, cuts, verdicts)


def _tested(node: Tree[object]) -> tuple[str, ...]:
    if isinstance(node, Leaf):
        return ()
    return (node.feature,) if isinstance(node.feature, str) else tuple(sorted(node.feature.columns))


def _cut(split: Split[object] | ThresholdSplit[object], column: Column) -> Hashable:
    """Return a threshold in its column's terms, or groups in an order that no row decided."""
    if isinstance(split, Split):
        groups = (tuple(sorted(group, key=repr)) for group in split.groups)
        return tuple(sorted(groups, key=lambda group: (len(group), repr(group))))
    return decode(column, split.threshold)


def _spread(column: Column, cuts: Sequence[Hashable]) -> Iterator[Hashable]:
    """Yield the 10th, 50th and 90th percentiles of thresholds, or the commonest grouping."""
    groupings = [cut for cut in cuts if isinstance(cut, tuple)]
    if groupings or not cuts:
        yield from (None, max(groupings, key=Counter(groupings).__getitem__, default=None), None)
        return
    ordered: Sequence[Any] = cuts  # numbers, dates or levels
    rising = sorted(ordered, key=column.categories.index) if column.categories else sorted(ordered)
    yield from (rising[round(share * (len(rising) - 1))] for share in (0.1, 0.5, 0.9))


def _flat(value: object) -> object:
    if isinstance(value, tuple):
        return " | ".join(", ".join(map(name_of, group)) for group in value)
    return value if value is None or isinstance(value, int | float) else name_of(value)


def _text(key: str, value: object, language: Language) -> object:
    if key == "in_tree":
        return say(language, "yes", "是") if value else say(language, "no", "否")
    if key in ("root", "used") and isinstance(value, float):
        return percent(value)
    if isinstance(value, tuple):  # The last group is the largest, and holds the rest.
        text = str(_flat(value[:-1]))
        return f"{{{text if len(text) <= 24 else text[:23] + '…'}}}"
    return value
