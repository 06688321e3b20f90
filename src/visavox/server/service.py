"""What the routes share: the gallery, the threads that work on it, and a query's way from key to log."""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import Any, TypeVar

from visavox.core import Decision, GalleryError, InputError, Outcome, ReadOnlyGalleryError
from visavox.datasets.workers import core_count
from visavox.gallery import attempts
from visavox.gallery.access import Key, Role
from visavox.gallery.attempts import Attempt
from visavox.gallery.gallery import Gallery
from visavox.server.answers import Answer, Query, full_answer, kiosk_answer
from visavox.server.log import LiveLog
from visavox.server.metrics import Metrics
from visavox.server.tokens import Tokens

Result = TypeVar("Result")

_TIDY_EVERY_S = 2
_BEAT_S = 0.1
_UNCHALLENGED = Decision(
    Outcome.INCONCLUSIVE, None, "This kiosk must ask for a challenge, and have its phrase spoken, with each try."
)


class Service:
    def __init__(self, gallery: Gallery) -> None:
        self.gallery, self.metrics = gallery, Metrics()
        self.tokens, self.log = Tokens(gallery.database), LiveLog(gallery.database)
        self._for_admins, self._for_kiosks = (ThreadPoolExecutor(core_count(), "visavox") for _ in range(2))
        self._turns = defaultdict[str, asyncio.Semaphore](lambda: asyncio.Semaphore(2 * core_count()))

    async def run(self, key: Key, work: Callable[..., Result], *arguments: Any) -> Result:
        """Administrators have threads of their own, and a key's backlog waits outside the queue that others share."""
        threads = self._for_admins if key.role == Role.ADMIN else self._for_kiosks
        async with self._turns[key.name]:
            return await asyncio.get_running_loop().run_in_executor(threads, work, *arguments)

    async def ask(self, key: Key, query: Query, challenge: str | None) -> dict[str, Any]:
        begun, attempt = time.monotonic(), Attempt(key, query.claim, challenge)
        try:
            decision, shown = await self._answer(attempt, query)
        except GalleryError:
            raise
        except InputError as refusal:
            await self._settle(attempt, refusal)
            raise
        if (settled := await self._settle(attempt, decision)) is None:
            shown["notes"].append("This decision is not logged, as the gallery is read-only.")
        elif settled is not decision:
            shown = settled.to_json()
        if key.role != Role.ADMIN and query.claim is not None and shown["person"] is None:
            await asyncio.sleep((begun - time.monotonic()) % _BEAT_S)  # or an unknown name would be answered sooner
        self.metrics.decisions.labels(shown["outcome"]).inc()
        return shown

    async def _answer(self, attempt: Attempt, query: Query) -> Answer:
        role = attempt.key.role
        if role != Role.ADMIN or attempt.challenge:
            phrase = await asyncio.to_thread(attempts.admit, self.gallery.database, attempt)
            query = replace(query, phrase=phrase or query.phrase)
        if role == Role.KIOSK and attempt.challenge is None:
            return _UNCHALLENGED, _UNCHALLENGED.to_json()
        return await self.run(attempt.key, full_answer if role == Role.ADMIN else kiosk_answer, self.gallery, query)

    async def _settle(self, attempt: Attempt, result: attempts.Result) -> Decision | None:
        """Only an administrator may go unlogged: a lock-out and a challenge both need the write."""
        try:
            return await self.log.settle(attempt, result)
        except ReadOnlyGalleryError:
            if attempt.key.role != Role.ADMIN or attempt.challenge:
                raise
            return None

    @asynccontextmanager
    async def lifespan(self, app: object) -> AsyncIterator[None]:
        tidying = asyncio.create_task(self._keep_tidy())
        yield
        tidying.cancel()
        for threads in (self._for_admins, self._for_kiosks):
            threads.shutdown()

    async def _keep_tidy(self) -> None:
        reported = None
        while True:
            try:
                await asyncio.to_thread(self.gallery.tidy)
                await asyncio.to_thread(attempts.forget_old, self.gallery.database)
                reported = None
            except GalleryError as error:
                if error.cause != reported:
                    logging.getLogger("visavox").error("Expired people and old entries cannot be erased: %s", error)
                reported = error.cause
            await asyncio.sleep(_TIDY_EVERY_S)
