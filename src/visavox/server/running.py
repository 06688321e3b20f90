"""Starting and stopping the service."""

import gc
import os
import secrets
import signal
import socket
import sys
from collections.abc import Collection
from ipaddress import ip_address

import uvicorn

from visavox.core import InputError
from visavox.gallery.gallery import Gallery
from visavox.server.app import create_app
from visavox.server.guard import Access, Limits, Role

_VARIABLES = {Role.ADMIN: "VISAVOX_TOKEN", Role.KIOSK: "VISAVOX_KIOSK_TOKEN"}


def run(path: str, host: str, port: int, host_names: Collection[str], limits: Limits) -> None:
    tokens = {role: os.environ.get(name, "").strip() or secrets.token_urlsafe(24) for role, name in _VARIABLES.items()}
    if tokens[Role.ADMIN] == tokens[Role.KIOSK]:
        raise InputError(_VARIABLES[Role.KIOSK], f"must differ from {_VARIABLES[Role.ADMIN]}")
    with _bound(host, port) as listener, Gallery(path) as gallery:
        address, port = listener.getsockname()[:2]
        app = create_app(gallery, Access(tokens, host_names, not ip_address(address).is_loopback), limits)
        gc.freeze()  # later collections pass over the models and libraries
        listener.listen()
        # Uvicorn finishes its requests, then raises the signal again; that is a clean stop, not a death.
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, lambda *_: sys.exit(0))
        _announce(gallery.database.name, address, port, tokens)
        # No access log: its URLs would keep the names of people who are later removed.
        config = uvicorn.Config(app, log_level="warning", access_log=False, ws="none", timeout_graceful_shutdown=30)
        uvicorn.Server(config).run([listener])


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


def _announce(path: str, address: str, port: int, tokens: dict[Role, str]) -> None:
    shown = "localhost" if ip_address(address).is_unspecified else f"[{address}]" if ":" in address else address
    for role, label in ((Role.ADMIN, f"Serving {path} at"), (Role.KIOSK, "For kiosks, which can only ask:")):
        # The token rides in the fragment, which browsers never send. One that the user set stays out of logs.
        given = os.environ.get(_VARIABLES[role], "").strip()
        ending = f" (the token is {_VARIABLES[role]})" if given else f"#token={tokens[role]}"
        print(f"{label} http://{shown}:{port}/{ending}", flush=True)
