"""Compiled support with no algorithms: memory, interrupts, a heap and bucket queues."""

from importlib.util import find_spec

_spec = find_spec(f"{__name__}.memory")
if _spec is None or str(_spec.origin).endswith(".py"):
    raise ImportError("gridwalk's kernels are not compiled for this Python: run `pip install .`")
