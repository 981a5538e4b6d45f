"""What a user's type checker must infer, and what it must reject. Checked, never run.

Both checkers report an ignore comment that silences nothing, so each marks a required error.
"""

from collections.abc import Hashable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from enum import Enum
from functools import reduce
from typing import Literal, assert_never, assert_type

import numpy as np

import melon_fp as mf


class Ripeness(Enum):
    RIPE = "ripe"
    GREEN = "green"


def the_label_type_reaches_the_prediction(rows: list[tuple[str, float]], y: list[Ripeness]) -> None:
    tree = mf.grow(mf.table(rows, y), mf.CART(max_depth=3))
    assert_type(tree, mf.Tree[Ripeness])
    assert_type(tree.label, Ripeness)
    assert_type(mf.predict(tree, rows[0]), Ripeness)
    assert_type(mf.predict(tree, {"x0": "clear", "x1": None}), Ripeness)
    assert_type(mf.predict_many(tree, rows), Sequence[Ripeness])
    assert_type(mf.predict_proba(tree, rows[0]), Mapping[Ripeness, float])
    assert_type(mf.predict_proba_many(tree, rows), Sequence[Mapping[Ripeness, float]])
    assert_type(mf.leaves(tree), tuple[mf.Leaf[Ripeness], ...])


def a_pruner_of_ones_own_is_a_fold(tree: mf.Tree[Ripeness]) -> None:
    def prune(node: mf.Tree[Ripeness], below: tuple[mf.Tree[Ripeness], ...]) -> mf.Tree[Ripeness]:
        return mf.cut_at(node, []) if node.weight < 5 else mf.with_children(node, below)

    def is_ripe(label: Ripeness) -> bool:
        return label is Ripeness.RIPE

    assert_type(mf.fold_tree(tree, prune), mf.Tree[Ripeness])
    assert_type(mf.map_labels(tree, is_ripe), mf.Tree[bool])
    assert_type(mf.relabel(tree, positive=Ripeness.RIPE, cutoff=0.2), mf.Tree[Ripeness])


def each_source_gives_its_label_type(rows: list[tuple[float, float]], y: list[int]) -> None:
    assert_type(mf.table(rows, y), mf.Table[int])
    assert_type(mf.table(np.zeros((2, 2)), y), mf.Table[int])
    assert_type(mf.table(rows, y, task="regression"), mf.Table[float])
    assert_type(mf.table(rows, "x1"), mf.Table[Hashable])
    assert_type(mf.table(rows, "x1", label_type=Ripeness), mf.Table[Ripeness])
    ripe = mf.table(rows, "x1", label_type=Ripeness)
    answers: list[Literal["yes", "no"]] = ["yes", "no"]
    assert_type(mf.table(rows, "x1", schema=mf.grow(ripe, mf.ID3())), mf.Table[Ripeness])
    assert_type(mf.table(rows, "x1", classes=answers), mf.Table[Literal["yes", "no"]])
    assert_type(mf.table(rows, "x1", label_type=Literal["yes"]), mf.Table[Literal["yes"]])
    assert_type(mf.read_csv("melons.csv", "ripe", classes=answers), mf.Table[Literal["yes", "no"]])
    assert_type(mf.read_csv("melons.csv", "ripe"), mf.Table[str])
    assert_type(mf.read_csv("melons.csv", "ripe", label_type=Ripeness), mf.Table[Ripeness])
    assert_type(mf.read_csv("melons.csv", "price", task="regression"), mf.Table[float])


def the_first_program() -> None:
    melons = mf.datasets.watermelon("2.0")
    tree = mf.grow(melons, mf.ID3())
    assert_type(mf.predict(tree, melons.rows[0]), str)
    assert_type(mf.accuracy(tree, melons), float)
    assert_type(mf.to_text(tree), str)
    assert_type(mf.partition(melons, "纹理")["清晰"], mf.Table[str])
    assert_type(mf.candidates(melons, mf.C45())[0].gain_ratio, float)


