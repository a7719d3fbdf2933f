"""The ways of laying rankings out, in a folder for each family."""
