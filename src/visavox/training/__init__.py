"""Fitting the product's models."""
