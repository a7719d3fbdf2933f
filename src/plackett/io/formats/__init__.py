"""One module for each kind of file or frame, from its contents to a table."""
