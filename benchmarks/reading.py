"""Time text, rules, explanations, worksheets and importances, beside scikit-learn.

Cases: text, rules, explain, worksheet, importances, permutation, permutation-small.
"""

from argparse import Namespace
from collections.abc import Iterator

from growth import made_up
from learners import ours, scikit_learn
from pruning import on_a_new_tree
from sklearn.inspection import permutation_importance
from sklearn.tree import export_text
from timing import against, best_of, chosen, command_line, duration, machine, print_table

import melon_fp as mf


def timings(options: Namespace, n_rows: int) -> Iterator[list[str]]:
    job = made_up("gini", n_rows)
    rows, labels, grow = job.rows, job.labels, ours(job)[0]
    table, few = mf.table(rows, labels), mf.table(rows[:150], labels[:150])
    model = scikit_learn(job)[0]() if "sklearn" in options.peers else None
    cases = {
        "text": (mf.to_text, lambda: export_text(model, max_depth=10**6)),
        "rules": (mf.to_rules, None),
        "explain": (lambda tree: str(mf.explain(tree, rows[0])), None),
        "worksheet": (lambda _: mf.worksheet(table, mf.CART()), None),
        "importances": (mf.importances, lambda: model.feature_importances_),
        "permutation": (
            lambda tree: mf.permutation_importances(tree, table),
            lambda: permutation_importance(model, rows, labels, random_state=0),
        ),
        "permutation-small": (
            lambda tree: mf.permutation_importances(tree, few),
            lambda: permutation_importance(model, rows[:150], labels[:150], random_state=0),
        ),
    }
    for name, (mine, theirs) in chosen(cases, options.only).items():
        seconds, compared = on_a_new_tree(grow, mine, options.runs), "–"
        if theirs and model:
            compared = against(best_of(theirs, runs=options.runs).seconds, seconds)
        yield [name, duration(seconds), compared]


def main() -> None:
    options = command_line(__doc__, ["sklearn"])
    n_rows = round(100_000 * options.scale)
    print(machine("numpy", "numba", "scikit-learn"))
    title = f"The full tree of {n_rows:,} × 20, fresh from `grow`"
    print_table(title, ["work", "melon_fp", "scikit-learn"], timings(options, n_rows))


if __name__ == "__main__":
    main()
