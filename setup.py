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


def extension_of(name, level):
    return Extension(
        f"wmcore._{level}.{name}",
        [f"wmcore/{name}.pyx"],
        include_dirs=["wmcore", np.get_include()],
        extra_compile_args=FLAGS + MACROS + LEVEL_FLAGS[level] + MODULE_FLAGS.get(name, []),
        depends=[header.as_posix() for header in Path("wmcore").rglob("*.h")],
    )


class BuildLevels(build_ext):
    def run(self):
        self.parallel = self.parallel or os.cpu_count()
        cythonize("wmcore/*.pyx", build_dir="build/cython", compiler_directives=DIRECTIVES)
        for extension in self.extensions:
            _, folder, name = extension.name.split(".")
            Path("wmcore", folder).mkdir(exist_ok=True)  # an in-place build copies to it
            # Each level compiles its own copy, or their object files would overwrite each other.
            copies = Path("build", folder.lstrip("_"))
            copies.mkdir(exist_ok=True)
            extension.sources = [shutil.copy2(f"build/cython/wmcore/{name}.c", copies)]
        super().run()

    def build_extension(self, extension):
        if PLATFORM.startswith("win"):
            self.build_with_zig(extension)
        else:
            super().build_extension(extension)

    def build_with_zig(self, extension):
        """Microsoft's compiler lacks the vector types of gcc and clang. Zig's clang is on PyPI."""
        (source,), module = extension.sources, self.get_ext_fullpath(extension.name)
        Path(module).parent.mkdir(parents=True, exist_ok=True)
        target = "x86_64" if IS_X86 else "aarch64"  # without one, Zig builds for this very CPU
        zig = [sys.executable, "-m", "ziglang", "cc", f"--target={target}-windows-gnu", "-O3"]
        flags = ["-DMS_WIN64=", "-fwrapv", *extension.extra_compile_args]
        flags += ["-Xclang", "-O3"]  # Zig itself turns -O3 into -O2
        flags += [f"-I{folder}" for folder in self.include_dirs + extension.include_dirs]
        subprocess.run([*zig, *flags, "-c", source, "-o", f"{source}.obj"], check=True)
        # Linked apart, or Zig would build its C library again for each CPU level.
        flags = [f"-L{folder}" for folder in self.library_dirs if os.path.isdir(folder)]
        flags += [f"-lpython{sysconfig.get_config_var('py_version_nodot')}", "-shared", "-s"]
        flags += [f"-Wl,--out-implib,{source}.lib"]  # or it would go into the wheel
        subprocess.run([*zig, f"{source}.obj", *flags, "-o", module], check=True)


names = sorted(source.stem for source in Path("wmcore").glob("*.pyx"))
setup(
    cmdclass={"build_ext": BuildLevels},
    ext_modules=[extension_of(name, level) for name in names for level in levels_of(name)],
)
