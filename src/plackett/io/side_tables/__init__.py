"""Columns and tables that stand beside the rankings: covariates and items' features."""
