"""Landmark tracks in the layouts of other programs, and the one form that all tracks end in."""
