"""Compile every kernel once per CPU level; `wmcore/__init__.py` picks one at import."""

import os
import shutil
import sysconfig
from pathlib import Path

import numpy as np
from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

# The flags of each level are the features that wmcore/cpu.pyx tests for.
AVX2 = ["-mavx2", "-mbmi", "-mbmi2", "-mpopcnt"]
AVX512 = [*AVX2, "-mavx512f", "-mavx512bw", "-mavx512dq", "-mavx512vl"]
LEVELS = {"baseline": []}
if sysconfig.get_platform().endswith("x86_64"):
    LEVELS |= {"avx2": AVX2, "avx512": [*AVX512, "-mprefer-vector-width=512"]}

# Fused multiply-adds would round differently from one level to the next.
FLAGS = ["-O3", "-g0", "-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math", "-Wno-psabi"]
DIRECTIVES = {
    "language_level": 3,
    "boundscheck": "-fsanitize" in os.environ.get("CFLAGS", ""),
    "wraparound": False,
    "cdivision": True,
    "autotestdict": False,
    "binding": False,  # only then does a method check the type of its `self`
    "embedsignature": True,
    "embedsignature.format": "clinic",  # for stubtest
}
HEADERS = [str(header) for header in Path("wmcore").rglob("*.h")]


def compiled(source, level_folder, flags):
    (translated,) = cythonize(str(source), build_dir="build/cython", compiler_directives=DIRECTIVES)
    # Each level compiles its own copy, or their object files would overwrite each other.
    module = Path("wmcore", level_folder, source.relative_to("wmcore")).with_suffix("")
    copy = Path("build", "levels", module.with_suffix(".c"))
    copy.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy2(translated.sources[0], copy)
    return Extension(
        ".".join(module.parts),
        [str(copy)],
        include_dirs=["wmcore", np.get_include()],
        define_macros=[("NPY_NO_DEPRECATED_API", "NPY_2_0_API_VERSION")],
        extra_compile_args=FLAGS + flags,
        depends=HEADERS,
    )


class BuildLevels(build_ext):
    def run(self):
        self.parallel = self.parallel or os.cpu_count()
        for extension in self.extensions:  # an in-place build copies to these folders
            Path(*extension.name.split(".")).parent.mkdir(parents=True, exist_ok=True)
        super().run()


kernels = sorted(Path("wmcore").glob("*/*.pyx"))
setup(
    cmdclass={"build_ext": BuildLevels},
    ext_modules=[
        compiled(Path("wmcore/cpu.pyx"), "", ["-DWM_X86_LEVELS"] if "avx2" in LEVELS else []),
        *(compiled(k, f"_{level}", flags) for k in kernels for level, flags in LEVELS.items()),
    ],
)
