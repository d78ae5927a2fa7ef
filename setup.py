"""Compile each module of kernels for its CPU levels; `wmcore/__init__.py` picks one at import."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import numpy as np
from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

# The flags of each level are the features that wmcore/cpu.pyx tests for.
AVX2 = ["-mavx2", "-mbmi", "-mbmi2", "-mpopcnt"]
AVX512 = [*AVX2, "-mavx512f", "-mavx512bw", "-mavx512dq", "-mavx512vl", "-mprefer-vector-width=512"]
LEVEL_FLAGS = {"baseline": [], "avx2": AVX2, "avx512": AVX512}
PLATFORM = sysconfig.get_platform()  # of the wheel, which need not be this machine's
IS_X86 = PLATFORM.endswith(("x86_64", "amd64"))
SANITIZED_LEVEL = os.environ.get("WATERMELON_SANITIZE")  # set by .ci/sanitize

# The levels that a module gains from. Every module also has a baseline build.
FASTER_LEVELS = {
    "census": ["avx2"],
    "columns": ["avx2", "avx512"],
    "friedman": ["avx2"],
    "numbering": ["avx2", "avx512"],
    "ranking": ["avx2", "avx512"],
    "resampling": ["avx2", "avx512"],
    "rules": ["avx2"],
    "sums": ["avx2", "avx512"],
}

# Fused multiply-adds would round differently from one level to the next.
FLAGS = ["-O3", "-g0", "-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math", "-Wno-psabi"]
if SANITIZED_LEVEL:
    FLAGS.append("-O1")  # far quicker to compile, and the sanitizers keep loops from vectorising
MODULE_FLAGS = {"ranking": ["-funroll-loops"]}  # an AUC takes a tenth less time
MACROS = ["-DNPY_NO_DEPRECATED_API=NPY_2_0_API_VERSION", f"-DWM_X86_LEVELS={IS_X86:d}"]
DIRECTIVES = {
    "language_level": 3,
    "boundscheck": bool(SANITIZED_LEVEL),
    "wraparound": False,
    "cdivision": True,
    "autotestdict": False,
    "binding": False,  # only then does a method check the type of its `self`
    "embedsignature": True,
    "embedsignature.format": "clinic",  # for stubtest
}


def levels_of(name):
    levels = ["baseline", *(FASTER_LEVELS.get(name, []) if IS_X86 else [])]
    if not SANITIZED_LEVEL:
        return levels
    order = list(LEVEL_FLAGS).index  # only the build that the tests will load
    return [max((level for level in levels if order(level) <= order(SANITIZED_LEVEL)), key=order)]


def builds_of(translated):
    name = translated.name.removeprefix("wmcore.")
    for level in levels_of(name):
        # Each level compiles its own copy, or their object files would overwrite each other.
        copy = Path("build", level, f"{name}.c")
        copy.parent.mkdir(exist_ok=True)
        shutil.copy2(translated.sources[0], copy)
        yield Extension(
            f"wmcore._{level}.{name}",
            [str(copy)],
            include_dirs=["wmcore", np.get_include()],
            extra_compile_args=FLAGS + MACROS + LEVEL_FLAGS[level] + MODULE_FLAGS.get(name, []),
            depends=[str(header) for header in Path("wmcore").rglob("*.h")],
        )


class BuildLevels(build_ext):
    def run(self):
        self.parallel = self.parallel or os.cpu_count()
        for extension in self.extensions:  # an in-place build copies to these folders
            Path(*extension.name.split(".")).parent.mkdir(parents=True, exist_ok=True)
        super().run()

    def build_extension(self, extension):
        if PLATFORM.startswith("win"):
            self.build_with_zig(extension)
        else:
            super().build_extension(extension)

    def build_with_zig(self, extension):
        """Microsoft's compiler lacks the vector types of gcc and clang. Zig's clang is on PyPI."""
        module = Path(self.get_ext_fullpath(extension.name))
        module.parent.mkdir(parents=True, exist_ok=True)
        command = [
            *(sys.executable, "-m", "ziglang", "cc", "-shared", "-s", "-fwrapv", "-DMS_WIN64"),
            f"--target={'x86_64' if IS_X86 else 'aarch64'}-windows-gnu",  # else it is this CPU
            *extension.extra_compile_args,
            *(f"-I{folder}" for folder in self.include_dirs + extension.include_dirs),
            *(f"-L{folder}" for folder in self.library_dirs if os.path.isdir(folder)),
            *extension.sources,
            f"-lpython{sysconfig.get_config_var('py_version_nodot')}",
            f"-Wl,--out-implib,{extension.sources[0]}.lib",  # or it would be put in the wheel
            f"-o{module}",
        ]
        subprocess.run(command, check=True)


modules = cythonize("wmcore/*.pyx", build_dir="build/cython", compiler_directives=DIRECTIVES)
setup(
    cmdclass={"build_ext": BuildLevels},
    ext_modules=[build for module in modules for build in builds_of(module)],
)
