"""The command that serves a gallery."""

from typing import Annotated

import typer

from visavox.cli.options import DEFAULT_GALLERY, GalleryOption
from visavox.core import require


def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8000,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    public_host: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A host name that clients use, as behind a proxy.")
    ] = None,
    max_upload_mb: Annotated[int, typer.Option(min=1, help="The largest request.")] = 256,
    max_queue: Annotated[int, typer.Option(min=1, help="Each key's requests at once, waiting ones included.")] = 64,
    max_rate: Annotated[float, typer.Option(min=0.01, help="Requests a second for each key.")] = 2000,
    gallery: GalleryOption = DEFAULT_GALLERY,
) -> None:
    """Serve the HTTP API, the front desk's page and the kiosk's."""
    require("fastapi", "serve")
    from visavox.server.guard import Limits
    from visavox.server.running import run

    run(gallery, host, port, public_host or (), Limits(max_upload_mb * 2**20, max_queue, max_rate))
