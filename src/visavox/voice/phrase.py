"""A phrase for a visitor to say, and the stretch of a recording in which it was said."""

import re
import secrets
import unicodedata

from visavox.core import Audio, InputError
from visavox.voice.words import DIGITS, WORDS

MOST_WORDS, MOST_CHARACTERS = 40, 400


def random_phrase() -> str:
    """Six different words: one of more than a hundred billion phrases."""
    return " ".join(secrets.SystemRandom().sample(WORDS, 6))


def check_phrase(phrase: str) -> list[str]:
    """Its words, whatever their case, accents and punctuation, or `InputError`."""
    if len(phrase) > MOST_CHARACTERS:
        raise InputError("the phrase", f"longer than the limit of {MOST_CHARACTERS} characters")
    letters = unicodedata.normalize("NFKD", phrase.casefold().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'"))
    plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
    words = re.findall(r"[a-z]+(?:'[a-z]+)*|[0-9]+", plain)
    if not words or any(letter.isalnum() and not letter.isascii() for letter in plain):
        raise InputError("the phrase", "it must be one or more English words")
    if len(words) > MOST_WORDS:
        raise InputError("the phrase", f"longer than the limit of {MOST_WORDS} words")
    return [DIGITS[int(word)] if word.isdigit() and len(word) == 1 else word for word in words]


def spoken_part(audio: Audio, phrase: str) -> Audio:
    """The stretch of mono 16 kHz sound that holds the phrase and no more, so that its voice is the one that said it.

    Raises `UnusableCaptureError` if the phrase was not said, and `ModelUnavailableError` if nothing can listen.
    """
    from visavox.voice.spotting import find_words

    return Audio(audio.samples[find_words(audio, check_phrase(phrase))], audio.rate)