def a_table_folds_into_a_tally(table: mf.Table[Ripeness]) -> None:
    for row, label in table:
        assert_type(label, Ripeness)
        mf.add_row(mf.Tally(), (row, label, 0.5))
    tally = reduce(mf.add_row, table, mf.Tally())
    assert_type(mf.candidates(tally + tally, mf.ID3())[0].gain, float)
    mf.add_row(tally, ("clear", Ripeness.RIPE))  # type: ignore[arg-type]


def three_cases_are_all(tree: mf.Tree[Ripeness]) -> None:
    match tree:
        case mf.Leaf(label):
            assert_type(label, Ripeness)
        case mf.Split(name, _, children):
            assert_type(name, str)
            assert_type(children[0], mf.Tree[Ripeness])
        case mf.ThresholdSplit(_, threshold, pair):
            assert_type(threshold, float)
            assert_type(pair[0], mf.Tree[Ripeness])
        case _:
            assert_never(tree)


def two_cases_are_not(tree: mf.Tree[str]) -> None:
    match tree:
        case mf.Leaf() | mf.Split():
            pass
        case _:
            assert_never(tree)  # type: ignore[arg-type]


def folds_keep_their_result_type(tree: mf.Tree[str]) -> mf.Tree[object]:
    def size(node: mf.Tree[str], below: tuple[int, ...]) -> int:
        return 1 + sum(below)

    assert_type(mf.fold_tree(tree, size), int)
    return tree  # Trees are covariant.


def mistakes(tree: mf.Tree[str], table: mf.Table[str]) -> int:
    mf.CART(criterion="gain")  # type: ignore[arg-type]
    mf.CART(depth=3)  # type: ignore[call-arg]
    mf.grow(table, mf.CART)  # type: ignore[arg-type]
    mf.datasets.watermelon("4.0")  # type: ignore[arg-type]
    mf.predict(tree, "clear")  # type: ignore[arg-type]
    mf.predict_many(tree, ["clear", "blurry"])  # type: ignore[list-item]
    tree.label = "no"  # type: ignore[misc]
    print(tree.threshold)  # type: ignore[union-attr]
    return mf.predict(tree, ("clear",))  # type: ignore[return-value]


def later_steps_keep_the_label_type(tree: mf.Tree[Ripeness], table: mf.Table[Ripeness]) -> None:
    assert_type(mf.post_prune(tree, table), mf.Tree[Ripeness])
    assert_type(mf.prune_pessimistic(mf.simplify(tree), table), mf.Tree[Ripeness])
    assert_type(mf.load("tree.json", label_type=Ripeness), mf.Tree[Ripeness])
    answers = mf.from_json("", label_type=Literal["yes", "no"])
    assert_type(mf.predict(answers, ()), Literal["yes", "no"])
    mf.grow(table, mf.CART(class_weight=dict.fromkeys(Ripeness, 2.0)))


def pipes_keep_the_label_type(table: mf.Table[Ripeness], held: mf.Table[Ripeness]) -> None:
    rules = mf.pipe(table, mf.step(mf.grow, mf.CART()), mf.step(mf.post_prune, held), mf.to_rules)
    assert_type(rules, mf.Rules[Ripeness])
    assert_type(mf.pipe(table, mf.step(mf.grow, mf.ID3(), threads=1)), mf.Tree[Ripeness])
    assert_type(mf.pipe(table, mf.step(mf.grow, mf.ID3()), mf.step(mf.predict, ("a",))), Ripeness)
    assert_type(mf.pipe(table, mf.step(mf.grow, mf.ID3()), mf.step(mf.accuracy, held)), float)
    pruned = mf.pipe(table, mf.step(mf.grow, mf.J48()), mf.step(mf.prune_pessimistic, table))
    assert_type(pruned, mf.Tree[Ripeness])
    assert_type(mf.pipe(pruned, mf.simplify, mf.to_text, len), int)
    assert_type(mf.pipe(" 12", str.strip, int, float), float)


