"""Fitting models, and the lip paper's experiments. The only package that imports torch."""
