"""Time as people keep it."""
