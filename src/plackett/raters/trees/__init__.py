"""Splitting raters by their covariates, where the scores differ."""
