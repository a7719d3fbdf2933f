"""Cells are items, best first."""
