"""Comparisons of two items."""
