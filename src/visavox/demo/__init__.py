"""Synthetic people, for a first run with no data."""
