"""3D scans: a reader for each format, and the one form that they all end in."""
