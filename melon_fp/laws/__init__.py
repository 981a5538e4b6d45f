"""What holds of decision trees, as laws to read, to run, and to turn on your own code."""

# ruff: noqa: I001 (it would give each name an import of its own)
from typing import TYPE_CHECKING

from melon_fp.errors import BrokenLawError as BrokenLawError
from melon_fp.laws import ours as ours
from melon_fp.laws.book import (
    gaps_are_shared_by_weight as gaps_are_shared_by_weight,
    numbers_split_at_the_best_midpoint as numbers_split_at_the_best_midpoint,
    numbers_with_gaps_are_shared_too as numbers_with_gaps_are_shared_too,
    post_pruning_follows_the_book as post_pruning_follows_the_book,
    post_pruning_follows_the_book_on_gaps as post_pruning_follows_the_book_on_gaps,
    post_pruning_follows_the_book_on_numbers as post_pruning_follows_the_book_on_numbers,
    post_pruning_works_from_the_bottom_up as post_pruning_works_from_the_bottom_up,
    pre_pruning_follows_the_book as pre_pruning_follows_the_book,
    pre_pruning_follows_the_book_on_gaps as pre_pruning_follows_the_book_on_gaps,
    pre_pruning_follows_the_book_on_numbers as pre_pruning_follows_the_book_on_numbers,
    pre_pruning_looks_one_split_ahead as pre_pruning_looks_one_split_ahead,
    rows_count_by_their_weights as rows_count_by_their_weights,
    splits_are_greedy as splits_are_greedy,
    splits_follow_the_criterion as splits_follow_the_criterion,
)
from melon_fp.laws.cases import Case as Case, plain as plain, with_validation as with_validation
from melon_fp.laws.catalogue import ALL as ALL
from melon_fp.laws.checking import Result as Result, as_tests as as_tests, check as check
from melon_fp.laws.ensembles import (
    a_forest_of_one_unsampled_tree_is_that_tree as a_forest_of_one_unsampled_tree_is_that_tree,
    adaboost_stays_under_its_error_bound as adaboost_stays_under_its_error_bound,
    boosting_weights_stay_a_distribution as boosting_weights_stay_a_distribution,
    contributions_add_up_to_the_prediction as contributions_add_up_to_the_prediction,
    the_number_of_workers_changes_nothing as the_number_of_workers_changes_nothing,
)
from melon_fp.laws.growth import (
    a_batch_predicts_as_its_rows_do as a_batch_predicts_as_its_rows_do,
    a_j48_split_saves_errors as a_j48_split_saves_errors,
    an_oblique_tree_routes_rows_as_it_grew as an_oblique_tree_routes_rows_as_it_grew,
    increasing_rescaling_changes_nothing as increasing_rescaling_changes_nothing,
    partition_conserves_weight as partition_conserves_weight,
    probabilities_sum_to_one as probabilities_sum_to_one,
    row_order_changes_nothing as row_order_changes_nothing,
    tables_concatenate as tables_concatenate,
    weight_is_conserved as weight_is_conserved,
    weight_k_is_k_copies as weight_k_is_k_copies,
    weight_zero_is_no_row as weight_zero_is_no_row,
)
from melon_fp.laws.learners import (
    a_full_tree_fits_consistent_numbers as a_full_tree_fits_consistent_numbers,
    a_full_tree_fits_consistent_rows as a_full_tree_fits_consistent_rows,
    a_pruned_tree_is_no_worse_than_a_leaf as a_pruned_tree_is_no_worse_than_a_leaf,
    equal_rows_get_their_majority as equal_rows_get_their_majority,
    every_mix_of_known_values_gets_a_class as every_mix_of_known_values_gets_a_class,
    gaps_in_training_leave_no_row_unanswered as gaps_in_training_leave_no_row_unanswered,
    pruned_leaves_take_training_labels as pruned_leaves_take_training_labels,
    pruning_loses_no_validation_row as pruning_loses_no_validation_row,
    unreached_subtrees_are_ties as unreached_subtrees_are_ties,
)
from melon_fp.laws.measures import (
    a_constant_column_has_no_gain_ratio as a_constant_column_has_no_gain_ratio,
    entropy_follows_its_formula as entropy_follows_its_formula,
    entropy_is_bounded as entropy_is_bounded,
    gain_follows_its_formula as gain_follows_its_formula,
    gain_is_never_negative as gain_is_never_negative,
    gain_ratio_follows_its_formula as gain_ratio_follows_its_formula,
    gaps_scale_the_gain as gaps_scale_the_gain,
    gini_follows_its_formula as gini_follows_its_formula,
    gini_is_bounded as gini_is_bounded,
    ties_go_to_the_earliest_column as ties_go_to_the_earliest_column,
)
from melon_fp.laws.optimality import (
    an_optimal_tree_equals_brute_force as an_optimal_tree_equals_brute_force,
    an_optimal_tree_is_no_worse_than_a_grown_one as an_optimal_tree_is_no_worse_than_a_grown_one,
    the_lower_bound_is_a_bound as the_lower_bound_is_a_bound,
)
from melon_fp.laws.partitions import (
    a_branch_gets_its_share_of_the_gaps as a_branch_gets_its_share_of_the_gaps,
    missing_value_weight_is_conserved as missing_value_weight_is_conserved,
)
from melon_fp.laws.pruning import (
    a_cut_can_be_undone as a_cut_can_be_undone,
    a_greater_alpha_gives_a_nested_tree as a_greater_alpha_gives_a_nested_tree,
    a_post_pruned_tree_is_nested_in_its_source as a_post_pruned_tree_is_nested_in_its_source,
    a_pre_pruned_tree_is_nested_in_the_full_one as a_pre_pruned_tree_is_nested_in_the_full_one,
    alphas_rise_as_leaves_fall as alphas_rise_as_leaves_fall,
    keeping_ties_cuts_only_for_a_gain as keeping_ties_cuts_only_for_a_gain,
    monotone_columns_never_turn_back as monotone_columns_never_turn_back,
    pessimistic_pruning_adds_no_leaf as pessimistic_pruning_adds_no_leaf,
    post_pruning_never_lowers_validation_accuracy as post_pruning_never_lowers_validation_accuracy,
    simplifying_keeps_complete_predictions as simplifying_keeps_complete_predictions,
)
from melon_fp.laws.stating import Law as Law, given as given, law as law, require as require
from melon_fp.laws.tallies import (
    a_tally_has_the_candidates_of_its_table as a_tally_has_the_candidates_of_its_table,
    folds_concatenate as folds_concatenate,
    splitting_a_tally_conserves_weight as splitting_a_tally_conserves_weight,
    tallies_are_a_commutative_monoid as tallies_are_a_commutative_monoid,
)
from melon_fp.laws.thresholds import (
    a_threshold_parts_neighbouring_floats as a_threshold_parts_neighbouring_floats,
    no_allowed_threshold_gains_more as no_allowed_threshold_gains_more,
    no_threshold_gains_more as no_threshold_gains_more,
)

if not TYPE_CHECKING:  # Checkers go by the `as` above.
    __all__ = ["ALL", "BrokenLawError", "Case", "Law", "Result", "as_tests", "check", "given"]
    __all__ += ["law", "ours", "plain", "require", "with_validation", *(each.name for each in ALL)]
