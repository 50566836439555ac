"""The formats that work without the geo extra. Their behaviour is released, so it is frozen."""
