"""The likelihood that `luce` and the geometric models share."""
