"""Exercise 4.6 of the watermelon book: does pruning help, by gain and by the Gini index?

Trees that split by logistic regression (`Oblique`) are compared too.
With no files, it uses the four UCI sets that come with scikit-learn: iris, wine, breast cancer
(Wisconsin diagnostic) and digits. It needs melon_fp[stats,sklearn], and [plot] for the diagram.
"""

import argparse
from collections.abc import Callable, Sequence
from functools import partial

import melon_fp as mf

Table = mf.Table[object]
Tree = mf.Tree[object]


def unpruned(table: Table, recipe: mf.Recipe) -> Tree:
    return mf.grow(table, recipe)


# The pruners take their validation rows from the training rows, never from the test rows.
def pre_pruned(table: Table, recipe: mf.Recipe) -> Tree:
    train, validation = mf.hold_out(table)
    return mf.grow(train, recipe, validation=validation)


def post_pruned(table: Table, recipe: mf.Recipe) -> Tree:
    train, validation = mf.hold_out(table)
    return mf.post_prune(mf.grow(train, recipe), validation)


RECIPES = {"gain": mf.ID3(), "Gini": mf.ID3(criterion="gini"), "oblique": mf.Oblique()}
LEARNERS: dict[str, Callable[[Table], Tree]] = {
    f"{criterion} {pruning}": partial(learn, recipe=recipe)
    for criterion, recipe in RECIPES.items()
    for pruning, learn in {"full": unpruned, "pre": pre_pruned, "post": post_pruned}.items()
}


def public_tables() -> dict[str, Table]:
    from sklearn import datasets

    names = "iris", "wine", "breast_cancer", "digits"
    return {name: mf.table(*getattr(datasets, f"load_{name}")(return_X_y=True)) for name in names}


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", help="CSV files")
    parser.add_argument("--target", default="class", help="their column of labels (class)")
    parser.add_argument("--diagram", help="a picture file for the critical-difference diagram")
    options = parser.parse_args(arguments)
    tables: dict[str, Table] = {file: mf.read_csv(file, options.target) for file in options.files}
    if len(tables) == 1:
        if options.diagram:
            parser.error("the diagram needs two or more files")
        print(mf.compare(LEARNERS, tables[options.files[0]]))
        return
    ranking = mf.compare(LEARNERS, tables or public_tables())
    print(ranking)
    if options.diagram:
        from matplotlib.figure import Figure

        from melon_fp import plot

        figure = Figure((8, 3.2), layout="constrained")
        plot.critical_difference(ranking, ax=figure.subplots())
        figure.savefig(options.diagram)


if __name__ == "__main__":
    main()
