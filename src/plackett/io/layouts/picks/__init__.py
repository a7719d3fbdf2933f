"""Sets of which only the best item, and perhaps the worst, is known."""
