"""The lip paper: 3LMNet, its baselines, and the controls that it lacks."""
