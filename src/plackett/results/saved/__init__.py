"""The saved formats. Every one that was ever released must go on opening."""
