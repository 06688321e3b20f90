"""Recognition from 3D face shape: find the face, pose it, and compare surfaces."""
