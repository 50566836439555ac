"""Routes and cost fields over terrain."""
