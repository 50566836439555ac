"""Features as files: reading them safely, and writing layers of results."""
