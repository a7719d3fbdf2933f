"""Scores of each rater, drawn from a normal population."""
