"""Compiled passes over plain data. The layers above check all input."""
