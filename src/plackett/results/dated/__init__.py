"""Results about scores that change over time."""
