"""Which layout a table has, and what to offer where that is not plain."""
