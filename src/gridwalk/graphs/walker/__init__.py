"""A user's own rule, as a table for a compiled search over pairs of a cell and a state."""
