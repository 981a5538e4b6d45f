"""Immutable, strictly typed decision trees."""

import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from melon_fp import datasets
    from melon_fp.data.rows import Row
    from melon_fp.data.schema import Column, Schema
    from melon_fp.data.sources import Rows
    from melon_fp.data.table import Table
    from melon_fp.data.tally import Tally, add_row
    from melon_fp.data.unlabelled import Unlabelled
    from melon_fp.drawing.dot import to_dot
    from melon_fp.drawing.svg import to_svg
    from melon_fp.ensemble.adaboost import AdaBoost, Round, adaboost, adaboost_rounds
    from melon_fp.ensemble.forest import Forest, random_forest
    from melon_fp.ensemble.gradient import GradientBoost, gradient_boost
    from melon_fp.errors import (
        DataError,
        FileError,
        FormatError,
        KindError,
        MelonError,
        MissingFileError,
        OptionError,
        TreeError,
        UnknownColumnError,
    )
    from melon_fp.evaluation.comparison import compare, compare_scores
    from melon_fp.evaluation.folds import Fold, hold_out, k_folds, time_folds
    from melon_fp.evaluation.metrics import (
        ConfusionMatrix,
        auc,
        confusion_matrix,
        f1,
        log_loss,
        precision,
        r2,
        recall,
        rmse,
    )
    from melon_fp.evaluation.pruning_choice import tune_pruning
    from melon_fp.evaluation.scoring import Metric
    from melon_fp.evaluation.shuffling import permutation_importances
    from melon_fp.evaluation.significance import Comparison, PairTest, Ranking
    from melon_fp.evaluation.tuning import Trial, Tuning, tune
    from melon_fp.evaluation.validation import Learner, Scores, cross_validate
    from melon_fp.export.plan import Probability
    from melon_fp.export.python import to_python
    from melon_fp.export.sql import to_sql
    from melon_fp.fitting.fit import fit
    from melon_fp.folding.driver import grow_parts
    from melon_fp.folding.part import Part
    from melon_fp.folding.sources import parts
    from melon_fp.growth.candidates import Candidate, candidates
    from melon_fp.growth.grower import grow, pre_pruning_trace
    from melon_fp.growth.measures import entropy, gini, partition
    from melon_fp.growth.recipe import C45, CART, ID3, J48, Oblique, Recipe
    from melon_fp.optimal.optimum import Optimum, optimal_tree
    from melon_fp.pipeline import pipe, step
    from melon_fp.pruning.cost_complexity import PruningStep, prune_cost_complexity, pruning_path
    from melon_fp.pruning.cutting import simplify
    from melon_fp.pruning.editing import cut_at, relabel, replace_at, subtree_at
    from melon_fp.pruning.forcing import force_split
    from melon_fp.pruning.pessimistic import prune_pessimistic
    from melon_fp.pruning.recounting import recount
    from melon_fp.pruning.reduced_error import post_prune, post_pruning_trace
    from melon_fp.readers.build import table
    from melon_fp.readers.files import read_csv, read_excel, read_parquet, read_rows
    from melon_fp.report.conditions import Condition
    from melon_fp.report.explanation import Explanation, explain
    from melon_fp.report.importance import importances
    from melon_fp.report.rules import Rule, Rules, to_rules
    from melon_fp.report.steps import Step, growth_steps
    from melon_fp.report.text import to_text
    from melon_fp.report.worksheet import worksheet
    from melon_fp.review.contributions import Contributions, contributions
    from melon_fp.review.segments import Segment, Segments, segments
    from melon_fp.review.stability import Stability, stability
    from melon_fp.saving.models import (
        ensemble_from_json,
        from_json,
        load,
        load_ensemble,
        save,
        to_json,
    )
    from melon_fp.tree.ensemble import Ensemble
    from melon_fp.tree.linear import Linear
    from melon_fp.tree.nodes import Leaf, Split, ThresholdSplit, Tree
    from melon_fp.tree.prediction import (
        Model,
        accuracy,
        leaf_of,
        predict,
        predict_array,
        predict_many,
        predict_proba,
        predict_proba_array,
        predict_proba_many,
    )
    from melon_fp.tree.purpose import Monotone, Purpose
    from melon_fp.tree.trace import Decision
    from melon_fp.tree.traversal import (
        depth,
        fold_tree,
        leaves,
        map_labels,
        unfold_tree,
        with_children,
    )
