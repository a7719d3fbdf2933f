"""The results of the models in which raters differ."""
