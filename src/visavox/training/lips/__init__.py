"""Fitting the lip model that recognises people."""
