"""The blocks of a fit's unknowns, and their map to scores: covariates and features."""
