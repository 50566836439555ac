"""Plain arrays to images, animations and terminal text."""
