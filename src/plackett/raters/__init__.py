"""Models in which raters differ. The rater is the unit of memberships, tests and errors."""
