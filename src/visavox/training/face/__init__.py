"""Fitting the face model."""
