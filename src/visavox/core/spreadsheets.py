"""Keeping users' text as text in a CSV file."""

_GUARDED = ("=", "+", "-", "@", "\t", "\r", "'", "#", "`")  # a formula, our own guard, or a comment


def guard(text: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running a name such as =1+1."""
    return f"'{text}" if text.startswith(_GUARDED) else text


def unguard(text: str) -> str:
    return text[1:] if text.startswith("'") and text[1:].startswith(_GUARDED) else text
