"""Finished fits on the caller's disk: `<folder>/v<FORMAT>/<digest>.npz`, one file for each.

A file holds the fit's outputs as plain arrays, never a pickle, and appears whole or not at all.
"""

import os
import uuid
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from watermelon._base.errors import InputError, InputTypeError
from watermelon.experiments.fitting.fingerprint import fingerprint
from watermelon.experiments.fitting.fits import Fit, Outputs

# Raise this whenever a file's contents, or their meaning, change. Other versions are left alone.
FORMAT = 1


class Cache:
    def __init__(self, folder: Any) -> None:
        if not isinstance(folder, str | os.PathLike):
            raise InputTypeError(f"cache must be the path of a folder, not {folder!r}")
        self.folder = Path(folder).expanduser() / f"v{FORMAT}"
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"cache must be a folder that can be written: {error}") from None

    def path(self, trial_digest: str, fit: Fit) -> Path:
        """`trial_digest` stands for the learner, the data and the outputs wanted."""
        seed = fit.seed if fit.learner.unseeded else None
        digest = fingerprint(
            (trial_digest, fit.split.listed_train, fit.split.test, seed, fit.sides)
        )
        return self.folder / f"{digest}.npz"


def load(path: Path) -> Outputs | None:
    """None for a file that is absent or damaged, so that its fit is done again."""
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as arrays:
            return {name: arrays[name] for name in arrays.files}
    except (OSError, ValueError, EOFError, NotImplementedError, zipfile.BadZipFile):
        return None


def store(path: Path, outputs: Outputs) -> None:
    if any(array.dtype.hasobject for array in outputs.values()):
        raise InputTypeError("cache= can store only labels that are text, numbers or bools")
    draft = path.with_name(f"{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("wb") as file:
            np.savez(file, **outputs)  # type: ignore[arg-type]
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