else:
    _code = sys._getframe().f_code

    def __getattr__(name):
        """Run one of the imports above on first use, so that a script starts quickly.

        They are read from this module's own code, which a zip or a frozen app also has.
        """
        from dis import get_instructions
        from importlib import import_module

        for step in get_instructions(_code) if name in __all__ else ():
            if step.opname == "IMPORT_NAME":
                source = step.argval
            elif step.opname == "IMPORT_FROM" and step.argval == name:
                is_module = source == __name__
                module = import_module(f"{source}.{name}" if is_module else source)
                return globals().setdefault(name, module if is_module else getattr(module, name))
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__():
        return __all__


__all__ = [
    # Data
    "table",
    "read_csv",
    "read_excel",
    "read_parquet",
    "read_rows",
    "Unlabelled",
    "datasets",
    "Table",
    "Schema",
    "Column",
    "Row",
    "Rows",
    # Trees
    "Tree",
    "Leaf",
    "Split",
    "ThresholdSplit",
    "Linear",
    "Purpose",
    "with_children",
    "map_labels",
    "fold_tree",
    "unfold_tree",
    "leaves",
    "depth",
    # The best tree
    "fit",
    "Monotone",
    # The optimal tree
    "optimal_tree",
    "Optimum",
    # Growing
    "grow",
    "Recipe",
    "ID3",
    "C45",
    "J48",
    "CART",
    "Oblique",
    "entropy",
    "gini",
    "partition",
    "candidates",
    "Candidate",
    # Folding
    "Tally",
    "add_row",
    "growth_steps",
    "Step",
    "grow_parts",
    "parts",
    "Part",
    # Ensembles
    "random_forest",
    "adaboost",
    "adaboost_rounds",
    "gradient_boost",
    "Ensemble",
    "Forest",
    "AdaBoost",
    "Round",
    "GradientBoost",
    "load_ensemble",
    "ensemble_from_json",
    # Predicting
    "Model",
    "predict",
    "predict_proba",
    "predict_many",
    "predict_proba_many",
    "predict_array",
    "predict_proba_array",
    "leaf_of",
    "accuracy",
    # Pruning
    "post_prune",
    "pre_pruning_trace",
    "post_pruning_trace",
    "Decision",
    "pruning_path",
    "PruningStep",
    "prune_cost_complexity",
    "prune_pessimistic",
    "simplify",
    # Evaluating
    "confusion_matrix",
    "ConfusionMatrix",
    "precision",
    "recall",
    "f1",
    "auc",
    "log_loss",
    "rmse",
    "r2",
    "hold_out",
    "k_folds",
    "time_folds",
    "Fold",
    "Learner",
    "Metric",
    "cross_validate",
    "Scores",
    "tune",
    "tune_pruning",
    "Tuning",
    "Trial",
    "compare",
    "compare_scores",
    "Comparison",
    "Ranking",
    "PairTest",
    # Editing
    "subtree_at",
    "cut_at",
    "replace_at",
    "force_split",
    "recount",
    "relabel",
    # Reading
    "to_text",
    "worksheet",
    "to_rules",
    "Rules",
    "Rule",
    "Condition",
    "explain",
    "Explanation",
    "importances",
    "permutation_importances",
    # Reviewing
    "segments",
    "Segments",
    "Segment",
    "stability",
    "Stability",
    "contributions",
    "Contributions",
    # Drawing
    "to_svg",
    "to_dot",
    # Exporting
    "to_sql",
    "to_python",
    "Probability",
    # Saving
    "to_json",
    "from_json",
    "save",
    "load",
    # Pipelines
    "pipe",
    "step",
    # Errors
    "MelonError",
    "DataError",
    "FileError",
    "FormatError",
    "KindError",
    "MissingFileError",
    "OptionError",
    "TreeError",
    "UnknownColumnError",
]
