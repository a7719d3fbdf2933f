"""Whether the data fixes every unknown, and what is done where it does not."""
