"""Two short lists of benchmarks. Each gives a benchmark's name and the values of its parameters."""

# What a structural change must not slow down.
MAIN_TARGETS = {
    "test_census": {"shape": [[2, 3, 3], [3, 3, 3]]},
    "test_walk": {"shape": [[2, 3, 3]], "k": [7]},
    "test_large_auc": {},
    "test_auc_beside_one_sort": {},
    "test_small_auc": {},
    "test_batched_auc": {},
    "test_weighted_auc": {},
    "test_average_precision": {},
    "test_roc_curve": {},
    "test_one_against_the_rest": {},
    "test_binary_matrix": {},
    "test_batched_matrix": {},
    "test_multiclass_matrix": {"k": [10], "weighted": [False]},
    "test_matrix_of_numpy_text": {},
    "test_matrix_of_pandas_text": {},
    "test_threshold_sweep": {},
    "test_bootstrap": {"method": ["bca"]},
    "test_delong": {"n": [10**4]},
    "test_import": {},
}

# The rows of docs/performance.md, each against the fastest other way.
PUBLISHED = {
    "test_large_auc": {"dtype": ["float64"]},
    "test_auc_beside_one_sort": {"power": [6]},
    "test_small_auc": {"n": [100]},
    "test_batched_auc": {},
    "test_average_precision": {},
    "test_roc_curve": {},
    "test_threshold_sweep": {},
    "test_binary_matrix": {},
    "test_multiclass_matrix": {"k": [10], "weighted": [False]},
    "test_matrix_of_pandas_text": {},
    "test_classification_report": {},
    "test_top_5": {},
    "test_calibration_curve": {},
    "test_ndcg": {"form": ["by_group"]},
    "test_errors": {"name": ["mean_absolute_percentage_error"]},
    "test_f1_by_group": {"n_groups": [10**4]},
    "test_auc_in_groups": {},
    "test_accumulator": {},
    "test_auc_from_parquet": {},
    "test_default_auc_interval": {},
    "test_delong": {"n": [10**6]},
    "test_bootstrap_of_sorted_rows": {},
    "test_command_against_the_fastest_script": {"power": [6]},
    "test_report_of_many_rows": {},
    "test_census": {"shape": [[2, 3, 3]]},
    "test_rules_for_real_tables": {"flipped": [0]},
}


def is_in(selection, item):
    wanted = selection.get(item.originalname)
    if wanted is None or item.path.stem == "test_distributed":  # which has some of the same names
        return False
    return all(item.callspec.params[name] in values for name, values in wanted.items())
