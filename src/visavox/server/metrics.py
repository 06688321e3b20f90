"""Counts and times for Prometheus. Labels name routes, never people."""

import time

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector
from starlette.types import ASGIApp, Message, Receive, Scope, Send


class Metrics:
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        self.decisions = Counter("visavox_decisions", "Decisions given.", ["outcome"], registry=self.registry)
        self._seconds = Histogram(
            "visavox_request_seconds", "Time to answer a request.", ["route", "status"], registry=self.registry
        )

    def middleware(self, app: ASGIApp) -> ASGIApp:
        async def timed(scope: Scope, receive: Receive, send: Send) -> None:
            start = time.perf_counter()

            async def send_and_count(message: Message) -> None:
                if message["type"] == "http.response.start":
                    route = getattr(scope.get("endpoint"), "__name__", "other")
                    self._seconds.labels(route, message["status"]).observe(time.perf_counter() - start)
                await send(message)

            await app(scope, receive, send_and_count)

        return timed
