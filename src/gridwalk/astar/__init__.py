"""A* on any graph."""
