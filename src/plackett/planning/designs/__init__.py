"""Sets to rank, chosen from scratch."""
