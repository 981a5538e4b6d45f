"""The `melon` command beside a script of pandas and scikit-learn, from file to file.

    taskset -c 0 python benchmarks/melon_command.py --rows 150,10000 --only plain

Each run is a fresh process. Trees are CART to depth 8, on the shapes of shapes.py.
"""

from argparse import Namespace
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from shapes import MOST_CELLS, SHAPES
from timing import (
    against,
    best_of,
    chosen,
    command_line,
    duration,
    in_new_process,
    machine,
    print_table,
)

MELON = "import sys; from melon_fp.cli.main import main; sys.exit(main())"
PEER_GROW = """
import pickle, sys
import pandas as pd
from sklearn.tree import DecisionTreeClassifier, export_text
rows = pd.read_csv(sys.argv[1])
labels = rows.pop("y")
tree = DecisionTreeClassifier(max_depth=8).fit(rows, labels)
with open(sys.argv[2], "wb") as file: pickle.dump(tree, file)
print(export_text(tree, feature_names=list(rows)))
"""
PEER_PREDICT = """
import pickle, sys
import pandas as pd
rows = pd.read_csv(sys.argv[1])
with open(sys.argv[2], "rb") as file: tree = pickle.load(file)
rows.assign(prediction=tree.predict(rows.drop(columns="y"))).to_csv(sys.argv[3], index=False)
"""


def results(options: Namespace, rows: int, folder: Path) -> Iterator[list[str]]:
    data, ours, theirs, output = (folder / name for name in ("in.csv", "a", "b", "out.csv"))

    def timed(*command: object) -> float:
        return best_of(partial(in_new_process, *command), runs=options.runs, patience=5).seconds

    for name, make in chosen(SHAPES, options.only).items():
        if make(150).x.shape[1] * rows > MOST_CELLS:
            continue
        x, y, categorical, _ = make(rows)
        frame = pd.DataFrame(x.round(5)).add_prefix("x")
        frame.assign(y=[f"class {label}" for label in y]).to_csv(data, index=False)
        grow = ["grow", data, "--target=y", "--max-depth=8", "--save", ours]
        grow += [f"--categorical={column}" for column in categorical]
        cells = []
        for command, script in (
            (grow, PEER_GROW),
            (["predict", ours, data, "-o", output], PEER_PREDICT),
        ):
            seconds = timed(MELON, *command)
            peer = against(timed(script, data, theirs, output), seconds) if options.peers else "–"
            cells += [duration(seconds), peer]
        yield [name, *cells]


def main() -> None:
    options = command_line(__doc__, ["sklearn"], rows="150,10000")
    print(machine("numpy", "numba", "pandas", "scikit-learn"))
    header = ["shape", "grow", "the script", "predict", "the script"]
    with TemporaryDirectory() as folder:
        for rows in map(int, options.rows.split(",")):
            print_table(f"{rows:,} rows", header, results(options, rows, Path(folder)))


if __name__ == "__main__":
    main()
