"""The compiled part of planning."""
