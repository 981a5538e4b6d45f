"""Score `J48()` with pessimistic pruning beside Weka: python benchmarks/c45.py UCI_FOLDER."""

import csv
import json
import sys
from hashlib import sha256
from pathlib import Path

import numpy as np

import melon_fp as mf


def accuracy_and_leaves(name: str, table: mf.Table[str]) -> list[float]:
    """Return the means over the ten stratified folds on which the peers were scored."""
    keys = [(y, sha256(f"{name}:{row}".encode()).hexdigest()) for row, y in enumerate(table.labels)]
    folds = np.argsort(sorted(range(len(keys)), key=keys.__getitem__)) % 10
    results = []
    for fold in range(10):
        train, test = (table.take(np.flatnonzero(rows)) for rows in (folds != fold, folds == fold))
        tree = mf.prune_pessimistic(mf.grow(train, mf.J48()), train)
        results.append((100 * mf.accuracy(tree, test), len(mf.leaves(tree))))
    return list(np.mean(results, axis=0))


def main(folder: Path) -> None:
    index = json.loads((folder / "index.json").read_text("utf-8"))
    peers = csv.reader((folder / "peers.csv").read_text("utf-8").splitlines())
    header, rows = next(peers), []
    print(f"{'':14}{'accuracy':>9}{'leaves':>9}{'Weka':>9}{'leaves':>9}")
    for weka in (dict(zip(header, line, strict=True)) for line in peers if "j48" in line):
        about = index[name := next(value for value in weka.values() if value in index)]
        path, kinds = folder / f"{name}.csv", about["categorical"]
        # Weka was given the classes in sorted order, and that order breaks ties.
        classes = sorted(mf.read_csv(path, about["target"], categorical=kinds).schema.classes)
        table = mf.read_csv(path, about["target"], categorical=kinds, classes=classes)
        theirs = 100 * float(weka["score"]), float(weka["leaves_with_empty"])
        rows.append([*accuracy_and_leaves(name, table), *theirs])
        print(f"{name:14}" + "".join(f"{value:9.2f}" for value in rows[-1]))
    print(f"{'mean':14}" + "".join(f"{value:9.2f}" for value in np.mean(rows, axis=0)))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
