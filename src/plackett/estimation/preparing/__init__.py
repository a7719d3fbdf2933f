"""From the user's rankings to the form in which they are fitted."""
