"""Builds every `.pyx` under jetools/, and each `*kernels.c` of csrc/ once per instruction set.

A `.pyx` names its C files in a `# distutils: sources = ...` line.
"""

import os
import platform
import sys
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

# PREFETCHW takes a row from another core in one step. Haswell, alone of these, ignores it.
AVX2 = ["-mavx2", "-mfma", "-mf16c", "-mbmi", "-mbmi2", "-mprfchw"]
AVX512 = [*AVX2, "-mavx512f", "-mavx512bw", "-mavx512dq", "-mavx512vl"]
# Keep in step with csrc/dispatch.h. portable16 lets any CPU test the 16-lane source.
KERNEL_BUILDS = {"portable": ["-DJE_LANES=4"], "portable16": ["-DJE_LANES=16", "-O1"]}
if sys.platform == "darwin":
    # Some Pythons build for both of Apple's processors at once, but the kernels' flags suit one.
    TARGET = os.environ.setdefault("ARCHFLAGS", f"-arch {platform.machine()}")
else:
    TARGET = sysconfig.get_platform()  # follows _PYTHON_HOST_PLATFORM when cross-compiling
if "x86_64" in TARGET or "amd64" in TARGET:
    KERNEL_BUILDS["avx2"] = ["-DJE_LANES=8", *AVX2]
    KERNEL_BUILDS["avx512"] = ["-DJE_LANES=16", *AVX512]

COMMON_FLAGS = ["-g0", "-fvisibility=hidden", "-Wno-psabi"]
C_FLAGS = ["-std=c11", "-O3", "-fno-wrapv", "-fno-math-errno", "-ffp-contract=fast", *COMMON_FLAGS]
if os.environ.get("JETOOLS_WERROR"):
    C_FLAGS += ["-Wall", "-Wextra", "-Wshadow", "-Werror"]
CYTHON_FLAGS, LINK_FLAGS = ["-O2", *COMMON_FLAGS], []
if os.environ.get("JETOOLS_SANITIZE"):  # see .ci/sanitized
    LINK_FLAGS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
    C_FLAGS += [*LINK_FLAGS, "-O1", "-g1"]
    CYTHON_FLAGS += [*LINK_FLAGS, "-O0", "-g1", "-fno-wrapv"]
SHARED_UTILITIES = "jetools._cyutility"


class BuildKernels(build_ext):
    def finalize_options(self) -> None:
        super().finalize_options()
        self.parallel = self.parallel or min(os.cpu_count() or 1, 8)

    def build_extension(self, ext: Extension) -> None:
        ours = [str(source) for source in ext.sources if str(source).startswith("csrc/")]
        ext.sources = [source for source in ext.sources if source not in ours]
        ext.depends = [*ext.depends, *ours]
        for source in ours:
            is_kernel = source.endswith("kernels.c")
            for build, flags in KERNEL_BUILDS.items() if is_kernel else [("plain", [])]:
                ext.extra_objects = [*ext.extra_objects, self._compile(ext, source, build, flags)]
        ext.depends += ext.extra_objects
        super().build_extension(ext)

    def _compile(self, ext: Extension, source: str, build: str, flags: list[str]) -> str:
        folder = Path(self.build_temp, ext.name, build)
        target = folder / Path(source).with_suffix(".o")
        newest = max(path.stat().st_mtime for path in [Path(source), *Path("csrc").rglob("*.h")])
        if self.force or not target.exists() or target.stat().st_mtime < newest:
            self.compiler.compile(
                [source],
                output_dir=str(folder),
                include_dirs=["csrc"],
                extra_postargs=[*C_FLAGS, f"-DJE_BUILD={build}", *flags],
            )
        return str(target)


def extension(name: str, source: str) -> Extension:
    return Extension(
        name,
        [source],
        include_dirs=["csrc"],
        libraries=["m"],
        extra_compile_args=CYTHON_FLAGS,
        extra_link_args=LINK_FLAGS,
    )


Path("build/cython").mkdir(parents=True, exist_ok=True)
extensions = [
    extension(".".join(path.with_suffix("").parts), str(path))
    for path in sorted(Path("jetools").rglob("*.pyx"))
]
setup(
    cmdclass={"build_ext": BuildKernels},
    ext_modules=cythonize(
        [*extensions, extension(SHARED_UTILITIES, "build/cython/_cyutility.c")],
        build_dir="build/cython",
        include_path=["."],
        # One copy of the memoryview machinery instead of one per module: a much shorter build.
        shared_utility_qualified_name=SHARED_UTILITIES,
        compiler_directives={
            "language_level": 3,
            "boundscheck": False,
            "wraparound": False,
            "cdivision": True,
            "initializedcheck": False,
            "auto_pickle": False,
        },
        quiet=True,
    ),
)
