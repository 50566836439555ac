"""Compiled passes over plain data. The layers above check all input."""

import gridwalk.native  # noqa: F401  (refuses to run uncompiled)
