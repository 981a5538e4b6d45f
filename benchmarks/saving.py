"""Time saving and loading beside growing, and print Markdown.

python benchmarks/saving.py
python benchmarks/saving.py --only gini --scale 0.1
"""

import pickle
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from growth import made_up
from learners import ours
from timing import best_of, chosen, command_line, duration, machine, print_table

import melon_fp as mf

CASES = {
    "gini-small": ("gini", 10_000),
    "gini": ("gini", 100_000),
    "classes": ("classes", 100_000),
    "regression": ("regression", 100_000),
}


def measure(kind: str, n_rows: int, runs: int, path: Path) -> Iterator[str]:
    grow, _ = ours(made_up(kind, n_rows))
    grow()  # The first call loads the compiled kernels.
    grown = best_of(grow, runs=runs)
    tree = grown.result
    # Saving makes no nodes and keeps nothing, so the tree is as fresh in every run.
    saved = best_of(lambda: mf.save(tree, path), runs=runs)
    loaded = best_of(lambda: mf.load(path), runs=runs)
    assert loaded.result == tree
    yield f"{mf.fold_tree(tree, lambda _, below: 1 + sum(below)):,}"
    yield f"{path.stat().st_size / 1e6:.2f} MB"
    yield from (duration(timed.seconds) for timed in (grown, saved, loaded))
    as_nodes = pickle.loads(pickle.dumps(tree))  # As a tree is after an edit.
    yield duration(best_of(lambda: mf.save(as_nodes, path), runs=1).seconds)


def main() -> None:
    options = command_line(__doc__, ())
    print(machine("numpy", "numba"))
    header = "case", "nodes", "file", "grow", "save", "load", "save, held as nodes"
    with TemporaryDirectory() as folder:
        path = Path(folder, "tree.json")
        rows = (
            [name, *measure(kind, round(n_rows * options.scale), options.runs, path)]
            for name, (kind, n_rows) in chosen(CASES, options.only).items()
        )
        print_table("Saving and loading", header, rows)


if __name__ == "__main__":
    main()
