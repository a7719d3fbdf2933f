"""A row is one item in one ranking."""
