"""The audit log as the service meets it: written before each answer, and followed by listeners."""

import asyncio
from contextlib import suppress

from visavox.core import Decision, InputError
from visavox.gallery.attempts import Attempt, Result, settle
from visavox.store import Database

_LOOK_AGAIN_S = 0.25  # other servers and programs write too, and cannot wake this one's listeners


class LiveLog:
    """It runs on the event loop alone, so it needs no lock."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._unwritten: list[tuple[Attempt, Result, asyncio.Future[Result]]] = []
        self._writer: asyncio.Task[None] | None = None
        self._news = asyncio.Event()
        self.closing = False

    async def settle(self, attempt: Attempt, result: Result) -> Decision:
        """Returns the decision, or raises the refusal, once it is on the disk."""
        written = asyncio.get_running_loop().create_future()
        self._unwritten.append((attempt, result, written))
        if self._writer is None or self._writer.done():
            self._writer = asyncio.create_task(self._write())
        if isinstance(settled := await asyncio.shield(written), InputError):
            raise settled
        return settled

    async def news(self, patience_s: float) -> None:
        """Returns when the log is worth reading again."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self._news.wait(), min(patience_s, _LOOK_AGAIN_S))

    def release_listeners(self) -> None:
        self.closing = True
        self._wake()

    async def _write(self) -> None:
        """All that arrives during one commit shares the next."""
        while self._unwritten:
            batch, self._unwritten = self._unwritten, []
            try:
                results = await asyncio.to_thread(settle, self._database, [each[:2] for each in batch])
            except Exception as error:
                for _, _, written in batch:
                    written.set_exception(error)
            else:
                for (_, _, written), result in zip(batch, results, strict=True):
                    written.set_result(result)
                self._wake()

    def _wake(self) -> None:
        self._news.set()
        self._news = asyncio.Event()
