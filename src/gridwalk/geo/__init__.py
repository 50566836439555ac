"""Where a grid lies on the Earth, and how long its moves are."""
