"""Time `to_svg` and `to_dot` on a full tree, beside scikit-learn's `export_graphviz`."""

from functools import partial

from growth import made_up
from learners import ours, scikit_learn
from pruning import on_a_new_tree
from timing import against, best_of, command_line, duration, machine, print_table

import melon_fp as mf


def main() -> None:
    options = command_line(__doc__, ["sklearn"])
    job = made_up("gini", round(100_000 * options.scale))
    grow, peer = ours(job)[0], None
    if "sklearn" in options.peers:
        from sklearn.tree import export_graphviz

        export = partial(export_graphviz, scikit_learn(job)[0](), filled=True)
        peer = best_of(export, runs=options.runs).seconds
    work = {
        "`to_svg`": mf.to_svg,
        "`to_svg`, `max_nodes=None`": partial(mf.to_svg, max_nodes=None),
        "`to_dot`": mf.to_dot,
    }
    tree, rows = grow(), []
    for name, draw in work.items():
        seconds = on_a_new_tree(grow, draw, options.runs)
        compared = against(peer, seconds) if peer and draw is mf.to_dot else "–"
        rows.append([name, f"{len(draw(tree).encode()) / 1e6:.2f} MB", duration(seconds), compared])
    print(machine("numpy", "scikit-learn"))
    print_table(
        f"The full tree of {len(job.rows):,} × 20, with {len(mf.leaves(tree)):,} leaves",
        ["work", "output", "melon_fp", "`export_graphviz`"],
        rows,
    )


if __name__ == "__main__":
    main()
