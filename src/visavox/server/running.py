"""Starting and stopping the service."""

import gc
import signal
import socket
import sys
import tempfile
from collections.abc import Collection
from ipaddress import ip_address

import uvicorn

from visavox.core import InputError
from visavox.gallery.access import ADMIN_VARIABLE, KIOSK_VARIABLE
from visavox.gallery.gallery import Gallery
from visavox.server.app import create_app
from visavox.server.guard import Limits, Site
from visavox.server.service import Service
from visavox.server.tokens import set_by_user
from visavox.server.warming import warm_up


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, service: Service) -> None:
        super().__init__(config)
        self._service = service

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._service.log.release_listeners()  # Uvicorn waits for every request to end
        await super().shutdown(sockets)


def run(path: str, host: str, port: int, host_names: Collection[str], limits: Limits) -> None:
    tempfile.gettempdir()  # chosen now: once the disk is full, Python would pick another folder
    with _bound(host, port) as listener, Gallery(path) as gallery:
        address, port = listener.getsockname()[:2]
        service = Service(gallery)
        warm_up(gallery)
        app = create_app(service, Site(host_names, not ip_address(address).is_loopback), limits)
        gc.freeze()  # later collections pass over the models and libraries
        listener.listen()
        # Uvicorn finishes its requests, then raises the signal again; that is a clean stop, not a death.
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, lambda *_: sys.exit(0))
        _announce(service, address, port)
        # No access log: its URLs would keep the names of people who are later removed.
        config = uvicorn.Config(app, log_level="warning", access_log=False, ws="none", timeout_graceful_shutdown=30)
        _Server(config, service).run([listener])


def _bound(host: str, port: int) -> socket.socket:
    """Bound before the models load, so that a port in use is reported at once."""
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, proto=socket.IPPROTO_TCP)
    try:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind((host, port))
    except OSError as error:
        listener.close()
        raise InputError(f"{host}:{port}", f"cannot listen here: {error.strerror}") from error
    return listener


def _announce(service: Service, address: str, port: int) -> None:
    """A token rides in the fragment, which browsers never send. One that the user set stays out of logs."""
    shown = "localhost" if ip_address(address).is_unspecified else f"[{address}]" if ":" in address else address
    url, tokens = f"http://{shown}:{port}/", service.tokens
    admin = f"#token={tokens.link} (the link works once; the token is {tokens.admin})"
    kiosk = f"#token={tokens.kiosk} (it ends with the service; for one that lasts: visavox keys add NAME)"
    admin, kiosk = (
        f" (the token is {variable})" if set_by_user(variable) else generated
        for variable, generated in ((ADMIN_VARIABLE, admin), (KIOSK_VARIABLE, kiosk))
    )
    print(f"Serving {service.gallery.database.name} at {url}{admin}")
    print(f"For kiosks, which can only ask: {url}{kiosk}", flush=True)
