"""The voice."""

from visavox.core import Audio, Declaration, UnusableCaptureError, Video

DECLARATION = Declaration(
    takes={Audio: None, Video: "visavox.voice:sound_of"},
    kinds={
        "voice-codebooks": "visavox.voice.matcher:codebook_matcher",
        "voice-supervectors": "visavox.voice.matcher:supervector_matcher",
        "voice-onnx": "visavox.voice.pretrained:PretrainedMatcher",
    },
    builtin="voice.npz",
    downloads="visavox.voice.files:FILES",
    veto=0.98,
    challenge="visavox.voice.phrase:spoken_part",
)


def sound_of(video: Video) -> Audio:
    if video.sound is None:
        raise UnusableCaptureError("the video has no sound")
    return video.sound
