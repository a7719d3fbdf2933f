"""Files and frames, to and from rankings."""
