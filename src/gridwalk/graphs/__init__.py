"""Searches that a user's own functions describe: AStar and Walker."""
