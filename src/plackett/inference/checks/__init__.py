"""Models held against data: calibration, cross-validation and tests between groups."""
