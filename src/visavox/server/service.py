"""The work behind the routes. It runs on threads, off the event loop."""

import asyncio
import base64
import io
import logging
import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

from fastapi import UploadFile
from PIL import Image

from visavox.core import Decision, Family, GalleryError, Outcome, Template, UnknownPersonError
from visavox.datasets.workers import core_count
from visavox.demo import faces, lips, voices
from visavox.engine.extraction import Extraction
from visavox.engine.pictures import pictures
from visavox.engine.roster import Roster
from visavox.gallery.gallery import Gallery
from visavox.server.uploads import saved

Result = TypeVar("Result")


class Service:
    def __init__(self, gallery: Gallery) -> None:
        self.gallery = gallery
        self._threads = ThreadPoolExecutor(core_count(), "visavox")
        self._unlogged: deque[tuple[str, str, None]] = deque(maxlen=100_000)
        self._logging = threading.Lock()

    async def run(self, work: Callable[..., Result], *arguments: Any) -> Result:
        return await asyncio.get_running_loop().run_in_executor(self._threads, work, *arguments)

    def warm_up(self) -> None:
        """Load every model and kernel, and the gallery's vectors, so that the first caller does not wait."""
        extractions = self.gallery.extract([faces.scan(0), voices.speech(0), lips.track(0)], keep_samples=True)
        recogniser = self.gallery.recogniser
        for model in recogniser.held:
            model.matcher()
        probe = recogniser.pool(extractions)
        recogniser.evidence(probe, Roster.of({"": probe}))
        pictures(extractions, probe.get)
        self.gallery.identify(extractions)

    def close(self) -> None:
        self._threads.shutdown()
        self.log_matches()

    def enroll(self, name: str, uploads: Sequence[UploadFile]) -> dict[str, Any]:
        with saved(uploads) as paths:
            return self.gallery.enroll(name, paths).to_json()

    def query(self, uploads: Sequence[UploadFile], claim: str | None, top: int, drawn: bool) -> dict[str, Any]:
        with saved(uploads) as paths:
            extractions = self.gallery.extract(paths, keep_samples=drawn)
        decision = self._decide(extractions, claim, top)
        return decision.to_json() | ({"pictures": self._pictures(decision, extractions)} if drawn else {})

    def kiosk_query(self, uploads: Sequence[UploadFile], claim: str | None) -> dict[str, Any]:
        """Nothing that guides an impostor: no scores, not which modality failed, nor whether a name is enrolled."""
        with saved(uploads) as paths:
            extractions = self.gallery.extract(paths)
        try:
            full = self._decide(extractions, claim, 1)
        except UnknownPersonError:
            question = self.gallery.settings.question(verifying=True)
            full, _ = self.gallery.recogniser.recognise(extractions, Roster.of({}), question)
        reason = "No match was found." if full.outcome == Outcome.NO_MATCH else full.reason
        return Decision(full.outcome, full.person, reason, set_aside=full.set_aside).to_json()

    def log_matches(self) -> None:
        """Matches are written in batches: a write for each would make every other query wait on the disk."""
        with self._logging:
            batch = [self._unlogged.popleft() for _ in range(len(self._unlogged))]
            try:
                if batch:
                    self.gallery.record_decisions(batch)
            except GalleryError as error:
                self._unlogged.extendleft(reversed(batch))
                logging.getLogger("visavox").error("The audit log is behind: %s", error)

    def _decide(self, extractions: Sequence[Extraction], claim: str | None, top: int) -> Decision:
        decision = self.gallery.identify(extractions, top) if claim is None else self.gallery.verify(claim, extractions)
        if decision.person:
            self._unlogged.append((decision.outcome, decision.person, None))
        return decision

    def _pictures(self, decision: Decision, extractions: Sequence[Extraction]) -> dict[str, Any]:
        def reference(family: Family) -> Template | None:
            with suppress(UnknownPersonError, IndexError):  # removed meanwhile, or enrolled without this modality
                return self.gallery.templates(decision.candidates[0].person, family)[0]
            return None

        drawn = pictures(extractions, reference)
        return {name: _data_url(each) if isinstance(each, Image.Image) else each for name, each in drawn.items()}


def _data_url(image: Image.Image) -> str:
    buffer = io.BytesIO()
    image.save(buffer, "PNG")
    return f"data:image/png;base64,{base64.b64encode(buffer.getvalue()).decode()}"
