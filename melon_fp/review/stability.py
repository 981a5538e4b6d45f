"""How much of a tree is chance: what a learner makes of other samples of the same rows."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from functools import partial
from html import escape
from typing import Any, NamedTuple

import numpy as np
from attrs import field, frozen

from melon_fp.arrays import Floats, Ints
from melon_fp.checks import whole
from melon_fp.data.schema import Column, Y
from melon_fp.data.table import Table, arrays, checked_table
from melon_fp.data.values import decode
from melon_fp.display import as_printed, framed
from melon_fp.errors import TreeError
from melon_fp.evaluation.folds import subsamples
from melon_fp.evaluation.isolation import divide
from melon_fp.evaluation.running import OnTable, check_portable, running, with_progress
from melon_fp.evaluation.validation import Learner, as_function
from melon_fp.frozen_map import FrozenMap
from melon_fp.report.wording import name_of, number, percent
from melon_fp.review.tabular import as_html, as_text
from melon_fp.tree.ensemble import Ensemble
from melon_fp.tree.nodes import Leaf, Split, ThresholdSplit, Tree, breadth_first
from melon_fp.tree.prediction import Model, predictor_of

# A bootstrap sample holds this share of the rows. Its copies of them are left out, since they would
# fall on both sides of any validation inside the learner, and vouch for each other.
_SHARE = 0.632


@frozen
class Stability:
    """What changes when a tree is learnt again from other samples of its table.

    `root_wins` counts the resamples that start with the column that `tree` starts with. `records`
    has one for each column, and `cuts` each resample's topmost cut in it. `changes` has for each
    row the share of resamples that label it otherwise, or for regression their mean distance.
    """

    tree: Tree[object] = field(repr=False)
    resamples: int
    root_wins: int
    records: tuple[Mapping[str, object], ...] = field(repr=False)
    cuts: Mapping[str, tuple[Hashable, ...]] = field(repr=False)
    changes: tuple[float, ...] = field(repr=False)
    mean_change: float

    def __str__(self) -> str:
        return "\n\n".join(filter(None, ["\n".join(self._findings()), as_text(self._shown())]))

    _repr_pretty_ = as_printed

    def _repr_html_(self) -> str:
        findings = "<br>".join(map(escape, self._findings()))
        return framed(f"<p>{findings}</p>") + as_html(self._shown())

    def _findings(self) -> list[str]:
        root = ", ".join(map(name_of, _tested(self.tree))) or "a single leaf"
        won = f"The tree's root, {root}, won {self.root_wins} of {self.resamples} resamples."
        if not self.tree.distribution:
            return [won, f"A resample moves a prediction by {number(self.mean_change)} on average."]
        often = sum(change > 0.5 for change in self.changes)
        return [
            won,
            f"A resample changes {percent(self.mean_change)} of the predictions on average.",
            f"{often:,} of {len(self.changes):,} rows get another label in most resamples.",
        ]

    def _shown(self) -> list[Mapping[str, object]]:
        return [
            {key.replace("_", " "): _text(key, value) for key, value in record.items()}
            for record in self.records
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
    executor: Executor | None = None,
) -> Stability:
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
        records=tuple(map(record, columns)),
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


def _text(key: str, value: object) -> object:
    if key == "in_tree":
        return "yes" if value else "no"
    if key in ("root", "used") and isinstance(value, float):
        return percent(value)
    if isinstance(value, tuple):  # The last group is the largest, and holds the rest.
        text = " | ".join(", ".join(map(name_of, group)) for group in value[:-1])
        return f"{{{text if len(text) <= 24 else text[:23] + '…'}}}"
    return value
