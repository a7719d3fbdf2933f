"""What every layout ends with: entries and weights to checked `Rankings`."""
