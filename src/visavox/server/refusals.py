"""Errors as answers, and the refusal of inputs that a route would otherwise ignore."""

from dataclasses import dataclass, field
from typing import Any

from fastapi import Request, Response
from fastapi.exception_handlers import http_exception_handler
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from visavox.core import (
    DoubtfulEnrolmentError,
    GalleryError,
    InputError,
    MissingExtraError,
    UnknownKeyError,
    UnknownPersonError,
    UnknownSampleError,
)
from visavox.gallery.attempts import WaitError
from visavox.server.uploads import FilesError, disk_fault


@dataclass
class FileProblem:
    source: str
    reason: str


@dataclass
class Problem:
    detail: str
    files: list[FileProblem] = field(default_factory=list)
    forceable: bool = False
    existing: str | None = None


_MEANINGS = {
    400: "The request is malformed, or its Host is unknown.",
    401: "The bearer token is missing, wrong or revoked.",
    403: "This key cannot do this, or the Origin is another site.",
    404: "There is no such person, sample or key.",
    413: "The upload is too large.",
    422: "A file, a value or a challenge cannot be used, or a field is unknown.",
    429: "Too many requests or failed tries; try again after Retry-After seconds.",
    503: "The gallery or the temporary folder cannot be read or written.",
}
PROBLEMS: dict[int | str, Any] = {code: {"model": Problem, "description": why} for code, why in _MEANINGS.items()}


async def refuse_unknown_inputs(request: Request) -> None:
    """A mistyped filter or consent must not pass for one that was applied."""
    described = request.app.openapi()
    operation = described["paths"][request.scope["route"].path_format][request.method.lower()]
    parameters = [each["name"] for each in operation.get("parameters", ()) if each["in"] == "query"]
    _refuse_others(request.query_params.multi_items(), parameters, "query parameters")
    content = operation.get("requestBody", {}).get("content", {})
    if form := content.get("multipart/form-data"):
        fields = described["components"]["schemas"][form["schema"]["$ref"].rpartition("/")[2]]["properties"]
        _refuse_others((await request.form()).multi_items(), list(fields), "form fields")
    elif not content and (await request.body()).strip() not in (b"", b"{}"):
        raise InputError("body", "this route takes none")


def _refuse_others(given: list[tuple[str, Any]], known: list[str], kind: str) -> None:
    seen = set()
    for name, _ in given:
        if name not in known:
            raise InputError(ascii(name[:80]), f"unknown; this route's {kind} are: {', '.join(known) or 'none'}")
        if name in seen and name != "files":
            raise InputError(name, "give it only once")
        seen.add(name)


async def _input(request: Request, error: InputError) -> Response:
    match error:
        case GalleryError():
            return JSONResponse({"detail": error.cause}, 503)  # clients need not learn the path
        case UnknownPersonError() | UnknownSampleError() | UnknownKeyError():
            return JSONResponse({"detail": str(error)}, 404)
        case WaitError():
            return JSONResponse({"detail": error.cause}, 429, {"Retry-After": str(error.seconds)})
        case DoubtfulEnrolmentError():
            return JSONResponse({"detail": str(error), "forceable": True, "existing": error.existing}, 422)
        case FilesError():
            files = [{"source": source, "reason": reason} for source, reason in error.causes]
            return JSONResponse({"detail": str(error), "files": files}, 422)
    return JSONResponse({"detail": str(error)}, 422)


async def _invalid(request: Request, error: RequestValidationError) -> Response:
    place, message = error.errors()[0]["loc"][:2][-1], error.errors()[0]["msg"]
    cause = "send the captures as uploads in the multipart field 'files'" if place == "files" else message
    return JSONResponse({"detail": f"{place}: {cause}".encode(errors="replace").decode()}, 422)


async def _http(request: Request, error: HTTPException) -> Response:
    """FastAPI blames the client for any failure while it reads a form."""
    unsaved = error.status_code == 400 and isinstance(error.__cause__, OSError)
    return await http_exception_handler(request, disk_fault(error.__cause__) if unsaved else error)  # type: ignore[arg-type]


async def _uninstalled(request: Request, error: MissingExtraError) -> Response:
    return JSONResponse({"detail": str(error)}, 503)


HANDLERS: dict[Any, Any] = {
    InputError: _input,
    RequestValidationError: _invalid,
    HTTPException: _http,
    MissingExtraError: _uninstalled,
}
