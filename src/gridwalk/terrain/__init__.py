"""The map: its layers, how they are read and checked, and places on it."""
