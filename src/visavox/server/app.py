"""The service put together: guard, routes, pages and error answers."""

import mimetypes
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from visavox.server.guard import Guard, Limits, Site
from visavox.server.refusals import HANDLERS
from visavox.server.routes import api
from visavox.server.service import Service

_FOLDER = Path(__file__).parent / "page"
_PAGES = {"/": "index.html", "/kiosk": "kiosk.html", "/docs": "docs.html"}
_PAGE_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}


def create_app(service: Service, site: Site, limits: Limits) -> FastAPI:
    app = FastAPI(
        title="Visavox",
        version=version("visavox"),
        summary="Recognise people from their face, voice and lip motion.",
        lifespan=service.lifespan,
        exception_handlers=HANDLERS,
        docs_url=None,  # FastAPI's own pages load scripts from other hosts
        redoc_url=None,
        redirect_slashes=False,
        # An OpenTelemetry set-up meant for other programs would otherwise export URLs, and so names.
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
    )
    app.include_router(api(service))
    for suffix, kind in _PAGE_TYPES.items():  # Windows takes these from its registry, where scripts may be plain text
        mimetypes.add_type(kind, suffix)
    app.mount("/page", StaticFiles(directory=_FOLDER))
    for path, file in _PAGES.items():
        app.add_api_route(path, _serving(file), include_in_schema=False)

    @app.get("/healthz", openapi_extra={"security": []})
    def healthz() -> dict[str, str]:
        """Answers while the gallery can be read. Needs no token."""
        service.gallery.describe()
        return {"status": "ok"}

    @app.get("/metrics", response_class=Response)
    async def prometheus() -> Response:
        """Prometheus metrics."""
        return Response(generate_latest(service.metrics.registry), media_type=CONTENT_TYPE_LATEST)

    app.add_middleware(Guard, service.tokens, site, limits)
    app.add_middleware(service.metrics.middleware)
    _declare_token(app.openapi())
    return app


def _serving(file: str) -> Callable[[], Any]:
    async def page() -> FileResponse:
        return FileResponse(_FOLDER / file)

    return page


def _declare_token(description: dict[str, Any]) -> None:
    """The guard checks tokens ahead of the routes, so FastAPI cannot work this out."""
    description["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    description["security"] = [{"token": []}]
