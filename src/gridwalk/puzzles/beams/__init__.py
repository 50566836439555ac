"""Light in a cave of mirrors and splitters."""
