"""The slow work of a query or an enrolment, and how much of the result each key is shown."""

import base64
import io
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from fastapi import UploadFile
from PIL import Image

from visavox.core import Decision, Enrolment, Family, Modality, Outcome, SetAside, Template, UnknownPersonError
from visavox.engine.extraction import Extraction, modalities_in, set_aside_in
from visavox.engine.pictures import pictures
from visavox.engine.roster import Roster
from visavox.gallery.gallery import Gallery
from visavox.server.uploads import FilesError, extract_each

Answer = tuple[Decision, dict[str, Any]]  # what is logged, and what is sent

_SPEAK_UP, _FACE_IT = "Speak clearly, close to the microphone", "Stand alone, facing the camera, in good light"


@dataclass(frozen=True)
class Query:
    uploads: Sequence[UploadFile]
    claim: str | None = None
    phrase: str | None = None
    top: int = 1
    drawn: bool = False


def enrol(gallery: Gallery, name: str, uploads: Sequence[UploadFile], options: dict[str, Any]) -> Enrolment:
    extractions = extract_each(uploads, lambda path: gallery.extract(path, enrolling=True))
    if not modalities_in(extractions):
        raise FilesError([*dict.fromkeys((each.source, each.reason) for each in set_aside_in(extractions))])
    return gallery.enroll(name, extractions, **options)


def full_answer(gallery: Gallery, query: Query) -> Answer:
    extractions = _extract(gallery, query, keep_samples=query.drawn)
    decision = _decide(gallery, query, extractions)
    return decision, decision.to_json() | ({"pictures": _drawn(gallery, decision, extractions)} if query.drawn else {})


def kiosk_answer(gallery: Gallery, query: Query) -> Answer:
    """Anything but a match is answered as if nobody were enrolled, so it can tell an impostor nothing of anyone."""
    extractions, decision = _extract(gallery, query), None
    with suppress(UnknownPersonError):
        decision = _decide(gallery, query, extractions)
    if decision and decision.person:
        shown = Decision(decision.outcome, decision.person, "You are recognised.", identifier=decision.identifier)
        return decision, shown.to_json()
    recogniser, question = gallery.recogniser, gallery.settings.question(True, phrase=query.phrase)
    blind, _ = recogniser.recognise(extractions, Roster.of({}), question)
    in_use = {model.modality for model in recogniser.held}
    return decision or blind, Decision(blind.outcome, None, _advice(blind, in_use)).to_json()


def _advice(blind: Decision, in_use: set[Modality]) -> str:
    """What a visitor can do. Sound comes first, as a face cannot be checked against a phrase that was not heard."""
    inconclusive = blind.outcome == Outcome.INCONCLUSIVE
    faults = [each for each in blind.set_aside if inconclusive or each.modality in in_use]
    if faults:
        return _remedy(min(faults, key=lambda each: (each.modality != Modality.VOICE, each.modality not in in_use)))
    return blind.reason if inconclusive else "No match was found."


def _remedy(fault: SetAside) -> str:
    cause, _, own = fault.reason.partition(":")[0].partition("; ")  # measurements follow a colon
    remedy = own or (_SPEAK_UP if fault.modality == Modality.VOICE else _FACE_IT)
    return f"{cause[:1].upper()}{cause[1:]}. {remedy[0].upper()}{remedy[1:]}."


def _extract(gallery: Gallery, query: Query, keep_samples: bool = False) -> list[Extraction]:
    return extract_each(
        query.uploads, lambda path: gallery.extract(path, phrase=query.phrase, keep_samples=keep_samples)
    )


def _decide(gallery: Gallery, query: Query, extractions: Sequence[Extraction]) -> Decision:
    if query.claim is None:
        return gallery.identify(extractions, query.top, phrase=query.phrase)
    return gallery.verify(query.claim, extractions, phrase=query.phrase)


def _drawn(gallery: Gallery, decision: Decision, extractions: Sequence[Extraction]) -> dict[str, Any]:
    def reference(family: Family) -> Template | None:
        with suppress(UnknownPersonError, IndexError):  # removed meanwhile, or enrolled without this modality
            return gallery.templates(decision.candidates[0].person, family)[0]
        return None

    drawn = pictures(extractions, reference)
    return {name: _data_url(each) if isinstance(each, Image.Image) else each for name, each in drawn.items()}


def _data_url(image: Image.Image) -> str:
    buffer = io.BytesIO()
    image.save(buffer, "PNG")
    return f"data:image/png;base64,{base64.b64encode(buffer.getvalue()).decode()}"
