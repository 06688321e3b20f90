"""The lips' 3D motion and mean shape."""

from visavox.core import Declaration, LipTrack, MissingExtraError, ModelUnavailableError, UnusableCaptureError, Video

DECLARATION = Declaration(
    takes={LipTrack: "visavox.lips:of_one_face", Video: "visavox.lips:tracked"},
    kinds={"lip-embedding": "visavox.lips.matcher:LipMatcher"},
    builtin="lips.npz",
    downloads="visavox.media.video.networks:FILES",
    veto=None,
    sensors={Video: "video"},
    picture="visavox.lips.picture:draw",
)


def of_one_face(track: LipTrack) -> LipTrack:
    if track.faces > 1:
        raise UnusableCaptureError("more than one face in view")
    return track


def tracked(video: Video) -> LipTrack:
    from visavox.media.video.tracking import track_video

    try:
        return track_video(video)
    except MissingExtraError as error:
        raise UnusableCaptureError(f"lips were not tracked, as {error}") from error
    except ModelUnavailableError as error:
        raise UnusableCaptureError(f"lips were not tracked, as {error.cause}") from error
