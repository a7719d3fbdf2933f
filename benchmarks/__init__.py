"""Measurements of speed, memory and accuracy. Each module's `run` yields its figures."""
