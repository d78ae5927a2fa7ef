"""Measure models, compare them, and learn concepts: chapters 1 and 2 of the watermelon book.

Good places to start, each with its own `help`:

    evaluate              from a table of predictions to a verdict and a report
    roc_auc_score, ...    scikit-learn's measures, under the same names
    confidence_interval   how exact a measure is
    compare               whether one model beats another on the same rows
    benchmark, rank       learners compared by cross-validation, and over several data sets
    version_space         the hypotheses that fit a table of examples
"""

import lazy_loader

# The public names are listed in `__init__.pyi`; each loads on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
