"""What a person may be called, and which names are alike."""

import re
import unicodedata

from visavox.core.errors import InputError

MAX_NAME_LENGTH = 200

_UNSPOKEN = re.compile("[\\s'`\u00b4\u02bb\u02bc\u2018\u2019\u2032\u034f\u115f\u1160\u2800\u3164\ufe00-\ufe0f\uffa0]")
_ACCENTS = re.compile("[\u0300-\u036f]")  # in other scripts, marks make other letters
_BARRED = re.compile(r"LATIN SMALL LETTER (?:DOTLESS )?([A-Z])(?: WITH .*)?")  # such as the o with a stroke


def clean_name(name: str) -> str:
    """One spelling for what looks the same: macOS, for one, gives accents in folder names as separate characters."""
    cleaned = unicodedata.normalize("NFC", name).strip()
    if not 0 < len(cleaned) <= MAX_NAME_LENGTH:
        raise InputError("name", f"a name has 1 to {MAX_NAME_LENGTH} characters")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in cleaned):
        raise InputError(ascii(cleaned), "a name cannot hold control characters")
    return cleaned


def new_name(name: str) -> str:
    """A name for someone who has none yet: it must show, and fit in a URL."""
    if likeness(cleaned := clean_name(name)) in ("", ".", ".."):
        raise InputError(ascii(cleaned), "a name needs a visible character, and cannot be . or ..")
    return cleaned


def spelling(name: str) -> str:
    """The same for names that differ only in case, spacing, apostrophes or invisible characters."""
    folded = _UNSPOKEN.sub("", unicodedata.normalize("NFKD", _UNSPOKEN.sub("", name)).casefold())
    return folded if folded.isascii() else "".join(each for each in folded if unicodedata.category(each) != "Cf")


def likeness(name: str) -> str:
    """The same for names that differ in those ways or in accents. Galleries index it, so it must never change."""
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", spelling(name)))
    return bare if bare.isascii() else "".join(map(_unbarred, bare))


def _unbarred(letter: str) -> str:
    return base[1].lower() if (base := _BARRED.fullmatch(unicodedata.name(letter, ""))) else letter
