"""The most that one capture may hold. Each is checked before the memory or the time is spent."""

from dataclasses import dataclass

from visavox.media.refusal import RefusalError


@dataclass(frozen=True)
class Limit:
    most: int
    unit: str
    remedy: str

    def check(self, amount: float) -> None:
        if amount > self.most:
            raise RefusalError(f"over the limit of {self.most:,} {self.unit}; {self.remedy}")


_CROP = "crop the scan to the head, or thin it"
_TRIM = "trim the recording"

LARGEST_COORDINATE = 1e15  # some scanners mark a missing point with the largest float

RECORDING_BYTES = Limit(2_000_000_000, "bytes for audio or video", _TRIM)  # streamed, never held whole
FILE_BYTES = Limit(
    200_000_000, "bytes for a scan, a photo or a lip track", "crop, thin or trim it"
)  # also once unpacked
POINTS = Limit(2_000_000, "points", _CROP)
TRIANGLES = Limit(4_000_000, "triangles", _CROP)
NUMBERS = Limit(40_000_000, "numbers in a text file", "save it in a binary format")
DEPTH_PIXELS = Limit(4_200_000, "pixels in a depth image", "crop it to the head")
PHOTO_PIXELS = Limit(70_000_000, "pixels in a photo", "crop it, or scale it down")
VIDEO_PIXELS = Limit(4096 * 2304, "pixels in a frame", "scale the video down")
SECONDS = Limit(1_800, "seconds", _TRIM)
FRAMES = Limit(54_000, "frames", _TRIM)
CHANNELS = Limit(16, "audio channels", "export the channel that holds the speech")
SOUND_TRACKS = Limit(16, "sound tracks", "export the track that holds the speech")
SAMPLE_RATE = Limit(768_000, "samples a second", "resample the recording")
