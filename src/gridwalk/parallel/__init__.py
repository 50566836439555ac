"""Tasks in order, on any executor."""
