"""Fitting the lip embedding, and the lip paper's networks and experiments."""
