"""Manifests, folders of people and public corpora, and the workers that go through their files."""
