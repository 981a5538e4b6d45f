"""Time each pruner beside growing the tree, and the pruning path beside scikit-learn.

Cases: pruners, path, shapes (the awkward ones of shapes.py, at --rows).
"""

from argparse import Namespace
from collections.abc import Callable, Iterator
from functools import partial
from time import perf_counter

import numpy as np
from growth import made_up
from learners import Job, ours, scikit_learn
from shapes import MOST_CELLS, SHAPES
from timing import against, best_of, chosen, command_line, duration, machine, print_table

import melon_fp as mf


def on_a_new_tree(grow: Callable, work: Callable, runs: int) -> float:
    """Time work on a tree as it comes from `grow`, with nothing remembered from an earlier run."""
    times = []
    for _ in range(runs + 1):
        tree, start = grow(), perf_counter()
        work(tree)
        times.append(perf_counter() - start)
    return min(times)


def pruners(options: Namespace, job: Job, held_out: Job) -> Iterator[list[str]]:
    grow, table = ours(job)[0], mf.table(job.rows, job.labels)
    growing, tree = best_of(grow, runs=options.runs)
    complete = mf.table(held_out.rows, held_out.labels)
    blanks = np.random.default_rng(0).random(held_out.rows.shape) < 0.1
    gappy = mf.table(np.where(blanks, np.nan, held_out.rows), held_out.labels)
    path = mf.pruning_path(tree)
    work = {
        "`post_prune`": lambda tree: mf.post_prune(tree, complete),
        "`post_prune`, 10% blank": lambda tree: mf.post_prune(tree, gappy),
        "`prune_pessimistic`": lambda tree: mf.prune_pessimistic(tree, table),
        "`pruning_path`": mf.pruning_path,
        "`prune_cost_complexity`, a quarter along the path": partial(
            mf.prune_cost_complexity, alpha=path[len(path) // 4].alpha
        ),
        "`simplify`": mf.simplify,
        "`recount`": lambda tree: mf.recount(tree, table),
        "`grow` with `validation=`": lambda _: mf.grow(
            mf.table(job.rows, job.labels), mf.CART(), validation=complete, threads=1
        ),
    }
    for name, prune in work.items():
        seconds = on_a_new_tree(grow, prune, options.runs)
        yield [name, duration(seconds), "growing: " + against(growing, seconds)]


def spaced(alphas: list[float]) -> list[float]:
    return [alphas[round(place)] for place in np.linspace(0, len(alphas) - 1, 20)]


def path(options: Namespace, job: Job, _: Job) -> Iterator[list[str]]:
    def mine() -> list:
        tree = ours(job)[0]()
        alphas = [step.alpha for step in mf.pruning_path(tree)]
        return [mf.prune_cost_complexity(tree, alpha) for alpha in spaced(alphas)]

    seconds, compared = best_of(mine, runs=options.runs).seconds, "–"
    if "sklearn" in options.peers:
        learner = scikit_learn(job._replace(max_depth=1))[0]().set_params(max_depth=None)
        start = perf_counter()
        for alpha in spaced(learner.cost_complexity_pruning_path(job.rows, job.labels).ccp_alphas):
            learner.set_params(ccp_alpha=max(alpha, 0)).fit(job.rows, job.labels)
        compared = "sklearn: " + against(perf_counter() - start, seconds)
    yield ["Growth, the path and 20 pruned trees", duration(seconds), compared]


def shapes(options: Namespace, rows: int) -> Iterator[list[str]]:
    """Time the pruners with a third of the rows held out. Each result predicts, as it would."""
    for name, make in SHAPES.items():
        if make(150).x.shape[1] * rows > MOST_CELLS:
            continue
        x, y, categorical, missing = make(rows)
        whole = mf.table(x, y, categorical=categorical, classes=range(y.max() + 1))
        table, held_out = (whole.take(np.flatnonzero(part)) for part in thirds(rows))
        depth = 12 if missing == "share" or rows >= 1_000_000 else None
        grow = partial(mf.grow, table, mf.CART(missing=missing, max_depth=depth), threads=1)
        pruners = (
            partial(mf.post_prune, validation=held_out),
            partial(mf.prune_pessimistic, table=table),
            partial(mf.prune_cost_complexity, alpha=1 / rows),
            partial(mf.recount, table=table),
        )
        times = [best_of(grow, runs=options.runs, patience=3).seconds]
        for prune in pruners:
            times.append(on_a_new_tree(grow, partial(predicted, prune, held_out.take([0])), 1))
        yield [name, *map(duration, times)]


def thirds(rows: int) -> tuple[np.ndarray, np.ndarray]:
    is_held_out = np.arange(rows) % 3 == 0
    return ~is_held_out, is_held_out


def predicted(prune: Callable, rows: mf.Table, tree: mf.Tree) -> object:
    return mf.predict_many(prune(tree), rows)


def main() -> None:
    options = command_line(__doc__, ["sklearn"], rows="150,10000")
    n_rows = round(100_000 * options.scale)
    rows, labels, *_ = made_up("gini", round(1.3 * n_rows))
    job, held_out = Job(rows[:n_rows], labels[:n_rows]), Job(rows[n_rows:], labels[n_rows:])
    print(machine("numpy", "numba", "scikit-learn"))
    cases = chosen({"pruners": pruners, "path": path}, options.only).values()
    print_table(
        f"The full tree of {n_rows:,} × 20, with {len(held_out.rows):,} validation rows",
        ["work", "melon_fp", "compared with"],
        (row for case in cases for row in case(options, job, held_out)),
    )
    header = "shape", "grow", "post_prune", "prune_pessimistic", "prune_cost_complexity", "recount"
    for size in map(int, options.rows.split(",")):
        for case in chosen({"shapes": shapes}, options.only).values():
            print_table(f"{size:,} rows", header, case(options, size))


if __name__ == "__main__":
    main()
