"""Error bounds, assignments and budgets. Takes arrays, never a fit."""
