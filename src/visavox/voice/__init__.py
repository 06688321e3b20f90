"""The voice."""

from visavox.core import Audio, Declaration, UnusableCaptureError, Video

DECLARATION = Declaration(
    takes={Audio: None, Video: "visavox.voice:sound_of"},
    kinds={
        "voice-codebooks": "visavox.voice.matcher:codebook_matcher",
        "voice-supervectors": "visavox.voice.matcher:supervector_matcher",
        "voice-onnx": "visavox.voice.cosines:CosineMatcher",
        "voice-campplus": "visavox.voice.normalised:NormalisedMatcher",
    },
    builtin="voice.npz",
    pretrained="visavox.voice.pretrained:default_model",
    downloads="visavox.voice.files:FILES",
    challenge="visavox.voice.phrase:spoken_part",
    veto=0.993,
)


def sound_of(video: Video) -> Audio:
    if video.sound is None:
        raise UnusableCaptureError("the video has no sound")
    return video.sound
