"""`TreeClassifier` beside `DecisionTreeClassifier`, on the shapes of shapes.py.

    taskset -c 0 python benchmarks/adapter.py --rows 150,10000 --only plain --jobs 'predict*'

Both grow CART in full, but to depth 8 from a million rows. `fit-default` sets no parameter, so ours
runs `melon_fp.fit`, which grows a forest first.
"""

from collections.abc import Callable, Iterator
from functools import cache

import pandas as pd
import polars as pl
from evaluating import GRID, Contests, report
from shapes import Shape
from sklearn.base import BaseEstimator, clone
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.tree import DecisionTreeClassifier

from melon_fp.sklearn import TreeClassifier


def jobs(model: BaseEstimator, shape: Shape) -> Iterator[tuple[str, Callable]]:
    y, names = shape.y, [f"x{place}" for place in range(shape.x.shape[1])]
    forms = {
        "array": shape.x,
        "pandas": pd.DataFrame(shape.x, columns=names),
        "polars": pl.DataFrame(shape.x, names, orient="row"),
    }
    search = GridSearchCV(model, GRID, cv=KFold(shuffle=True, random_state=0))
    for form, x in forms.items():
        fitted = cache(lambda x=x: clone(model).fit(x, y))
        yield f"fit-{form}", lambda x=x: model.fit(x, y)
        yield f"predict-{form}", lambda x=x, fitted=fitted: fitted().predict(x)
        yield f"predict_proba-{form}", lambda x=x, fitted=fitted: fitted().predict_proba(x)
        yield f"score-{form}", lambda x=x, fitted=fitted: fitted().score(x, y)
        yield f"search-{form}", lambda x=x: search.fit(x, y)
    yield "fit-default", lambda: type(model)().fit(shape.x, y)


def contests(shape: Shape) -> Contests:
    depth = 8 if len(shape.x) >= 1_000_000 else None
    ours = TreeClassifier(method="cart", max_depth=depth, categorical_features=shape.categorical)
    theirs = dict(jobs(DecisionTreeClassifier(max_depth=depth, random_state=0), shape))
    return {name: (job, theirs[name]) for name, job in jobs(ours, shape)}


if __name__ == "__main__":
    report(__doc__, contests)
