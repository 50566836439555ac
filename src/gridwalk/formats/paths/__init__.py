"""Routes as files, one module a format."""
