"""One module for each way of laying rankings out in a table."""
