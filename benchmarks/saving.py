"""Time saving and loading beside growing, and trees as values beside scikit-learn's.

python benchmarks/saving.py
python benchmarks/saving.py --rows 10000 --only classes
"""

import pickle
import warnings
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from shapes import MOST_CELLS, SHAPES, Shape
from sklearn.tree import DecisionTreeClassifier
from timing import against, best_of, chosen, command_line, duration, machine, print_table

import melon_fp as mf


def measure(shape: Shape, options: Namespace, path: Path) -> Iterator[str]:
    def time(work):
        return best_of(work, runs=options.runs, patience=3)

    def grow():
        table = mf.table(x, y, categorical=shape.categorical, classes=range(y.max() + 1))
        return mf.grow(table, mf.CART(missing=shape.missing, max_depth=depth), threads=1)

    x, y, depth = shape.x, shape.y, 12 if shape.missing == "share" else None
    grow()  # The first call loads the compiled kernels.
    growing, tree = time(grow)
    saving, (loading, loaded) = time(lambda: mf.save(tree, path)), time(lambda: mf.load(path))
    pickling = time(lambda: pickle.loads(pickle.dumps(tree))).seconds
    assert loaded == tree
    yield f"{mf.fold_tree(loaded, lambda _, below: 1 + sum(below)):,}"
    yield f"{path.stat().st_size / 1e6:.2f} MB"
    yield from map(duration, (growing, saving.seconds, loading))
    yield duration(
        best_of(lambda: mf.save(mf.replace_at(tree, [0], tree.children[0]), path), runs=1).seconds
    )
    yield duration(pickling)
    if options.peers:
        peer = DecisionTreeClassifier(max_depth=depth, random_state=0).fit(x, y)
        yield against(time(lambda: pickle.loads(pickle.dumps(peer))).seconds, pickling)


def main() -> None:
    options = command_line(__doc__, ["sklearn"], rows="150,10000")
    warnings.filterwarnings("ignore", "The number of unique classes")
    print(machine("numpy", "numba", "scikit-learn"))
    header = ["shape", "nodes", "file", "grow", "save", "load", "save after an edit"]
    header += ["pickle and back", *["scikit-learn"] * bool(options.peers)]
    with TemporaryDirectory() as folder:
        for rows in map(int, options.rows.split(",")):
            lines = (
                [name, *measure(make(rows), options, Path(folder, "tree.json"))]
                for name, make in chosen(SHAPES, options.only).items()
                if make(150).x.shape[1] * rows <= MOST_CELLS
            )
            print_table(f"{rows:,} rows", header, lines)


if __name__ == "__main__":
    main()
