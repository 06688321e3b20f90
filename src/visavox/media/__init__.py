"""Files to samples: audio, scans, landmark tracks and video. Knows nothing of people, and loads its readers lazily."""

from visavox.media.folders import content_files, is_frame_folder, is_media
from visavox.media.reading import Source, name_of, read

__all__ = ["Source", "content_files", "is_frame_folder", "is_media", "name_of", "read"]
