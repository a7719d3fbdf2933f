"""Covariance, intervals, prediction and validation."""
