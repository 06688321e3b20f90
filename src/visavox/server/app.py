"""The service put together: guard, routes, page and error answers."""

import asyncio
import mimetypes
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from visavox.core import GalleryError, InputError, UnknownPersonError
from visavox.gallery.gallery import Gallery
from visavox.server.guard import Access, Guard, Limits
from visavox.server.metrics import Metrics
from visavox.server.routes import api
from visavox.server.service import Service

_PAGE = Path(__file__).parent / "page"
_PAGE_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_AUDIT_DELAY_S = 1
_STATUS = {UnknownPersonError: 404, GalleryError: 503, InputError: 422}


def create_app(gallery: Gallery, access: Access, limits: Limits) -> FastAPI:
    service, metrics = Service(gallery), Metrics()
    service.warm_up()
    app = FastAPI(
        title="Visavox",
        version=version("visavox"),
        summary="Recognise people from 3D face shape, voice and 3D lip motion.",
        lifespan=lambda _: _keeping_audit(service),
        exception_handlers={InputError: _refuse_input, RequestValidationError: _refuse_request},
        docs_url=None,  # FastAPI's own pages load scripts from other hosts
        redoc_url=None,
        redirect_slashes=False,
        # An OpenTelemetry set-up meant for other programs would otherwise export URLs, and so names.
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
    )
    app.include_router(api(service, metrics))
    for suffix, kind in _PAGE_TYPES.items():  # Windows takes these from its registry, where scripts may be plain text
        mimetypes.add_type(kind, suffix)
    app.mount("/page", StaticFiles(directory=_PAGE))

    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(_PAGE / "index.html")

    @app.get("/docs", include_in_schema=False)
    async def docs() -> FileResponse:
        return FileResponse(_PAGE / "docs.html")

    @app.get("/healthz", openapi_extra={"security": []})
    def healthz() -> dict[str, str]:
        """Answers while the gallery can be read. Needs no token."""
        gallery.describe()
        return {"status": "ok"}

    @app.get("/metrics", response_class=Response)
    async def prometheus() -> Response:
        """Prometheus metrics."""
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    app.add_middleware(Guard, access, limits)
    app.add_middleware(metrics.middleware)
    _declare_token(app.openapi())
    return app


@asynccontextmanager
async def _keeping_audit(service: Service) -> AsyncIterator[None]:
    async def keep() -> None:
        while True:
            await asyncio.sleep(_AUDIT_DELAY_S)
            await service.run(service.log_matches)

    keeping = asyncio.create_task(keep())
    yield
    keeping.cancel()
    service.close()


def _declare_token(description: dict[str, Any]) -> None:
    """The guard checks tokens ahead of the routes, so FastAPI cannot work this out."""
    description["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    description["security"] = [{"token": []}]


async def _refuse_input(request: Request, error: InputError) -> JSONResponse:
    detail = error.cause if isinstance(error, GalleryError) else str(error)  # clients need not learn the path
    return JSONResponse({"detail": detail}, _STATUS[type(error)])


async def _refuse_request(request: Request, error: RequestValidationError) -> JSONResponse:
    place, message = error.errors()[0]["loc"][:2][-1], error.errors()[0]["msg"]
    cause = "send the captures as uploads in the multipart field 'files'" if place == "files" else message
    return JSONResponse({"detail": f"{place}: {cause}"}, 422)
