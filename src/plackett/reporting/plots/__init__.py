"""Pictures, drawn from tables on Matplotlib's axes."""
