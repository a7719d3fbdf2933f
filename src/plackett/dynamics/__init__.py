"""Scores that change over time: their fit, the learning of their settings, and back-tests."""
