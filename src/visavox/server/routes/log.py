"""Reading and following the audit log."""

import asyncio
import time
from dataclasses import make_dataclass
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import JSONResponse

from visavox.core.names import clean_name
from visavox.gallery.log import EVERY_ENTRY, as_csv
from visavox.server.guard import authenticate
from visavox.server.routes.inputs import LARGEST_ID
from visavox.server.service import Service
from visavox.store import AuditEntry

Moment = Annotated[str | None, Query(description="Such as 2030-12-31 or 2030-12-31T17:00Z.")]

_AT_ONCE = 1000
_ENTRIES = list[make_dataclass("Entry", AuditEntry.__annotations__.items())]  # type: ignore[misc, valid-type]
_CSV_HEADERS = {"Content-Disposition": 'attachment; filename="audit.csv"'}


def add_routes(router: APIRouter, service: Service) -> None:
    gallery = service.gallery

    @router.get("/audit", response_model=_ENTRIES)
    def audit(
        latest: Annotated[int | None, Query(ge=1, le=100_000, description="1,000 by default; as CSV, all.")] = None,
        person: Annotated[str | None, Query(description="Whom it concerns.")] = None,
        key: Annotated[str | None, Query(description="The name of the key that asked.")] = None,
        outcome: Annotated[str | None, Query(description="match, no_match, inconclusive or refused.")] = None,
        since: Moment = None,
        until: Moment = None,
        form: Annotated[Literal["json", "csv"], Query(alias="format", description="json or csv.")] = "json",
    ) -> Response:
        """The latest changes and decisions that pass every filter, oldest first."""
        most, key = latest or (EVERY_ENTRY if form == "csv" else _AT_ONCE), key and clean_name(key)
        entries = gallery.audit(most, person=person, key=key, outcome=outcome, since=since, until=until)
        return Response(as_csv(entries), 200, _CSV_HEADERS, "text/csv") if form == "csv" else _as_json(entries)

    @router.get("/events", response_model=_ENTRIES)
    async def events(
        request: Request,
        after: Annotated[int, Query(ge=0, le=LARGEST_ID, description="The last `id` that you have seen.")] = 0,
        wait: Annotated[float, Query(ge=0, le=300, description="Seconds to wait if there is nothing yet.")] = 0,
    ) -> Response:
        """The next entries of the audit log, oldest first, and up to 1,000 at a time."""
        end = time.monotonic() + wait
        while not (entries := await asyncio.to_thread(gallery.audit, _AT_ONCE, after=after)):
            if time.monotonic() >= end or service.log.closing or await request.is_disconnected():
                break
            await service.log.news(end - time.monotonic())
        await authenticate(service.tokens, request.scope)  # it may have been revoked meanwhile
        return _as_json(entries)


def _as_json(entries: list[AuditEntry]) -> JSONResponse:
    return JSONResponse([entry._asdict() for entry in entries])
