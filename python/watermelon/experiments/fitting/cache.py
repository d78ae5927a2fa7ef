"""Finished fits on the caller's disk: `<folder>/v<FORMAT>/<fingerprint>.npz`, one file for each.

A file holds the fit's outputs as plain arrays, never a pickle, and appears whole or not at all.
Its name cannot show all that a learner depends on. So a file also lists the files that its fit
read, and has a signature as its zip comment. The signature comes from one probing fit of each
learner on each data set in each run: a digest of its answers, and one of all within its reach.
"""

import os
import uuid
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from watermelon._base.arrays import Array
from watermelon._base.errors import InputTypeError, warn
from watermelon.experiments.fitting.dependencies import (
    file_digest,
    files_read,
    has_loaded,
    reach,
    settings,
)
from watermelon.experiments.fitting.failures import Fault
from watermelon.experiments.fitting.fingerprint import fingerprint
from watermelon.experiments.fitting.fits import Fit, Outputs, outputs_of, run_fits
from watermelon.experiments.fitting.splits import Split
from watermelon.experiments.fitting.trials import Job, Trial, fits_of

# Raise this whenever a file's arrays, or their meaning, change. Other versions are left alone.
FORMAT = 1
_FILES = "files read"  # rows of a path and its digest


class Cache:
    """It serves one run."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        if not isinstance(folder, str | os.PathLike):
            raise InputTypeError(f"cache must be the path of a folder, not {folder!r}")
        self.folder = Path(os.path.expanduser(folder)).absolute() / f"v{FORMAT}"
        self.fault, self.digest = "", cache(file_digest)

    def __call__(
        self, trials: Sequence[Trial], jobs: Sequence[Job], n_jobs: int | None
    ) -> Iterator[tuple[Job, Outputs | Fault]]:
        """Each job's outcome, from its file where that is up to date."""
        names, probes = self._names(trials), dict[int, Outputs]()
        probing = ((place, _probe(trials[place]), trials[place].data) for place in names)
        for place, outcome in run_fits(probing, n_jobs, _probed):
            if isinstance(outcome, Fault):
                self.fault = f"the fit that checks the cache failed ({outcome.error})"
            else:
                probes[place] = outcome

        def load(job: Job) -> tuple[Outputs, bytes]:
            return self._load(names[job.trial], trials[job.trial].fit(job.number))

        def stored(job: Job, outcome: Outputs | Fault) -> tuple[Job, Outputs | Fault]:
            if job.trial in probes and not isinstance(outcome, Fault):
                path = self._path(names[job.trial], trials[job.trial].fit(job.number))
                self._store(path, outcome, probes[job.trial])
            return job, outcome

        missing, unsigned = list[Job](), dict[int, list[Job]]()
        for job in jobs:
            outputs, comment = load(job) if job.trial in probes else ({}, b"")
            signature = probes[job.trial]["signature"].item() if outputs else b""
            if not outputs or not signature.startswith(comment):
                missing.append(job)
            elif comment == signature:
                yield job, outputs
            else:
                unsigned.setdefault(job.trial, []).append(job)
        for place, own in unsigned.items():  # fits that test a tenth of the rows vouch for the rest
            split = trials[place].design.splits[0]
            n = max(1, round(split.n_rows / len(split.test) / 10))
            refits = dict(run_fits(fits_of(trials, own[:n]), n_jobs, _watched))
            is_current = all(_are_same(refit, load(job)[0]) for job, refit in refits.items())
            for job in own[n:]:
                if is_current and (outputs := load(job)[0]):
                    yield stored(job, outputs)
                else:
                    missing.append(job)
            yield from map(stored, refits, refits.values())
        for job, outcome in run_fits(fits_of(trials, missing), n_jobs, _watched, singly=True):
            yield stored(job, outcome)
        if self.fault:
            warn(f"the results are whole, but some fits are not cached: {self.fault}", UserWarning)

    def _names(self, trials: Sequence[Trial]) -> dict[int, str]:
        """A fingerprint of each trial's data, learner and kinds of output, if it can be taken."""
        names, datasets = {}, dict[int, str]()
        for place, trial in enumerate(trials):
            data, templates = trial.data, [learner.template for learner in trial.learners]
            with self._sparing_the_run():
                if id(data) not in datasets:
                    y = data.y if data.classes is None else np.asarray(data.y, data.classes.dtype)
                    datasets[id(data)] = fingerprint((data.X, y, data.classes))
                names[place] = fingerprint((datasets[id(data)], templates, trial.wanted))
        return names

    def _path(self, name: str, fit: Fit) -> Path:
        seed = fit.seed if fit.learner.unseeded else None
        digest = fingerprint((name, fit.split.listed_train, fit.split.test, seed, fit.sides))
        return self.folder / f"{digest}.npz"

    def _load(self, name: str, fit: Fit) -> tuple[Outputs, bytes]:
        """The outputs and the comment. An absent, damaged or outdated file has no outputs."""
        keys = [f"{side} {output}" for side in fit.sides for output in fit.wanted]
        for sides in dict.fromkeys([fit.sides, ("test", "train")]):
            path = self._path(name, fit._replace(sides=sides))
            with suppress(Exception), path.open("rb") as file, np.lib.npyio.NpzFile(file) as arrays:
                is_current = all(self.digest(str(p)) == d for p, d in arrays.get(_FILES, ()))
                if is_current and arrays.zip and arrays.zip.testzip() is None:
                    return {key: arrays[key] for key in keys}, arrays.zip.comment
        return {}, b""

    def _store(self, path: Path, outputs: Outputs, probe: Outputs) -> None:
        # A learner that keeps what it has read may open a file only in its first fit, the probe.
        files = np.vstack([probe[_FILES], outputs.get(_FILES, probe[_FILES])])
        arrays = {key: array for key, array in (outputs | {_FILES: files}).items() if array.size}
        draft = path.with_name(f"{uuid.uuid4().hex}.tmp")
        with self._sparing_the_run():
            self.folder.mkdir(parents=True, exist_ok=True)
            try:
                with zipfile.ZipFile(draft, "w") as archive:
                    archive.comment = probe["signature"].item()
                    for key, array in arrays.items():
                        is_text = array.dtype == object and isinstance(array.flat[0], str)
                        with archive.open(f"{key}.npy", "w", force_zip64=True) as file:
                            np.save(file, array.astype(str) if is_text else array, False)
                draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)

    @contextmanager
    def _sparing_the_run(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.fault = Fault.of(error).error


def _probe(trial: Trial) -> Fit:
    """A fit that is the same whatever the splits are, and that answers for rows it did not see."""
    rows = np.arange(len(trial.data.y))
    split = Split(rows[np.random.default_rng(0).permutation(rows) % 4 < 3], rows, len(rows))
    return trial.fit(0)._replace(split=split, seed=0, sides=("test",), is_probe=True)


def _watched(fit: Fit, *tables: Any) -> Outputs:
    with files_read() as files:
        outputs = outputs_of(fit, *tables)
    read = [(path, digest) for path, digest in files.items() if digest is not None]
    return outputs | {_FILES: np.array(read, str).reshape(-1, 2)}


def _probed(fit: Fit, *tables: Any) -> Outputs:
    """Answers count in single precision, which is blind to the order in which threads add."""
    before = reach(roots := (fit.learner.template, fit.wanted))
    files = (outputs := _watched(fit, *tables)).pop(_FILES)
    if has_loaded(before, after := reach(roots)):  # which a later run finds there from the start
        outputs_of(fit, *tables)
        before, after = after, reach(roots)
    with np.errstate(all="ignore"):
        answers = [a.astype("f4") if a.dtype.kind == "f" else a for a in outputs.values()]
    signature = fingerprint(answers) + settings(before, after)
    return {"signature": np.array(signature.encode()), _FILES: files}


def _are_same(outcome: Outputs | Fault, outputs: Outputs) -> bool:
    """Whether a fit gave these outputs again, but for rounding."""

    def is_same(new: Array, old: Array) -> bool:
        if new.shape != old.shape or not new.dtype.kind == old.dtype.kind == "f":
            return np.array_equal(new, old)
        return np.allclose(new, old, rtol=1e-7, atol=0, equal_nan=True)

    return not isinstance(outcome, Fault) and all(
        is_same(outcome[k], x) for k, x in outputs.items()
    )
