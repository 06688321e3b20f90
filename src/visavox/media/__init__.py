"""Files to media: scans, sound, landmark tracks and video. Knows nothing of people or modalities."""

from visavox.media.companions import without_companions
from visavox.media.folders import content_files, is_frame_folder, is_media, likely_medium
from visavox.media.reading import Source, name_of, read, read_as

__all__ = [
    "Source",
    "content_files",
    "is_frame_folder",
    "is_media",
    "likely_medium",
    "name_of",
    "read",
    "read_as",
    "without_companions",
]
