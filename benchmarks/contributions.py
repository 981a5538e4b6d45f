"""`contributions` beside shap and woodelf-explainer, on the same trees and one thread.

python benchmarks/contributions.py

Each time runs from the model and the rows to an array, and so includes making the explainer.
"""

import contextlib
import io
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestRegressor
from sklearn.tree import DecisionTreeRegressor
from timing import against, best_of, command_line, duration, machine, print_table

import melon_fp as mf
from melon_fp.sklearn import from_sklearn


def by_shap(model: Any, rows: Any) -> Any:
    import shap

    return shap.TreeExplainer(model).shap_values(rows, check_additivity=False)


def by_woodelf(model: Any, rows: Any) -> Any:
    import pandas as pd
    from woodelf import WoodelfExplainer

    with contextlib.redirect_stderr(io.StringIO()), contextlib.redirect_stdout(io.StringIO()):
        frame = pd.DataFrame(rows, columns=[f"x{at}" for at in range(rows.shape[1])])
        return WoodelfExplainer(model, feature_perturbation="tree_path_dependent").shap_values(
            frame
        )


def converted(model: Any) -> mf.Model[float]:
    if not hasattr(model, "estimators_"):
        return from_sklearn(model)
    trees = [from_sklearn(tree) for tree in model.estimators_]
    return mf.Forest(trees[0].schema, trees)


PEERS = {"shap": by_shap, "woodelf": by_woodelf}


def results(peers: Sequence[str], scale: float, runs: int) -> Iterator[Sequence[str]]:
    x = np.random.default_rng(0).standard_normal((100_000, 20)).astype(np.float32).astype(float)
    y = x[:, 0] + x[:, 1] * x[:, 2] + np.sin(2 * x[:, 3:12]).sum(axis=1)
    forest = RandomForestRegressor(20, max_depth=8, max_features=0.3, random_state=0)
    for name, model in ("tree", DecisionTreeRegressor(max_depth=8)), ("20 trees", forest):
        ours = converted(model.fit(x[:20_000], y[:20_000]))
        for warm_up in partial(mf.contributions, ours), *(partial(PEERS[p], model) for p in peers):
            warm_up(x[:1000])
        for rows in x[:100], x[: int(len(x) * scale)]:
            seconds, found = best_of(partial(mf.contributions, ours, rows, threads=1), runs=runs)
            timed = [best_of(partial(PEERS[peer], model, rows), runs=runs) for peer in peers]
            gap = max(
                (np.abs(np.asarray(found) - np.asarray(t.result)).max() for t in timed[:1]),
                default=0,
            )
            yield (
                name,
                f"{len(rows):,}",
                duration(seconds),
                *(against(t.seconds, seconds) for t in timed),
                f"{gap:.0e}",
            )


if __name__ == "__main__":
    options = command_line(__doc__, PEERS)
    print(machine("numpy", "numba", "shap", "woodelf_explainer"))
    header = "Depth 8", "Rows", "melon_fp", *options.peers, "Greatest difference"
    print_table("Shapley values", header, results(options.peers, options.scale, options.runs))
