"""Plackett-Luce, with best-worst answers and full rank breaking."""
