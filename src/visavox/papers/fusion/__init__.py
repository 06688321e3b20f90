"""The face-and-voice paper: partial ICP, Gaussian mixtures and nine fusion rules."""
