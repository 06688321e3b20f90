"""Manifests, runs, reports, and the fusion paper's experiments."""
