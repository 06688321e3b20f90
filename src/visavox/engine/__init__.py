"""Captures to a decision: extract, check, compare, calibrate, decide."""
