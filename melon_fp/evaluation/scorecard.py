"""A model's scores on a table, beside those of a model that asks no question."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from melon_fp.data.mismatch import Unseen
from melon_fp.data.table import Table
from melon_fp.evaluation.metrics import auc, confusion_matrix, explained, outcomes, rmse
from melon_fp.report.markdown import figure
from melon_fp.report.wording import Language, name_of, number, say
from melon_fp.tree.prediction import Model, predictor_of
from melon_fp.tree.purpose import cost_matrix

# A header, and then rows.
Grid: TypeAlias = Sequence[Sequence[str]]
_UNDEFINED = "–"


def scorecard(
    model: Model[object], table: Table[object], unseen: Unseen, language: Language
) -> list[Grid]:
    """Return the scores and, for classes, the confusion matrix with recall and precision.

    The baseline is the best that one answer for all of these rows can do.
    """
    header = say(language, "metric model baseline", "指标 模型 基线").split()
    if not (predictor := predictor_of(model)).schema.classes:
        found = outcomes(model, table, "regression", "rmse", unseen)
        mean = np.average(found.truth, weights=found.weights)
        spread = float(np.average((found.truth - mean) ** 2, weights=found.weights)) ** 0.5
        scores = [["RMSE", figure(rmse(model, table, unseen=unseen)), figure(spread)]]
        if np.ptp(found.truth[found.weights > 0]):
            share = explained(found.truth, found.verdicts(), found.weights)
            scores.append(["R²", figure(share), figure(0.0)])
        return [[header, *scores]]

    matrix = confusion_matrix(model, table, unseen=unseen)
    counts = np.array(matrix.counts)
    actual, said, hits, total = counts.sum(1), counts.sum(0), counts.diagonal(), counts.sum()
    area = figure(auc(model, table, unseen=unseen)) if np.count_nonzero(actual) > 1 else _UNDEFINED
    scores = [
        [say(language, "accuracy", "精度"), _rate(hits.sum(), total), _rate(actual.max(), total)],
        ["AUC", area, figure(0.5)],
    ]
    if predictor.purpose.costs:
        costs = cost_matrix(predictor.purpose, matrix.classes)
        paid = _rate((counts * costs).sum(), total), _rate((actual @ costs).min(), total)
        scores.append([say(language, "mean cost", "平均代价"), *paid])
    names = list(map(name_of, matrix.classes))
    corner, *rates = say(
        language, "actual ↓ predicted →,recall,precision", "真实 ↓ 预测 →,查全率,查准率"
    ).split(",")
    rows = (
        [name, *map(number, counts[at]), _rate(hits[at], actual[at]), _rate(hits[at], said[at])]
        for at, name in enumerate(names)
    )
    return [[header, *scores], [[corner, *names, *rates], *rows]]


def _rate(part: float, whole: float) -> str:
    return figure(part / whole) if whole else _UNDEFINED
