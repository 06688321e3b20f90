"""Two captures against each other, with no gallery."""

import os
from dataclasses import replace
from pathlib import PurePath

from visavox import media
from visavox.core import Decision, InputError, Modality, Outcome
from visavox.engine.deciding import decide, shortfall
from visavox.engine.recogniser import Recogniser
from visavox.engine.roster import Roster
from visavox.engine.settings import Settings


def compare(first: media.Source, second: media.Source, picture: str | os.PathLike[str] | None = None) -> Decision:
    """Verify `second` against `first` with the shipped models.

    `picture` names a PNG for the deformation image, which is written if both hold a usable face.
    """
    recogniser = Recogniser.shipped()
    reference, probe = recogniser.extract(first), recogniser.extract(second)
    if reason := shortfall(reference.templates, reference.set_aside, ()):
        decision = Decision(Outcome.INCONCLUSIVE, None, reason)
    else:
        roster = Roster.of({PurePath(media.name_of(first)).name: recogniser.pool([reference])})
        decision = decide(recogniser, [probe], roster, Settings().verify_rate)
    if picture and decision.candidates:
        if Modality.FACE not in decision.candidates[0].evidence:
            raise InputError(picture, "the picture needs two face scans")
        from visavox.face.picture import template_image

        template_image(probe.templates[Modality.FACE], reference.templates[Modality.FACE]).save(picture, "PNG")
    return replace(decision, set_aside=[*reference.set_aside, *probe.set_aside])