def a_kept_step_serves_any_labels(words: mf.Table[str], numbers: mf.Table[float]) -> None:
    learn = mf.step(mf.grow, mf.CART())
    assert_type(learn(words), mf.Tree[str])
    assert_type(mf.pipe(numbers, learn, mf.simplify, mf.leaves), tuple[mf.Leaf[float], ...])


def mistakes_in_pipes(table: mf.Table[str]) -> None:
    mf.pipe(table, mf.step(mf.post_prune, table), mf.step(mf.grow, mf.CART()))  # type: ignore
    mf.pipe(table, mf.step(mf.grow, mf.CART()), mf.to_text, mf.to_rules)  # type: ignore
    mf.pipe(table, mf.grow)  # type: ignore
    mf.step(mf.grow)  # type: ignore[arg-type]
    mf.step(mf.grow, table)  # type: ignore[arg-type]
    mf.step(mf.post_prune, table, ties="drop")  # type: ignore[arg-type]
    mf.step(mf.to_text, depth=2)  # type: ignore[call-arg]


def every_model_predicts_the_label_type(table: mf.Table[Ripeness]) -> None:
    assert_type(mf.predict(mf.fit(table), ("clear",)), Ripeness)
    assert_type(mf.predict(mf.random_forest(table), ("clear",)), Ripeness)
    assert_type(mf.predict(mf.gradient_boost(table), ("clear",)), Ripeness)


def evaluation_follows_the_learner(table: mf.Table[Ripeness], tree: mf.Tree[Ripeness]) -> None:
    def cost(model: mf.Model[Ripeness], test: mf.Table[Ripeness]) -> float:
        return mf.predict_many(model, test).count(Ripeness.RIPE)

    def size(tree: mf.Tree[Ripeness], test: mf.Table[Ripeness]) -> float:
        return len(mf.leaves(tree))

    learners: dict[str, mf.Learner[Ripeness]] = {"cart": mf.CART(), "fit": mf.fit}
    metrics: list[mf.Metric[Ripeness]] = [cost, mf.auc]
    mf.compare(learners, table, metric=cost, better="lower")
    mf.cross_validate(learners["fit"], table, metric=metrics[0])
    mf.cross_validate(mf.CART(), table, metric=size)
    mf.cross_validate(mf.fit, table, metric=size)
    mf.cross_validate(mf.step(mf.random_forest, trees=3), table, metric=cost)
    mf.cross_validate(mf.step(mf.optimal_tree, max_depth=2), table, metric=cost)
    mf.cross_validate(mf.random_forest, table, metric=size)  # type: ignore
    assert_type(mf.tune(table, mf.CART(), {"max_depth": [1]}).model, mf.Tree[Ripeness])
    assert_type(mf.tune(table, mf.fit, {"seed": [1]}, metric=mf.auc).model, mf.Tree[Ripeness])
    assert_type(mf.tune(table, mf.random_forest, {"trees": [1]}).model, mf.Forest[Ripeness])
    assert_type(mf.tune_pruning(table).model, mf.Tree[Ripeness])
    matrix = mf.confusion_matrix(tree, table)
    assert_type(matrix.classes, tuple[Ripeness, ...])
    matrix["ripe", "green"]  # type: ignore[index]


class Client:
    """As much of Dask's as matters: it is no `Executor`."""

    def get_executor(self) -> ThreadPoolExecutor:
        return ThreadPoolExecutor()


def a_dask_client_is_an_executor(table: mf.Table[Ripeness], client: Client) -> None:
    mf.grow_parts(mf.parts("rows", "ripe", executor=client), mf.CART(), executor=client)
    mf.random_forest(table, executor=client)
    mf.cross_validate(mf.CART(), table, executor=client)
    mf.random_forest(table, executor=4)  # type: ignore[arg-type]
    assert_type(mf.stability(mf.CART(), table, executor=client).tree, mf.Tree[Ripeness])
    assert_type(mf.tune(table, mf.optimal_tree, {"max_depth": [2]}).model, mf.Tree[Ripeness])
