"""Henderson's geometric models."""
