"""A table and its cells: columns by name, and text to items, places and numbers."""
