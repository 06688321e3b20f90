"""Adding and removing a person's samples, and keeping their pooled templates in step."""

import time
from collections.abc import Iterable

from visavox.core import Family, InputError, Modality, UnknownSampleError
from visavox.core.person import SampleSummary
from visavox.engine.blas import one_blas_thread
from visavox.engine.extraction import Extraction
from visavox.engine.recogniser import Recogniser
from visavox.gallery.models import hold
from visavox.store import Packed, Sample, Transaction
from visavox.store.queries import iso_time

MAX_SAMPLES = 1000  # for one person and modality


def new_samples(recogniser: Recogniser, extractions: Iterable[Extraction]) -> list[Sample]:
    """Each capture's template under the newest model that read it."""
    now, samples = time.time(), []
    for extraction in extractions:
        for family in _newest(recogniser, extraction.templates):
            samples.append(Sample(family, Packed.of(extraction.templates[family]), now, extraction.file_digest))
    return samples


def add_samples(
    transaction: Transaction, recogniser: Recogniser, person_id: int, samples: Iterable[Sample]
) -> dict[Modality, int]:
    """Store what is new to this person, and pool it with what they had. Returns how many were new."""
    offered, added = {sample[:2]: sample for sample in samples}, {}
    for modality in (each for each in Modality if any(family.modality == each for family, _ in offered)):
        held = {sample[:2] for sample in transaction.samples.of(person_id, modality)}
        new = [sample for key, sample in offered.items() if sample.family.modality == modality and key not in held]
        if len(held) + len(new) > MAX_SAMPLES:
            raise InputError("files", f"a person can have at most {MAX_SAMPLES} {modality} samples")
        for family in dict.fromkeys(sample.family for sample in new):
            hold(transaction, recogniser.model(family))
        for sample in new:
            transaction.samples.add(person_id, sample)
        if new:
            repool(transaction, recogniser, person_id, modality)
        added[modality] = len(new)
    return added


def remove_sample(transaction: Transaction, recogniser: Recogniser, person_id: int, name: str, sample_id: int) -> None:
    held = {each.id: each.family.modality for each in transaction.samples.of(person_id)}
    if sample_id not in held:
        raise UnknownSampleError(name, f"this person has no sample {sample_id}")
    if len(held) == 1:
        raise InputError(name, "this is the person's only sample; enrol another first, or remove the person")
    transaction.samples.remove(sample_id)
    repool(transaction, recogniser, person_id, held[sample_id])
    transaction.log.record("remove_sample", person_id)


@one_blas_thread()
def repool(transaction: Transaction, recogniser: Recogniser, person_id: int, modality: Modality) -> None:
    samples, pooled = transaction.samples.of(person_id, modality), {}
    for family in _newest(recogniser, {sample.family for sample in samples}):
        template = recogniser.model(family).matcher().pool([s.packed.template() for s in samples if s.family == family])
        pooled[family] = Packed.of(template)
        if template.details:
            transaction.samples.choose_details(person_id, family, template.details)
    transaction.samples.set_pooled(person_id, modality, pooled)
    transaction.people.mark_changed(person_id)


def summaries(transaction: Transaction, recogniser: Recogniser, person_id: int) -> list[SampleSummary]:
    compared = transaction.samples.families(list(Modality), [person_id])
    return [
        SampleSummary(
            sample.id,
            family.modality,
            iso_time(sample.time),
            packed.quality,
            packed.condition,
            family.model_id,
            family in compared and recogniser.model(family).covers(packed.condition),
        )
        for sample in transaction.samples.of(person_id)
        for family, packed in [sample[:2]]
    ]


def _newest(recogniser: Recogniser, families: Iterable[Family]) -> list[Family]:
    ranks = {model.id: rank for rank, model in enumerate(recogniser.held)}
    ordered = sorted(families, key=lambda family: (ranks.get(family.model_id, -1), family))
    newest = {family.modality: family.model_id for family in ordered}
    return [family for family in ordered if family.model_id == newest[family.modality]]
