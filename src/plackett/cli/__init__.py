"""The command line: options in, public verbs called, results out."""
