"""A column is an item, or with `--transpose` a ranking."""
