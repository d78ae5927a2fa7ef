"""Labels of which a partition may hold only some."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from watermelon._base.arrays import Array, as_column, plain
from watermelon._base.labels import code_labels, label_array, sorted_labels
from watermelon._base.positive import positives


@dataclass(frozen=True)
class Labels:
    """Those seen so far. Whether they suit `pos_label` shows only when all have been seen."""

    seen: list[Any]

    def __add__(self, other: "Labels") -> "Labels":
        return Labels(sorted_labels({"y_true": self.seen + other.seen}))

    def check(self, pos_label: Any, *, against_rest: bool = False) -> None:
        positives("y_true", label_array(self.seen), pos_label, against_rest=against_rest)


def read_truth(y_true: Any, pos_label: Any) -> tuple[Array, Labels]:
    """Which rows are positive, if the labels pass their check in the end."""
    (codes,), low, classes = coded = code_labels(y_true=y_true)
    codes, labels = as_column("y_true", codes), classes.tolist()
    seen = Labels(labels if codes.dtype == np.bool_ else classes[coded.held()].tolist())
    wanted = 1 if pos_label is None else pos_label
    if np.ndim(wanted) or wanted not in seen.seen:
        return np.zeros(len(codes), bool), seen
    return plain(codes == codes.dtype.type(low + labels.index(wanted))), seen
