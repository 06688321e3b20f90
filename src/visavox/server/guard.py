"""What every request passes before its body is read: host, origin, token, rate, queue and size."""

import asyncio
import secrets
import time
from collections.abc import Collection
from dataclasses import dataclass
from enum import StrEnum
from ipaddress import ip_address

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_GUARDED = ("/v1/", "/metrics")
_OPEN_TO_KIOSKS = ("/v1/identify", "/v1/verify/", "/v1/role", "/metrics")
_BURST_S = 4
_STALL_S = 60
_RESPONSE_HEADERS = [
    (b"content-security-policy", b"default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'"),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"no-referrer"),
    (b"cache-control", b"no-store"),
]


class Role(StrEnum):
    ADMIN = "admin"
    KIOSK = "kiosk"  # may only ask, and sees no scores


@dataclass(frozen=True)
class Access:
    tokens: dict[Role, str]
    host_names: Collection[str] = ()  # beside localhost
    any_address: bool = False  # accept any IP address as the Host, not only loopback ones


@dataclass(frozen=True)
class Limits:
    body_bytes: int
    in_flight: int  # requests being read, queued or worked on
    per_second: float  # for each token


class _Allowance:
    """A token bucket."""

    def __init__(self, per_second: float) -> None:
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

    def __init__(self, app: ASGIApp, access: Access, limits: Limits) -> None:
        self._app, self._access, self._limits = app, access, limits
        self._host_names = {name.lower() for name in access.host_names}
        self._allowances = {role: _Allowance(limits.per_second) for role in Role}
        self._in_flight = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_RESPONSE_HEADERS]
            await send(message)

        try:
            self._admit(scope, Headers(scope=scope))
        except HTTPException as refusal:
            response = JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)
            return await response(scope, receive, send_with_headers)
        counted = "role" in scope  # callers without a token must not be able to fill the queue
        self._in_flight += counted
        try:
            return await self._app(scope, self._limited(receive), send_with_headers)
        finally:
            self._in_flight -= counted

    def _admit(self, scope: Scope, headers: Headers) -> None:
        self._check_site(headers.get("host", "").lower(), headers.get("origin"))
        if not scope["path"].startswith(_GUARDED):
            return
        role = self._role(headers.get("authorization", ""))
        if role == Role.KIOSK and not scope["path"].startswith(_OPEN_TO_KIOSKS):
            raise HTTPException(403, "the kiosk token can only identify and verify")
        if self._in_flight >= self._limits.in_flight:
            raise HTTPException(429, f"{self._in_flight} requests are waiting already", {"Retry-After": "1"})
        if not self._allowances[role].spend():
            raise HTTPException(429, f"more than {self._limits.per_second:g} requests a second", {"Retry-After": "1"})
        self._check_size(int(headers.get("content-length", 0)))
        scope["role"] = role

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
            return ip_address(name.strip("[]")).is_loopback or self._access.any_address
        except ValueError:
            return False

    def _role(self, authorization: str) -> Role:
        scheme, _, offered = authorization.partition(" ")
        for role, token in self._access.tokens.items():
            if scheme.lower() == "bearer" and secrets.compare_digest(offered.encode("latin-1"), token.encode()):
                return role
        raise HTTPException(401, "the bearer token is missing or wrong", {"WWW-Authenticate": "Bearer"})

    def _check_size(self, size: int) -> None:
        if size > self._limits.body_bytes:
            raise HTTPException(413, f"the upload is larger than {self._limits.body_bytes / 2**20:g} MB")

    def _limited(self, receive: Receive) -> Receive:
        """A chunked body states no length, so it is counted as it comes."""
        received = 0

        async def receive_within_limits() -> Message:
            nonlocal received
            try:
                async with asyncio.timeout(_STALL_S):
                    message = await receive()
            except TimeoutError as error:
                raise HTTPException(408, f"the upload stalled for {_STALL_S} s") from error
            received += len(message.get("body", b""))
            self._check_size(received)
            return message

        return receive_within_limits


def _without_port(host: str) -> str:
    name, colon, port = host.rpartition(":")
    return name if colon and port.isdigit() else host
