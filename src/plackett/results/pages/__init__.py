"""Results as the tables that plots and reports show."""
