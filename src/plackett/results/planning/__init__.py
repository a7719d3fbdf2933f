"""The results of the planning verbs."""
