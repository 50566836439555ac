"""Cells in, cells and costs out: cost models, rules, strategies and their kernels."""
