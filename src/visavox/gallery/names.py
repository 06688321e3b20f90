"""What a person may be called."""

import unicodedata

from visavox.core import InputError, UnknownPersonError
from visavox.store import Transaction

MAX_NAME_LENGTH = 200


def clean_name(name: str) -> str:
    """One spelling for what looks the same: macOS, for one, gives accents in folder names as separate characters."""
    cleaned = unicodedata.normalize("NFC", name).strip()
    if not 0 < len(cleaned) <= MAX_NAME_LENGTH:
        raise InputError("name", f"a name has 1 to {MAX_NAME_LENGTH} characters")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in cleaned):
        raise InputError(ascii(cleaned), "a name cannot hold control characters")
    return cleaned


def enrolled_id(transaction: Transaction, name: str) -> int:
    person_id = transaction.person_id(clean_name(name))
    if person_id is None:
        raise UnknownPersonError(name, "nobody of this name is enrolled")
    return person_id
