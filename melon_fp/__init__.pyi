from . import datasets
from .data.build import table
from .data.csv_file import read_csv, read_rows
from .data.rows import Row
from .data.schema import Column, Schema
from .data.sources import Rows
from .data.table import Table
from .data.unlabelled import Unlabelled
from .drawing.dot import to_dot
from .drawing.svg import to_svg
from .ensemble.adaboost import AdaBoost, Round, adaboost, adaboost_rounds
from .ensemble.forest import Forest, random_forest
from .ensemble.gradient import GradientBoost, gradient_boost
from .ensemble.loading import ensemble_from_json, load_ensemble
from .errors import (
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
from .evaluation.comparison import compare, compare_scores
from .evaluation.folds import Fold, hold_out, k_folds, time_folds
from .evaluation.metrics import (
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
from .evaluation.models import Learner
from .evaluation.pruning_choice import tune_pruning
from .evaluation.scoring import Metric
from .evaluation.shuffling import permutation_importances
from .evaluation.tuning import Trial, Tuning, tune
from .evaluation.validation import Scores, cross_validate
from .evaluation.verdicts import Comparison, PairTest, Ranking
from .export.plan import Probability
from .export.python import to_python
from .export.saving import from_json, load, save, to_json
from .export.sql import to_sql
from .fitting.fit import fit
from .growth.candidates import Candidate, candidates
from .growth.grower import grow, pre_pruning_trace
from .growth.measures import entropy, gini, partition
from .growth.recipe import C45, CART, ID3, J48, Oblique, Recipe
from .pipeline import pipe, step
from .pruning.cost_complexity import PruningStep, prune_cost_complexity, pruning_path
from .pruning.deciding import relabel
from .pruning.editing import cut_at, replace_at, subtree_at
from .pruning.forcing import force_split
from .pruning.pessimistic import prune_pessimistic
from .pruning.recounting import recount
from .pruning.reduced_error import post_prune, post_pruning_trace
from .pruning.simplifying import simplify
from .report.conditions import Condition
from .report.explanation import Explanation, explain
from .report.importance import importances
from .report.rules import Rule, Rules, to_rules
from .report.text import to_text
from .report.worksheet import worksheet
from .tree.combined import Ensemble
from .tree.linear import Linear
from .tree.nodes import Leaf, Split, ThresholdSplit, Tree
from .tree.prediction import (
    Model,
    accuracy,
    predict,
    predict_many,
    predict_proba,
    predict_proba_many,
)
from .tree.trace import Decision
from .tree.traversal import depth, fold_tree, leaves, unfold_tree

__all__ = [
    # Data
    "table",
    "read_csv",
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
    "fold_tree",
    "unfold_tree",
    "leaves",
    "depth",
    # The best tree
    "fit",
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
