"""Terms that join the likelihood in an objective."""
