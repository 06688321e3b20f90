"""Two captures against each other, with no gallery."""

import os
from contextlib import nullcontext
from dataclasses import replace

from visavox import media
from visavox.core import Decision, InputError, Outcome
from visavox.core.outputs import PICTURE, output_file
from visavox.engine.checks import shortfall
from visavox.engine.pictures import pictures
from visavox.engine.recogniser import Recogniser
from visavox.engine.roster import Roster
from visavox.engine.settings import Settings


def compare(first: media.Source, second: media.Source, picture: str | os.PathLike[str] | None = None) -> Decision:
    """Verify `second` against `first` with the default models.

    `picture` names a PNG for the deformation image, which is written if both hold a usable face scan.
    """
    with output_file(picture, PICTURE, [first, second]) if picture else nullcontext() as draft:
        recogniser = Recogniser()
        reference, probe = (recogniser.extract(each, keep_samples=True) for each in (first, second))
        set_aside = [*reference.set_aside, *probe.set_aside]
        if reason := shortfall([reference]):
            return Decision(Outcome.INCONCLUSIVE, None, reason, set_aside=set_aside)
        roster = Roster.of({reference.name: recogniser.pool([reference])})
        decision, _ = recogniser.recognise([probe], roster, Settings().question(verifying=True))
        if picture and draft and decision.candidates:
            if (image := pictures([probe], reference.templates.get).get("deformation")) is None:
                raise InputError(picture, "the picture needs two face scans")
            image.save(draft, "PNG")
    return replace(decision, set_aside=set_aside)
