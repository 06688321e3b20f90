"""Enrolling people, and looking after them."""

from typing import Annotated, Any

from fastapi import APIRouter, Form, Query, Request
from fastapi.responses import JSONResponse
from pydantic import Field

from visavox.core import Enrolment
from visavox.core.person import Person
from visavox.gallery import transfer
from visavox.server.answers import enrol
from visavox.server.routes.inputs import Body, Files, Name
from visavox.server.service import Service

_IDENTIFIER = "Your own for this person, which decisions and events carry."
_CONSENT = "A note of what the person agreed to."
_CONSENT_DATE = "When they agreed, as 2030-12-31; today by default."
_EXPIRES = "Their last day, after which they are erased."


class Details(Body):
    identifier: str | None = Field(None, description=_IDENTIFIER)
    consent: str | None = Field(None, description=_CONSENT)
    consent_date: str | None = Field(None, description=_CONSENT_DATE)
    expires: str | None = Field(None, description=_EXPIRES)


class Renaming(Body):
    to: str = Field(description="The new name.")
    merge: bool = Field(False, description="Someone has that name, and is the same person.")
    force: bool = Field(False, description="Allow a name like another's, or a merge of unlike people.")


def add_routes(router: APIRouter, service: Service) -> None:
    gallery = service.gallery

    @router.post("/people/{name:path}", response_model=Enrolment)
    async def enroll(
        request: Request,
        name: Name,
        files: Files,
        force: Annotated[bool, Form(description="Store what seems to be someone else, or under a like name.")] = False,
        identifier: Annotated[str | None, Form(description=_IDENTIFIER)] = None,
        consent: Annotated[str | None, Form(description=_CONSENT)] = None,
        consent_date: Annotated[str | None, Form(description=_CONSENT_DATE)] = None,
        expires: Annotated[str | None, Form(description=_EXPIRES)] = None,
    ) -> JSONResponse:
        """Add a person, or more captures of one. All the files are stored, or none."""
        details = {"identifier": identifier, "consent": consent, "consent_date": consent_date, "expires": expires}
        enrolment = await service.run(request.scope["key"], enrol, gallery, name, files, details | {"force": force})
        return JSONResponse(enrolment.to_json())

    @router.get("/people")
    def people() -> list[str]:
        """The names of everyone enrolled."""
        return gallery.people()

    @router.get("/people/{name:path}")
    def person(name: Name) -> Person:
        """A person's details and samples."""
        return gallery.person(name)

    @router.patch("/people/{name:path}")
    def update(name: Name, details: Details) -> Person:
        """Change the details that are given. An empty text or null clears one."""
        given = details.model_dump(exclude_unset=True)
        return gallery.update(name, **{field: value or "" for field, value in given.items()})

    @router.delete("/people/{name:path}")
    def remove(
        name: Name, sample: Annotated[int | None, Query(description="Erase only the sample with this `id`.")] = None
    ) -> dict[str, str | int]:
        """Erase a person, from the audit log too, or one of their samples."""
        name = gallery.remove(name, sample)
        return {"removed": name} if sample is None else {"person": name, "removed": sample}

    @router.post("/rename/{name:path}")
    def rename(name: Name, renaming: Renaming) -> Person:
        """Give a person another name, or merge them into someone else."""
        return gallery.rename(name, renaming.to, merge=renaming.merge, force=renaming.force)

    @router.get("/disclose/{name:path}")
    def disclose(name: Name) -> dict[str, Any]:
        """All that is held about a person, their history included, for a request from them."""
        return transfer.disclose(gallery, name)

    @router.get("/gallery")
    def describe() -> dict[str, Any]:
        """The settings, models and calibration, and each person's number of samples."""
        return gallery.describe() | {"people": gallery.sample_counts()}
