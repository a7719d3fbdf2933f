"""Ways to climb an objective."""
