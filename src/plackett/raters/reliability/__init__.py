"""Careful, careless and contrary raters."""
