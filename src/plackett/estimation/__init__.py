"""Solvers, priors and samplers. They see only the likelihood protocol."""
