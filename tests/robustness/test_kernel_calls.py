"""Whatever a kernel is handed, it answers or raises; it never reads or writes out of bounds.

The valid calls are those that the library itself makes, so a new kernel cannot be left out.
"""

import contextlib
import importlib
import pkgutil
import sys
from collections import defaultdict
from pathlib import Path

import dask.array as da
import numpy as np
import polars as pl
import pytest

import watermelon as wm
import wmcore
from every_call import CALLS, CODES, GROUPS, LAYOUTS, A, P, Y
from watermelon import distributed

pytestmark = pytest.mark.kernel
ROOT = Path(wmcore.__file__).parent
KERNELS = {
    name: kernel
    for stub in sorted(ROOT.glob("*.pyi"))
    if stub.stem != "cpu"
    for module in [importlib.import_module(f"wmcore.{stub.stem}")]
    for name, kernel in vars(module).items()
    if getattr(kernel, "__module__", "").endswith(f".{stub.stem}") and name[0] != "_"
}
REFUSALS = TypeError, ValueError, OverflowError, IndexError, MemoryError, AttributeError
ODD = [
    *(None, "text", -1, 0, 1, 65, 2**40, 2**63 - 1, np.nan, [], [1.0], [-1], [2**40]),
    *((0, 0), (5, 2), (0, 2**31), (-(2**63), 3)),
    *(np.zeros(shape, dtype) for shape in (0, 7, (), (0, 8), (3, 0), (2, 8)) for dtype in "?dqO"),
]


def reach_every_kernel():
    for call in CALLS:
        call()
    texts = np.array(["否", "是"])
    for form in (np.array, np.ndarray.tolist, pl.Series):
        wm.mcnemar_test(form(texts[Y]), form(texts[P]), form(texts[Y]))
        wm.confusion_matrix(form(texts[Y]), form(texts[P]))
    wm.confusion_matrix(pl.Series(Y == 1), pl.Series(P == 1))
    wm.by_group(wm.ks_statistic, Y, A, GROUPS % 2)
    for rows in (texts[CODES], texts[CODES].tolist()):
        wm.version_space(rows, Y).votes(rows)
    learned = wm.version_space(rows := np.eye(6, dtype=int), [1, 0, 0, 0, 0, 0])
    list(learned), learned.general[0], learned.verdicts(rows), learned.to_frame()
    noise = np.random.default_rng(0).integers(2, size=(60, 7))
    wm.ConceptClassifier(max_terms=2, time_limit=None).fit(noise[:, 1:], noise[:, 0])
    wm.shortest_dnf([2] * 3, 0b01111110, time_limit=None)
    wm.confidence_interval(lambda y, s: s.mean(), Y, A, n_resamples=400, rng=0)
    wm.enumerate_dnf([5, 5, 3], 2), wm.dnf_census([3, 3, 3]), wm.union_counts([4, 5], 9)
    wm.dnf_census([2, 2, 9]), wm.count_dnf([3, 3, 3, 3], 3)
    wm.evaluate({"y": Y, "a": A, "g": GROUPS % 2}, label="y", scores="a", by="g", n_resamples=400)
    wm.confidence_interval("average_precision", Y, A, method="bca", n_resamples=400, rng=0)
    with pytest.MonkeyPatch.context() as patch:  # so that the scores are shuffled by range
        patch.setattr("watermelon.distributed.summaries._MOST_BYTES_KEPT", 0)
        distributed.roc_auc_score(da.from_array(Y, 8), da.from_array(A, 8))


def copied(values):
    return [value.copy() if isinstance(value, np.ndarray) else value for value in values]


class Recorder:
    """Stands in for a kernel or its instance, and notes each call as steps (method, arguments)."""

    def __init__(self, target, notes, steps=(), method=None):
        self.target, self.notes, self.steps, self.method = target, notes, steps, method

    def __getattr__(self, name):
        if isinstance(self.target, type):
            return lambda instance, *arguments: getattr(instance, name)(*arguments)
        found = getattr(self.target, name)
        return Recorder(found, self.notes, self.steps, name) if callable(found) else found

    def __call__(self, *arguments):
        steps = (*self.steps, (self.method, copied(arguments)))
        kinds = [(type(a), getattr(a, "dtype", None), getattr(a, "ndim", 0)) for a in arguments]
        self.notes.setdefault((self.method, *kinds), steps)
        result = self.target(*arguments)
        return Recorder(result, self.notes, steps) if isinstance(self.target, type) else result


@pytest.fixture(scope="module")
def valid_calls():
    notes = defaultdict(dict)
    for module in pkgutil.walk_packages(wm.__path__, "watermelon."):
        if "__main__" not in module.name and ".cli" not in module.name:
            importlib.import_module(module.name)
    names = {id(kernel): name for name, kernel in KERNELS.items()}
    with pytest.MonkeyPatch.context() as patch:
        for module in [m for name, m in sys.modules.items() if name.startswith("watermelon.")]:
            for attribute, value in list(vars(module).items()):
                if id(value) in names:
                    patch.setattr(module, attribute, Recorder(value, notes[names[id(value)]]))
        reach_every_kernel()
    return {name: list(calls.values())[:4] for name, calls in notes.items()}


def spoiled(value):
    """Near misses of a valid argument, which get past the first checks."""
    yield from ODD
    if type(value) is int:
        yield from (value - 1, value + 1, 2 * value)
    if isinstance(value, list | tuple):
        yield from (value[:-1], value[::-1], value * 2)
    if isinstance(value, np.ndarray) and value.size:
        yield from (value[:-1], value[:0], value[None], value.ravel(), np.tile(value, 2))
        yield from (value[..., :-1].copy(), value.T.copy(), np.flip(value).copy())
        if value.dtype.kind not in "OU":  # NumPy cannot hold just any bytes as those
            yield from (layout(value) for layout in LAYOUTS.values())
            for byte in (0, 0x7F, 0x80, 0xFF):  # zero, huge, negative, and NaN or -1
                filled, last = value.copy(), value.copy()
                filled.view(np.uint8)[...] = last.reshape(-1)[-1:].view(np.uint8)[...] = byte
                yield from (filled, last)


def is_refused(kernel, steps):
    try:
        for method, arguments in steps:
            kernel = (getattr(kernel, method) if method else kernel)(*copied(arguments))
    except REFUSALS:
        return True
    return False


@pytest.mark.parametrize("name", KERNELS)
def test_odd_arguments(name, valid_calls):
    r, kernel, refused = np.random.default_rng(0), KERNELS[name], 0
    for steps in valid_calls[name]:
        places = [(i, j) for i, (_, given) in enumerate(steps) for j in range(len(given))]
        faults = [(i, j, odd) for i, j in places for odd in spoiled(steps[i][1][j])]
        pairs = [(faults[a], faults[b]) for a, b in r.integers(len(faults), size=(100, 2))]
        for chosen in [*zip(faults), *pairs]:
            changed = [(method, list(given)) for method, given in steps]
            for i, j, odd in chosen:
                changed[i][1][j] = odd
            with contextlib.suppress(RuntimeWarning, DeprecationWarning):  # NumPy's, of odd arrays
                refused += is_refused(kernel, changed)
        assert not is_refused(kernel, steps)
    assert refused


def test_a_method_refuses_an_instance_of_another_class():
    with pytest.raises(TypeError, match="Walk"):
        KERNELS["Walk"].take(object(), 1)
