"""Talking-face video to timed 3D landmarks, by the two networks in MediaPipe's face_landmarker.task."""
