"""The command line: it parses flags, calls the library and prints.

The commands import the library inside their functions, so that `--help` and a cave start quickly.
"""
