"""Grids of values, one module a format."""
