"""One module a format: bytes to and from plain arrays and records."""
