"""Cross-validate `Oblique()` beside one-feature trees, on the suite's all-numeric sets.

Every tree is pruned by `tune_pruning` with 3 inner folds. Cases are the sets' names.
`--large-folds 10` runs all the folds of sets with over 10,000 rows.
"""

import json
from collections.abc import Iterator

import numpy as np
from accuracy import Dataset, geometric_mean
from timing import chosen, command_line, machine, print_table

import melon_fp as mf

RECIPES = [mf.Oblique(), mf.CART(criterion="entropy"), mf.CART()]


def measure(data: Dataset, recipe: mf.Recipe) -> np.ndarray:
    def pruned(table: mf.Table) -> mf.Tree:
        return mf.tune_pruning(table, recipe, folds=3).model

    return data.scores(pruned, mf.accuracy).mean(axis=0)


def main() -> None:
    options = command_line(__doc__, (), **{"large-folds": "2"})
    if not options.data:
        raise SystemExit("Give the folder that holds uci/.")
    print(machine("numpy", "numba"))
    folder = options.data / "uci"
    index = chosen(json.loads((folder / "index.json").read_text()), options.only)

    def rows() -> Iterator[list[str]]:
        found = []
        for name, about in index.items():
            if about["task"] == "classification" and not about["categorical"]:
                data = Dataset(folder, name, about, "")
                if about["rows"] > 10_000:
                    data.folds = data.folds[: int(options.large_folds)]
                found.append([measure(data, recipe) for recipe in RECIPES])
                figures = (f"{100 * score:.1f} ({size:.1f})" for score, size in found[-1])
                yield [name, str(len(data.folds)), *figures]
        scores, sizes = np.array(found).T
        yield ["**mean accuracy**", "", *(f"**{100 * each.mean():.2f}**" for each in scores)]
        means = [geometric_mean(each) for each in sizes]
        yield ["**leaves, geometric mean**", "", *(f"**{mean:.1f}**" for mean in means)]
        yield ["`Oblique()`'s share of that", "", "", *(f"{means[0] / m:.0%}" for m in means[1:])]

    print_table("Accuracy in % (leaves)", ["set", "folds", *(f"`{r}`" for r in RECIPES)], rows())


if __name__ == "__main__":
    main()
