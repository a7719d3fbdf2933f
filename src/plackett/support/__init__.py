"""What every package shares: errors, notes, limits, threads, compilation and safe files."""
