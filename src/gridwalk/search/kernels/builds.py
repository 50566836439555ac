"""Which build of the sweeps' inner loops runs. GRIDWALK_BASELINE=1 forces the baseline."""

import os
from importlib import import_module
from importlib.util import find_spec

from cython import NULL, cast, cfunc, declare, exceptval, nogil, pointer
from cython.cimports.cpython.pycapsule import PyCapsule_GetPointer
from cython.cimports.gridwalk.search.kernels.tile import Build, has_avx2

_build = declare(pointer[Build])


def available() -> list[str]:
    """The builds that this processor can run, best first."""
    spec = find_spec("gridwalk.search.kernels.build_avx2")
    is_compiled = spec is not None and not str(spec.origin).endswith(".py")
    return ["avx2", "baseline"] if is_compiled and has_avx2() else ["baseline"]


def use(name: str) -> None:
    global _build
    capsule = import_module(f"gridwalk.search.kernels.build_{name}").CAPSULE
    _build = cast(pointer[Build], PyCapsule_GetPointer(capsule, NULL))


def in_use() -> str:
    return _build.name.decode()


@cfunc
@nogil
@exceptval(check=False)
def chosen() -> pointer[Build]:
    return _build


use(available()[0] if os.environ.get("GRIDWALK_BASELINE", "0") in ("", "0") else "baseline")
