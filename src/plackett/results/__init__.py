"""The frozen results that the public verbs return, and their saved files."""
