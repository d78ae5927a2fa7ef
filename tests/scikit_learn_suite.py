"""A pytest plugin that runs scikit-learn's own tests of its metrics against ours.

    python tests/scikit_learn_suite.py

The wording of messages and the type of an error are ignored. The tests that are listed below must
fail, each for a difference on the page docs/scikit-learn.md, and all others must pass.
"""

import re
import sys

import pytest
import sklearn.metrics

import watermelon

MODULES = ["classification", "common", "ranking", "regression"]
OF_SCORES = "roc_auc|average_precision|top_k|hinge"
DIFFERENCES = {  # patterns for a test's name, followed by that of its metric
    "the wording of a warning": r"prf_warnings|(recall|precision|fscore)_warnings\[warn"
    r"|classification_report_zero_division_warning\[warn",
    "no guess of the positive class": r"(hinge|brier_score)_loss_binary "
    r"|continuous_classification_invariance.* (roc_auc|top_k|hinge|log_loss)",
    "a score may be infinite": rf"continuous_inf_nan_input.*y_score[03].* ({OF_SCORES})",
    "labels name the columns in any order": r".*must be ordered",
    "whole numbers are columns": r"roc_auc_score_multiclass_labels_error.*y_true2-None",
    "a multiclass AUC for each row": r"roc_auc_score_multiclass_error.*kwargs1\]",
    "whole weights do not wrap round": r"confusion_matrix_dtype",
    "log_loss still takes y_pred": r"log_loss_y_pred",
}


def pytest_configure():
    for name in set(sklearn.metrics.__all__) & set(watermelon.__all__):
        setattr(sklearn.metrics, name, getattr(watermelon.metrics, name))
    raises, warns = pytest.raises, pytest.warns
    bad_input = {ValueError, TypeError, NotImplementedError}
    pytest.raises = lambda kind, *args, match=None: raises(
        tuple(bad_input) if not isinstance(kind, tuple) and bad_input & set(kind.mro()) else kind,
        *args,
    )
    pytest.warns = lambda kind, match=None: warns(kind)


def pytest_collection_modifyitems(items):
    for item in items:
        options = item.callspec.params if hasattr(item, "callspec") else {}
        by_name = getattr(item.module, "ALL_METRICS", {})
        metric = options.get("metric") or by_name.get(options.get("name"))
        name = f"{item.name} {getattr(getattr(metric, 'func', metric), '__name__', '')}"
        for difference, pattern in DIFFERENCES.items():
            if re.match(f"test_({pattern})", name):
                item.add_marker(pytest.mark.xfail(reason=difference, strict=True))


if __name__ == "__main__":
    modules = [f"sklearn.metrics.tests.test_{name}" for name in MODULES]
    options = ["-q", "-c", "/dev/null", "-p", "no:cacheprovider", "-k", "not array_api"]
    sys.exit(pytest.main([*options, *sys.argv[1:], "--pyargs", *modules], [sys.modules[__name__]]))
