"""Gibbs samplers, their diagnostics, and what their draws say."""
