"""The two Advent of Code puzzles."""
