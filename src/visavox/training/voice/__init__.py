"""Fitting the voice model."""
