"""The compiled kernels: arrays in, counts out.

Each kernel is built once per CPU level, into the folders `_baseline`, `_avx2` and `_avx512`.
One of them is put on this package's path, and each subpackage extends its own path from there,
so `wmcore.measures.ranking` is that level's build.
"""

import os
import pkgutil

# A source checkout in the working directory would otherwise hide the installed kernels.
__path__ = pkgutil.extend_path(__path__, __name__)

from wmcore.cpu import supported_levels

LEVELS = ("baseline", "avx2", "avx512")


def _chosen_level() -> str:
    wanted = os.environ.get("WATERMELON_CPU", "").strip().lower() or LEVELS[-1]
    if wanted not in LEVELS:
        raise ValueError(f"WATERMELON_CPU must be one of {', '.join(LEVELS)}, not {wanted!r}")
    return LEVELS[min(LEVELS.index(wanted), supported_levels() - 1)]


CPU_LEVEL = _chosen_level()
__path__ += [os.path.join(folder, f"_{CPU_LEVEL}") for folder in __path__]
