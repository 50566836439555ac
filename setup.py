"""Compile `native` and the `kernels` folders. All other settings are in pyproject.toml."""

import os
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CCompilerError, ExecError, PlatformError

SOURCE = Path("src")
HEADERS = [path.as_posix() for path in SOURCE.glob("**/*.h")]
DIRECTIVES = {
    "language_level": 3,
    "boundscheck": False,
    "wraparound": False,
    "cdivision": True,
    "auto_pickle": False,
}
# Fused multiply-add rounds differently, and costs should agree between processors.
UNIX_FLAGS = ["-O3", "-g0", "-ffp-contract=off", "-fno-trapping-math", "-fno-wrapv"]
EXTRA_FLAGS = os.getenv("KERNEL_FLAGS", "").split()


class BuildKernels(build_ext):
    def build_extensions(self) -> None:
        self.parallel = self.parallel or os.cpu_count()
        if self.compiler.compiler_type != "msvc":
            for extension in self.extensions:
                extension.extra_compile_args = UNIX_FLAGS + EXTRA_FLAGS
                extension.extra_link_args = EXTRA_FLAGS
        try:
            super().build_extensions()
        except (CCompilerError, ExecError, PlatformError, OSError) as error:
            raise SystemExit(
                f"gridwalk could not compile its kernels: {error}\n"
                "It needs a C compiler and Python's headers: build-essential and python3-dev on "
                "Debian, the Xcode command line tools on macOS, the C++ Build Tools on Windows."
            ) from error


kernels = [
    Extension(
        ".".join(path.relative_to(SOURCE).with_suffix("").parts),
        [path.as_posix()],
        include_dirs=[str(SOURCE)],
        depends=HEADERS,
    )
    for folder in ("native", "kernels")
    for path in sorted(SOURCE.glob(f"**/{folder}/[!_]*.py"))
]
setup(
    ext_modules=cythonize(
        kernels, build_dir="build/c", include_path=[str(SOURCE)], compiler_directives=DIRECTIVES
    ),
    cmdclass={"build_ext": BuildKernels},
)
