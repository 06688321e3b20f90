"""Recognition from 3D lip motion: landmarks to a posed lattice, to an embedding, to a score."""
