"""Giving a person another name, or joining two entries that are one person."""

from visavox.core import DoubtfulEnrolmentError, InputError, UnknownPersonError
from visavox.core.names import new_name
from visavox.engine import checks
from visavox.engine.extraction import Extraction, modalities_in
from visavox.engine.recogniser import Recogniser
from visavox.engine.settings import Settings
from visavox.gallery import people
from visavox.gallery.rosters import load_roster
from visavox.gallery.samples import add_samples
from visavox.store import Transaction


def rename(
    transaction: Transaction, recogniser: Recogniser, settings: Settings, old: str, new: str, merge: bool, force: bool
) -> str:
    """Returns the exact name that the person now has."""
    person_id, old = people.find(transaction, old)
    if merge:
        heir_id, new = people.find(transaction, new)
        if heir_id == person_id:
            raise UnknownPersonError(new, "nobody else of this name is enrolled, so there is nobody to merge with")
        _merge(transaction, recogniser, settings, person_id, heir_id, force)
    elif (new := new_name(new)) != old:
        if new in transaction.people.alike(new):
            raise InputError(new, "someone of this name is already enrolled; if they are one person, merge the two")
        if not force:
            people.refuse_lookalike(transaction, new, person_id)
        transaction.people.rename(person_id, new)
        transaction.people.mark_changed(person_id)
        transaction.log.record("rename", person_id)
    return new


def _merge(
    transaction: Transaction, recogniser: Recogniser, settings: Settings, person_id: int, heir_id: int, force: bool
) -> None:
    names, samples = transaction.people.names([person_id, heir_id]), transaction.samples.of(person_id)
    captures = [Extraction(names[person_id], {sample.family: sample.packed.template()}) for sample in samples]
    heir = load_roster(transaction, {heir_id: names[heir_id]}, modalities_in(captures))
    if not force and checks.unlike(captures, heir, recogniser.evidence):
        cause = f"this does not seem to be the person enrolled as {names[heir_id]}; check the names, or force the merge"
        raise DoubtfulEnrolmentError(names[person_id], cause)
    people.inherit_details(
        transaction, settings, heir_id, names[heir_id], transaction.people.details([person_id])[person_id]
    )
    add_samples(transaction, recogniser, heir_id, samples)
    transaction.log.hand_over(person_id, heir_id)
    transaction.people.remove(person_id)
    transaction.people.mark_changed(person_id)
    transaction.log.record("merge", heir_id)
