"""What can go wrong, as users meet it."""

import importlib
import os
from types import ModuleType

from visavox.core.addresses import shown


class InputError(Exception):
    """Something the user gave cannot be used. Prints as one line: the source, then the cause."""

    def __init__(self, source: str | os.PathLike[str], cause: str) -> None:
        self.source, self.cause = shown(source), cause
        super().__init__(self.source, cause)

    def __str__(self) -> str:
        return " ".join(f"{self.source}: {self.cause}".splitlines())


class UnknownPersonError(InputError):
    """Nobody of that name is enrolled."""


class UnknownSampleError(InputError):
    """The person has no sample of that number."""


class UnknownKeyError(InputError):
    """The gallery has no key of that name."""


class DoubtfulEnrolmentError(InputError):
    """The captures seem to be of someone else, or the name is like an enrolled one. `force` overrides this."""

    existing: str | None = None  # that enrolled name


class GalleryError(InputError):
    """The gallery cannot be opened, read or written. What was confirmed before is still in it."""


class ReadOnlyGalleryError(GalleryError):
    """The gallery can be read, but never written."""


class ModelUnavailableError(InputError):
    """A pretrained model is not on this machine, and cannot be downloaded."""


class UnusableCaptureError(Exception):
    """A readable capture holds nothing to recognise. The message is a short clause that a kiosk could show."""


class MissingExtraError(ImportError):
    """A feature needs an optional part of the package."""


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or name the command that installs it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        remedy = f'run pip install ".[{extra}]" in the Visavox checkout'
        raise MissingExtraError(f"this needs the {extra} extra: {remedy}") from error
