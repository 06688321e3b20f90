"""Inputs that several routes take."""

from typing import Annotated

from fastapi import File, Path, UploadFile
from pydantic import BaseModel

Files = Annotated[list[UploadFile], File(description="Videos, photos, recordings, scans or lip tracks, in any mix.")]
Name = Annotated[str, Path(description="The person's name, percent-encoded.")]

LARGEST_ID = 2**63 - 1


class Body(BaseModel, extra="forbid", str_max_length=10_000):
    """A JSON body."""
