"""The measures over Dask arrays and data-frame columns, exact at any size.

Each function computes at once, on the current `distributed.Client` or else on Dask's local
scheduler, and returns what the function of the same name returns in memory.
"""

try:
    import dask.array
    import dask.dataframe  # noqa: F401
except ImportError as error:
    raise ImportError(
        'watermelon.distributed needs Dask: in a clone of watermelon, pip install ".[dask]"'
    ) from error

import watermelon
from watermelon.distributed.functions import (
    compute,
    confusion_matrix,
    over_dask,
    precision_recall_fscore_support,
    threshold_sweep,
)
from watermelon.distributed.intervals import compare, confidence_interval
from watermelon.measures.declaring import BY_FUNCTION

__all__ = [
    "compare",
    "compute",
    "confidence_interval",
    "confusion_matrix",
    "precision_recall_fscore_support",
    "threshold_sweep",
]
__all__ += sorted(BY_FUNCTION)
globals().update({name: over_dask(getattr(watermelon, name)) for name in BY_FUNCTION})
