"""Fetching one file, with progress, and giving up within seconds on a host that does not answer."""

import logging
import threading
import time
from queue import Empty, SimpleQueue

LARGEST_BYTES = 500_000_000  # a gallery carries its models, and SQLite's limit on a value is twice this
_CHUNK_BYTES = 1 << 14


class HostError(OSError):
    """The host cannot be reached, so its other files cannot either."""


def download(url: str, title: str, patience_s: float, token: str | None = None) -> bytes:
    """Waits so long for the answer, and then for each chunk. Raises `OSError` with a short cause."""
    import requests

    arrivals: SimpleQueue = SimpleQueue()  # the length, each chunk, then None; or an error
    abandoned = threading.Event()

    def receive() -> None:
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        try:
            with requests.get(url, headers=headers, stream=True, timeout=2 * patience_s) as answer:
                if not answer.ok:
                    return arrivals.put(OSError(f"the host answered {answer.status_code}"))
                arrivals.put(int(answer.headers.get("Content-Length", 0)))
                for chunk in answer.iter_content(_CHUNK_BYTES):
                    if abandoned.is_set():
                        break
                    arrivals.put(chunk)
            arrivals.put(None)
        except (OSError, ValueError) as error:
            arrivals.put(HostError(f"the connection failed with {type(error).__name__}"))

    # A socket's timeout covers neither the lookup of a name, nor a host's many addresses, nor a trickle.
    threading.Thread(target=receive, daemon=True).start()
    try:
        return _gather(arrivals, title, patience_s)
    except Empty:
        raise HostError("the host does not answer") from None
    finally:
        abandoned.set()


def _gather(arrivals: SimpleQueue, title: str, patience_s: float) -> bytes:
    log, content, length, shown = logging.getLogger("visavox"), bytearray(), 0, time.monotonic()
    while (arrived := arrivals.get(timeout=patience_s)) is not None:
        if isinstance(arrived, OSError):
            raise arrived
        if isinstance(arrived, int):
            length = arrived
            log.info("Downloading %s%s. This happens once.", title, f" ({length / 1e6:.1f} MB)" if length else "")
        else:
            content += arrived
        if max(length, len(content)) > LARGEST_BYTES:
            raise OSError(f"it is larger than the limit of {LARGEST_BYTES // 10**6} MB")
        if time.monotonic() - shown > 2:
            shown = time.monotonic()
            log.info("  %.1f MB%s", len(content) / 1e6, f", {len(content) / length:.0%}" if length else "")
    return bytes(content)
