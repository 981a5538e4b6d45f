"""Time text, rules, explanations, worksheets, importances and pictures, beside scikit-learn.

    python benchmarks/reading.py --rows 100000 --only plain --jobs text,dot

The shapes are those of shapes.py. Each job gets a tree fresh from `grow`, in full but to depth 8
from a million rows. Under gaps-share, our tree has many times the nodes of scikit-learn's.
"""

import warnings
from argparse import Namespace
from collections.abc import Callable, Iterator
from functools import partial
from time import perf_counter

from attrs import evolve
from shapes import MOST_CELLS, SHAPES, Shape
from sklearn.inspection import permutation_importance
from sklearn.tree import DecisionTreeClassifier, export_graphviz, export_text
from timing import against, best_of, chosen, command_line, duration, machine, print_table

import melon_fp as mf
from melon_fp.tree.packing import pack, unpack

JOBS = "text,rules,explain,worksheet,importances,permutation,svg,dot"


def contests(
    shape: Shape, table: mf.Table, recipe: mf.Recipe
) -> dict[str, tuple[Callable, Callable | None]]:
    """Return each job as a function of our tree, and of scikit-learn's if it has the like."""
    return {
        "text": (mf.to_text, partial(export_text, max_depth=10**6)),
        "rules": (lambda tree: str(mf.to_rules(tree)), None),
        "explain": (lambda tree: str(mf.explain(tree, shape.x[0])), None),
        "worksheet": (lambda _: mf.worksheet(table, recipe), None),
        "importances": (mf.importances, lambda model: model.feature_importances_),
        "permutation": (
            partial(mf.permutation_importances, table=table, repeats=1),
            partial(permutation_importance, X=shape.x, y=shape.y, n_repeats=1),
        ),
        "svg": (mf.to_svg, None),
        "dot": (mf.to_dot, partial(export_graphviz, filled=True)),
    }


def on_a_copy(tree: mf.Tree, work: Callable, runs: int) -> float:
    """Time work on a tree that has cached nothing yet. The first run may compile."""
    times: list[float] = []
    while len(times) <= runs or sum(times) < 0.05:
        copy, start = unpack(evolve(pack(tree))), perf_counter()
        work(copy)
        times.append(perf_counter() - start)
    return min(times)


def results(options: Namespace, rows: int) -> Iterator[list[str]]:
    for name, make in chosen(SHAPES, options.only).items():
        if make(150).x.shape[1] * rows > MOST_CELLS:
            continue
        shape, depth = make(rows), 8 if rows >= 1_000_000 else None
        x, y, recipe = shape.x, shape.y, mf.CART(missing=shape.missing, max_depth=depth)
        table = mf.table(x, y, categorical=shape.categorical, classes=range(y.max() + 1))
        tree, jobs = mf.grow(table, recipe), contests(shape, table, recipe)
        model = DecisionTreeClassifier(max_depth=depth, random_state=0)
        if options.peers:
            model.fit(x, y)
        for job in options.jobs.split(","):
            ours, theirs = jobs[job]
            seconds, peer = on_a_copy(tree, ours, options.runs), "–"
            # On a wide table, scikit-learn predicts everything thousands of times.
            if theirs and options.peers and (job != "permutation" or x.shape[1] < 1000):
                timed = best_of(partial(theirs, model), runs=options.runs, patience=3)
                peer = against(timed.seconds, seconds)
            yield [name, f"{len(pack(tree).first):,}", job, duration(seconds), peer]


def main() -> None:
    options = command_line(__doc__, ["sklearn"], rows="150,10000", jobs=JOBS)
    warnings.filterwarnings("ignore", "The number of unique classes")
    print(machine("numpy", "numba", "scikit-learn"))
    for rows in map(int, options.rows.split(",")):
        header = ["shape", "nodes", "job", "melon_fp", "scikit-learn"]
        print_table(f"{rows:,} rows", header, results(options, rows))


if __name__ == "__main__":
    main()
