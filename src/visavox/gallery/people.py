"""Finding people by name, and what is recorded of them besides their samples."""

import time
import unicodedata
from collections.abc import Mapping
from datetime import date, datetime, timedelta

from visavox.core import DoubtfulEnrolmentError, GalleryError, InputError, UnknownPersonError
from visavox.core.names import clean_name, new_name, spelling
from visavox.engine.settings import Settings
from visavox.store import Transaction

Details = Mapping[str, str | date | None]
"""Changes to a person's details. None leaves one as it is, and an empty text clears it."""

DETAILS = {"identifier": 200, "consent": 2000, "consent_date": 40, "expires": 40}  # with their longest lengths


def find(transaction: Transaction, name: str) -> tuple[int, str]:
    """The number and exact name of the one person so named, whatever the case, spacing or apostrophe."""
    alike = transaction.people.alike(name := clean_name(name))
    found = [name] if name in alike else [each for each in alike if spelling(each) == spelling(name)]
    if len(found) == 1:
        return alike[found[0]], found[0]
    hint = f"; give the exact name: {' or '.join(map(repr, found or alike))}" if alike else ""
    raise UnknownPersonError(name, f"nobody of this name is enrolled{hint}")


def number_of(transaction: Transaction, name: str | None) -> int | None:
    try:
        return None if name is None else find(transaction, name)[0]
    except GalleryError:
        raise
    except InputError:
        return None


def refuse_lookalike(transaction: Transaction, name: str, own_id: int | None = None) -> None:
    """For a name that nobody has."""
    for existing, person_id in transaction.people.alike(new_name(name)).items():
        if person_id != own_id:
            cause = f"{existing} is already enrolled; use that name if this is the same person, and force it if not"
            error = DoubtfulEnrolmentError(name, cause)
            error.existing = existing
            raise error


def change_details(transaction: Transaction, settings: Settings, person_id: int, name: str, changes: Details) -> bool:
    """Says whether anything changed."""
    old = transaction.people.details([person_id])[person_id]
    given = {field: _checked(field, value) for field, value in changes.items() if value is not None}
    if "consent" in given and given["consent"] != old.get("consent"):
        given.setdefault("consent_date", date.today().isoformat() if given["consent"] else "")
    new = {field: value for field, value in (old | given).items() if value}
    if "consent" not in new and (settings.require_consent or "consent_date" in new):
        why = "this gallery requires" if settings.require_consent else "a date of consent needs"
        raise InputError(name, f"{why} a note of the person's consent")
    if new != old:
        kept = new.get("expires") == old.get("expires")
        expiry = transaction.people.expiry(person_id) if kept else _expiry(new.get("expires"))
        transaction.people.set_details(person_id, new, expiry)
    return new != old


def inherit_details(transaction: Transaction, settings: Settings, person_id: int, name: str, other: Details) -> None:
    """Take those that the person lacks. A date of consent goes only with its note."""
    own = transaction.people.details([person_id])[person_id]
    lacking = {field: value for field, value in other.items() if field.removesuffix("_date") not in own}
    change_details(transaction, settings, person_id, name, lacking)


def refuse_any_without_consent(transaction: Transaction) -> None:
    lacking = [person_id for person_id, details in transaction.people.details().items() if "consent" not in details]
    if lacking:
        some = ", ".join(transaction.people.names(lacking[:5]).values())
        cause = f"{len(lacking):,} enrolled have no note of consent, such as {some}; add their notes or remove them"
        raise InputError("require_consent", cause)


def erase(transaction: Transaction, person_id: int, action: str, key: str | None = None) -> None:
    transaction.people.remove(person_id)
    transaction.people.mark_changed(person_id)
    transaction.log.record(action, person_id, key)


def moment(field: str, value: str | date, end_of_day: bool = False) -> float:
    """Seconds since 1970 of an ISO date or time. One with no zone is in this machine's."""
    text = str(value).strip()
    try:
        whole_day = len(text) <= len("2030-12-31")
        return (datetime.fromisoformat(text) + timedelta(days=whole_day and end_of_day)).timestamp()
    except (ValueError, OverflowError, OSError) as error:
        raise InputError(field, f"{text[:40]!r} is not a date; write it as 2030-12-31 or 2030-12-31T17:00") from error


def _checked(field: str, value: str | date) -> str:
    if field not in DETAILS:
        raise InputError(field, f"a person's details are {', '.join(DETAILS)}")
    text = value.isoformat() if isinstance(value, date) else str(value).strip()
    allowed = "\n\r\t" if field == "consent" else ""
    if len(text) > DETAILS[field] or any(unicodedata.category(c) in ("Cc", "Cs") and c not in allowed for c in text):
        raise InputError(field, f"it can have up to {DETAILS[field]:,} characters, and no control characters")
    if text and field == "consent_date" and moment(field, text) > time.time() + 86_400:
        raise InputError(field, f"{text} is in the future")
    return text


def _expiry(expires: str | None) -> float | None:
    if expires is None:
        return None
    if (expiry := moment("expires", expires, end_of_day=True)) <= time.time():  # a slip must not erase anyone
        raise InputError("expires", f"{expires} has passed; to erase a person now, remove them")
    return expiry
