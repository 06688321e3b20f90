"""How a reader says no. Readers raise the cause alone; `naming` adds the file."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from visavox.core import InputError, MissingExtraError


class RefusalError(Exception):
    """The cause for which some content cannot be read."""


def cut_short(detail: str) -> RefusalError:
    return RefusalError(f"the file is cut short: {detail}; copy or export it again")


@contextmanager
def naming(source: str | os.PathLike[str]) -> Iterator[None]:
    """Turn a refusal, or a fault of the file system, into an `InputError` about `source`."""
    try:
        yield
    except RefusalError as error:
        raise InputError(source, str(error)) from error
    except FileNotFoundError as error:
        raise InputError(source, "no such file") from error
    except OSError as error:
        raise InputError(source, (error.strerror or str(error)).lower()) from error
    except MemoryError as error:
        raise InputError(source, "too large for the memory that is free") from error


@contextmanager
def library_reading(kind: str) -> Iterator[None]:
    """Around another library's parser, which may meet bad content with an exception of any type."""
    try:
        yield
    except (RefusalError, InputError, MissingExtraError, MemoryError):
        raise
    except Exception as error:
        raise RefusalError(f"this {kind} file is damaged or cut short ({excerpt(str(error), 100)})") from error


def excerpt(text: str | bytes, length: int = 30) -> str:
    """A piece of a file that is safe to print on one line."""
    if isinstance(text, bytes):
        text = text[: length + 1].decode(errors="replace")
    printable = "".join(letter if letter.isprintable() else " " for letter in text[:length])
    return printable + ("..." if len(text) > length else "")
