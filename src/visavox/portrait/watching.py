"""One template from a few frames of a video, which must all be of one person."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from visavox.core import Template, UnusableCaptureError, Video
from visavox.media.subjects import SEVERAL_FACES
from visavox.media.video.stills import stills
from visavox.portrait import gates, templates
from visavox.portrait.conditions import unit
from visavox.portrait.cropping import blocks
from visavox.portrait.finding import AlignedFace, aligned_face
from visavox.portrait.networks import Detector

Describe = Callable[[AlignedFace, bool], Template]

_FRAMES_A_LOOK, _FEWEST_LOOKS, _MOST_LOOKS = 24, 5, 24  # five looks cannot miss a quarter of the video
_CLOSER_LOOKS = 19
_BRIEF = 0.17  # of the looks that show a face
_SAME_PERSON = 0.35  # a plain cosine: the discount between poor pictures would part one person's frames
_SAME_VIEW = 0.92  # the correlation of two frames' edges, at which the second would tell nothing new


@dataclass
class _Looks:
    seen: list[Template] = field(default_factory=list)  # one a usable frame; frames alike share one
    reasons: Counter[str] = field(default_factory=Counter)  # of the other frames

    def main_person(self) -> list[Template]:
        """The frames that agree with the most typical one."""
        if not self.seen:
            return []
        directions = np.stack([each.vector[templates.DIRECTION] for each in self.seen])
        cosines = directions @ directions.T
        agreeing = cosines[cosines.sum(axis=1).argmax()] >= _SAME_PERSON
        return [each for each, agrees in zip(self.seen, agreeing, strict=True) if agrees]


def video_template(video: Video, detector: Detector, describe: Describe) -> Template:
    """A quick look settles most videos. One that shows someone else, or little, gets a closer one."""
    count = min(max(video.frames // _FRAMES_A_LOOK, _FEWEST_LOOKS), _MOST_LOOKS)
    looks = _look(video, count, detector, describe)
    kept = looks.main_person()
    if count < _CLOSER_LOOKS and (len(kept) < max(len(looks.seen), 2) or looks.reasons[SEVERAL_FACES]):
        looks = _look(video, _CLOSER_LOOKS, detector, describe)
        kept = looks.main_person()
    others, crowded = len(looks.seen) - len(kept), looks.reasons[SEVERAL_FACES]
    if others + crowded > _BRIEF * (len(looks.seen) + crowded):
        raise UnusableCaptureError(SEVERAL_FACES if crowded >= others else "the video shows more than one person")
    if not kept:
        raise UnusableCaptureError(
            max(looks.reasons, key=looks.reasons.__getitem__, default="the video has no pictures")
        )
    remarks = ("someone else is seen briefly, and was left out",) if others + crowded else ()
    best = max(kept, key=lambda each: each.quality)
    return replace(templates.pooled(list(dict.fromkeys(kept))), remarks=best.remarks + remarks)


def _look(video: Video, count: int, detector: Detector, describe: Describe) -> _Looks:
    looks, views = _Looks(), list[tuple[np.ndarray, Template]]()
    for image in stills(video, count):
        try:
            edges = _edges(face := gates.admit(aligned_face(detector, image)))
            alike = next((made for other, made in views if edges @ other > _SAME_VIEW), None)
            if alike is None:  # every second view is mirrored, which evens out the network's own bias for free
                views.append((edges, alike := describe(face, len(views) % 2 == 1)))
            looks.seen.append(alike)
        except UnusableCaptureError as error:
            looks.reasons[str(error)] += 1
    return looks


def _edges(face: AlignedFace) -> np.ndarray:
    """From the brows to the nose, which speech leaves alone."""
    coarse = blocks(face.grey[:48], 4)
    return unit(np.concatenate([np.diff(coarse, axis=axis).ravel() for axis in (0, 1)]) + 1e-6)
