"""The API under /v1."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, File, Path, Query, Request, UploadFile
from fastapi.responses import JSONResponse

from visavox.core import Decision, Enrolment
from visavox.server.guard import Role
from visavox.server.metrics import Metrics
from visavox.server.service import Service

Files = Annotated[list[UploadFile], File(description="Scans, recordings, lip tracks or videos, in any mix.")]
Name = Annotated[str, Path(description="The person's name, percent-encoded.")]
Pictures = Annotated[bool, Query(description="Add `pictures`: the deformation image and the lip track.")]


@dataclass
class Problem:
    detail: str


_PROBLEMS = {
    400: "The request is malformed, or its Host is unknown.",
    401: "The bearer token is missing or wrong.",
    403: "The kiosk token cannot do this, or the Origin is another site.",
    404: "Nobody of that name is enrolled.",
    413: "The upload is too large.",
    422: "A file or a value cannot be used. Nothing was changed.",
    429: "Too many requests; try again after Retry-After.",
    503: "The gallery file cannot be read or written.",
}


def api(service: Service, metrics: Metrics) -> APIRouter:
    problems: dict[int | str, Any] = {code: {"model": Problem, "description": why} for code, why in _PROBLEMS.items()}
    router = APIRouter(prefix="/v1", responses=problems)

    async def answer(request: Request, files: Files, claim: str | None, top: int, drawn: bool) -> JSONResponse:
        if request.scope["role"] == Role.KIOSK:
            decision = await service.run(service.kiosk_query, files, claim)
        else:
            decision = await service.run(service.query, files, claim, top, drawn)
        metrics.decisions.labels(decision["outcome"]).inc()
        return JSONResponse(decision)

    @router.post("/identify", response_model=Decision)
    async def identify(
        request: Request,
        files: Files,
        top: Annotated[int, Query(ge=1, le=1000, description="How many candidates to list.")] = 5,
        pictures: Pictures = False,
    ) -> JSONResponse:
        """Say who, of everyone enrolled, this is."""
        return await answer(request, files, None, top, pictures)

    @router.post("/verify/{name:path}", response_model=Decision)
    async def verify(request: Request, name: Name, files: Files, pictures: Pictures = False) -> JSONResponse:
        """Say whether this is the named person."""
        return await answer(request, files, name, 1, pictures)

    @router.post("/people/{name:path}", response_model=Enrolment)
    async def enroll(name: Name, files: Files) -> JSONResponse:
        """Add a person, or more captures of one. All the files are stored, or none."""
        return JSONResponse(await service.run(service.enroll, name, files))

    @router.delete("/people/{name:path}")
    async def remove(name: Name) -> dict[str, str]:
        """Erase a person, from the audit log too."""
        await service.run(service.log_matches)  # or a namesake enrolled next could inherit them
        await service.run(service.gallery.remove, name)
        return {"removed": name}

    @router.get("/people")
    async def people() -> list[str]:
        """The names of everyone enrolled."""
        return await service.run(service.gallery.people)

    @router.get("/gallery")
    async def gallery() -> dict[str, Any]:
        """The models, calibration and false-match rates, and each person's number of samples."""
        return await service.run(lambda: service.gallery.describe() | {"people": service.gallery.sample_counts()})

    @router.get("/audit")
    async def audit(latest: Annotated[int, Query(ge=1, le=100_000)] = 1000) -> list[dict[str, Any]]:
        """Who was enrolled, removed or matched, and when; oldest first."""
        await service.run(service.log_matches)
        return [entry._asdict() for entry in await service.run(service.gallery.audit, latest)]

    @router.get("/role")
    async def role(request: Request) -> dict[str, Role]:
        """What the token may do."""
        return {"role": request.scope["role"]}

    return router
