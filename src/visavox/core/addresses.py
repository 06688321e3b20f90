"""Telling a database's address from a file's path, and naming it without its password."""

import os
import re

Location = str | os.PathLike[str]
"""Where a gallery is: a path, or a `postgresql://` address."""

_SCHEME = r"[a-z][a-z0-9+]+:/+"  # with one slash, as `Path` leaves it; longer than a drive's letter
_SECRET = r"\w*password\s*="


def is_address(location: Location) -> bool:
    """True too of an address that is mistyped, which must never become the name of a file."""
    return bool(re.match(rf"\s*{_SCHEME}|(?:.*\s)?{_SECRET}", os.fspath(location), re.IGNORECASE))


def without_password(text: Location) -> str:
    """Any address in the text loses its user, password and options, however badly they are escaped."""
    flags = re.IGNORECASE | re.DOTALL
    text = re.sub(rf"(^|[?&\s]){_SECRET}.*", "", os.fspath(text), flags=flags)
    return re.sub(rf"({_SCHEME})(?:.*@)?([^?]*).*", r"\1\2", text, flags=flags)


def shown(location: Location) -> str:
    return without_password(location) if is_address(location) else os.fspath(location)
