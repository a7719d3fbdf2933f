"""The covariance of a fit, and the intervals that follow from it."""
