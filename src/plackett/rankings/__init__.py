"""The container of rankings, weak orders and comparison graphs."""
