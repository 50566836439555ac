"""Searches on graphs that a user's own code describes."""
