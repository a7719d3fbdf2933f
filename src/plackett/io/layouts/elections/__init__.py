"""Files of counted orders, which are not tables."""
