"""Arrays only: calibration, fusion rules, the decision policy, metrics."""
