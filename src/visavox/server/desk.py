"""The work behind the routes. It runs on threads, off the event loop."""

import asyncio
import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from fastapi import UploadFile

from visavox import media
from visavox.core import Decision, GalleryError, Modality, Outcome, UnknownPersonError
from visavox.datasets.workers import core_count
from visavox.demo import faces, lips, voices
from visavox.engine.deciding import decide
from visavox.engine.recogniser import Extraction
from visavox.engine.roster import Roster
from visavox.face.picture import template_image
from visavox.gallery.gallery import Gallery
from visavox.server.pictures import pictures
from visavox.server.uploads import saved

Result = TypeVar("Result")


class Desk:
    def __init__(self, gallery: Gallery) -> None:
        self.gallery = gallery
        self._threads = ThreadPoolExecutor(core_count(), "visavox")
        self._unlogged: deque[tuple[str, float]] = deque(maxlen=100_000)
        self._logging = threading.Lock()

    async def run(self, work: Callable[..., Result], *arguments: Any) -> Result:
        return await asyncio.get_running_loop().run_in_executor(self._threads, work, *arguments)

    def warm_up(self) -> None:
        """Load every model and kernel, and the gallery's vectors, so that the first caller does not wait."""
        extractions = self.gallery.extract([faces.scan(0), voices.speech(0), lips.track(0)])
        recogniser = self.gallery.recogniser
        probe = recogniser.pool(extractions)
        recogniser.compare(probe, Roster.of({"": probe}))
        if face := probe.get(Modality.FACE):
            template_image(face, face)
        self.gallery.decide(extractions)

    def close(self) -> None:
        self._threads.shutdown()
        self.log_matches()

    def enroll(self, name: str, uploads: Sequence[UploadFile]) -> dict[str, Any]:
        with saved(uploads) as paths:
            return self.gallery.enroll(name, paths).to_json()

    def query(self, uploads: Sequence[UploadFile], claim: str | None, top: int, drawn: bool) -> dict[str, Any]:
        with saved(uploads) as paths:
            captures = [media.read(path) for path in paths] if drawn else []
            extractions = self.gallery.extract(captures or paths)
        decision = self._decide(extractions, claim, top)
        extra = {"pictures": pictures(self.gallery, decision, captures, extractions)} if drawn else {}
        return decision.to_json() | extra

    def kiosk_query(self, uploads: Sequence[UploadFile], claim: str | None) -> dict[str, Any]:
        """Nothing that guides an impostor: no scores, not which modality failed, nor whether a name is enrolled."""
        with saved(uploads) as paths:
            extractions = self.gallery.extract(paths)
        try:
            full = self._decide(extractions, claim, 1)
        except UnknownPersonError:
            settings = self.gallery.settings
            full = decide(self.gallery.recogniser, extractions, Roster.of({}), settings.verify_rate, settings.required)
        reason = "No match was found." if full.outcome == Outcome.NO_MATCH else full.reason
        return Decision(full.outcome, full.person, reason, set_aside=full.set_aside).to_json()

    def log_matches(self) -> None:
        """Matches are written in batches: a write for each would make every other query wait on the disk."""
        with self._logging:
            batch = [self._unlogged.popleft() for _ in range(len(self._unlogged))]
            try:
                if batch:
                    self.gallery.record_matches(batch)
            except GalleryError as error:
                self._unlogged.extendleft(reversed(batch))
                logging.getLogger("visavox").error("The audit log is behind: %s", error)

    def _decide(self, extractions: Sequence[Extraction], claim: str | None, top: int) -> Decision:
        decision = self.gallery.decide(extractions, claim, top)
        if decision.person:
            self._unlogged.append((decision.person, time.time()))
        return decision
