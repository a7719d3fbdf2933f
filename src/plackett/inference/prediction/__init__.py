"""How a field of items would finish."""
