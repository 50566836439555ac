"""The public face of search: Router, Route, Field and batches."""
