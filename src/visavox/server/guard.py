"""What every request passes before its body is read: host, origin, token, rate, queue and size."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from ipaddress import ip_address

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from visavox.core import GalleryError
from visavox.gallery.access import Key, Role
from visavox.server.tokens import Tokens

_GUARDED = ("/v1/", "/metrics")
_ASKING = ("/v1/identify", "/v1/verify/", "/v1/challenges", "/v1/role", "/metrics")
_REACH = {
    Role.ADMIN: (_GUARDED, ""),
    Role.KIOSK: (_ASKING, "a kiosk's key can only identify and verify"),
    Role.ATTENDED: (_ASKING, "a kiosk's key can only identify and verify"),
    Role.EVENTS: (("/v1/events",), "a listener's key can only follow /v1/events"),
}
_BURST_S = 4
_STALL_S = 60
_TRUSTED_S = 0.1  # a key is checked again after an upload that took longer
_RESPONSE_HEADERS = [
    (b"content-security-policy", b"default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'"),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"no-referrer"),
    (b"cache-control", b"no-store"),
]


@dataclass(frozen=True)
class Site:
    host_names: Collection[str] = ()  # beside localhost
    any_address: bool = False  # accept any IP address as the Host, not only loopback ones


@dataclass(frozen=True)
class Limits:
    body_bytes: int
    in_flight: int  # each key's requests being read, queued or worked on
    per_second: float  # for each key


class _Allowance:
    """One key's token bucket, and its requests under way. No key can use up another's."""

    def __init__(self, per_second: float) -> None:
        self.in_flight = 0
        self._per_second = per_second
        self._left = self._most = max(1, per_second * _BURST_S)
        self._counted_at = time.monotonic()

    def spend(self) -> bool:
        now = time.monotonic()
        self._left = min(self._most, self._left + (now - self._counted_at) * self._per_second)
        self._counted_at = now
        if self._left < 1:
            return False
        self._left -= 1
        return True


class Guard:
    """ASGI middleware. It runs on the event loop alone, so its counts need no lock."""

    def __init__(self, app: ASGIApp, tokens: Tokens, site: Site, limits: Limits) -> None:
        self._app, self._tokens, self._site, self._limits = app, tokens, site, limits
        self._host_names = {name.lower() for name in site.host_names}
        self._allowances = defaultdict[str, _Allowance](lambda: _Allowance(limits.per_second))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_RESPONSE_HEADERS]
            await send(message)

        try:
            allowance = await self._admit(scope, Headers(scope=scope))
        except HTTPException as refusal:
            response = JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)
            return await response(scope, receive, send_with_headers)
        if allowance is None:
            return await self._app(scope, receive, send_with_headers)
        allowance.in_flight += 1
        try:
            return await self._app(scope, self._limited(scope, receive), send_with_headers)
        finally:
            allowance.in_flight -= 1

    async def _admit(self, scope: Scope, headers: Headers) -> _Allowance | None:
        """None for what needs no key."""
        self._check_site(headers.get("host", "").lower(), headers.get("origin"))
        if not scope["path"].startswith(_GUARDED):
            return None
        scope["key"] = key = await authenticate(self._tokens, scope)
        paths, refusal = _REACH[key.role]
        if not scope["path"].startswith(paths):
            raise HTTPException(403, refusal)
        allowance = self._allowances[key.name]
        if allowance.in_flight >= self._limits.in_flight:
            raise HTTPException(429, f"{allowance.in_flight} requests are waiting already", {"Retry-After": "1"})
        if not allowance.spend():
            raise HTTPException(429, f"more than {self._limits.per_second:g} requests a second", {"Retry-After": "1"})
        self._check_size(int(headers.get("content-length", 0)))
        return allowance

    def _check_site(self, host: str, origin: str | None) -> None:
        """Another site's page could otherwise reach this one through the user's browser."""
        name = _without_port(host)
        if name != "localhost" and name not in self._host_names and not self._is_own_address(name):
            raise HTTPException(400, "unknown Host; name it with visavox serve --public-host")
        if origin is not None:
            site = origin.lower().partition("://")[2]
            if site != host and site not in self._host_names:
                raise HTTPException(403, "requests from other sites' pages are refused")

    def _is_own_address(self, name: str) -> bool:
        try:
            return ip_address(name.strip("[]")).is_loopback or self._site.any_address
        except ValueError:
            return False

    def _check_size(self, size: int) -> None:
        if size > self._limits.body_bytes:
            raise HTTPException(413, f"the upload is larger than {self._limits.body_bytes / 2**20:g} MB")

    def _limited(self, scope: Scope, receive: Receive) -> Receive:
        """A chunked body states no length, so it is counted as it comes."""
        received, begun = 0, time.monotonic()

        async def receive_within_limits() -> Message:
            nonlocal received
            try:
                async with asyncio.timeout(_STALL_S):
                    message = await receive()
            except TimeoutError as error:
                raise HTTPException(408, f"the upload stalled for {_STALL_S} s") from error
            received += len(message.get("body", b""))
            self._check_size(received)
            if received and not message.get("more_body") and time.monotonic() - begun > _TRUSTED_S:
                await authenticate(self._tokens, scope)
            return message

        return receive_within_limits


def bearer(scope: Scope) -> str:
    scheme, _, token = Headers(scope=scope).get("authorization", "").partition(" ")
    return token if scheme.lower() == "bearer" else ""


async def authenticate(tokens: Tokens, scope: Scope) -> Key:
    try:
        key = await tokens.key(bearer(scope))
    except GalleryError as error:
        raise HTTPException(503, error.cause) from error
    if key is None:
        raise HTTPException(401, "the bearer token is missing or wrong", {"WWW-Authenticate": "Bearer"})
    return key


def _without_port(host: str) -> str:
    name, colon, port = host.rpartition(":")
    return name if colon and port.isdigit() else host
