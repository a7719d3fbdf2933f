"""Plots and the HTML page. They take tables, never a fit."""
