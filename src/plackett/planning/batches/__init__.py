"""Sets to rank, chosen to follow the rankings so far."""
