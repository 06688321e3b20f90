"""A private place to write an output until it is whole, held by one writer at a time."""

import errno
import hashlib
import os
import shutil
import signal
import sys
import tempfile
import threading
import time
import unicodedata
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from visavox.core.errors import InputError

_LOCKS = ".visavox-" + "[0-9a-f]" * 16 + ".lock"
_TRIES, _PAUSE_S = 4, 0.03  # a writer who is only clearing leftovers holds a lock for a moment
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class _Terminated(BaseException):
    """SIGTERM, on its way through the blocks that tidy up."""


@contextmanager
def drafting(target: Path, shown_as: Path) -> Iterator[Path]:
    """An empty folder beside `target`, which is gone afterwards. Errors in it name `shown_as`."""
    key = unicodedata.normalize("NFC", target.name).casefold()  # some disks take all spellings for one name
    lock = target.with_name(f".visavox-{hashlib.sha256(os.fsencode(key)).hexdigest()[:16]}.lock")
    with unwinding_on_sigterm(), ExitStack() as stack:
        with explained(shown_as):
            for leftover in target.parent.glob(_LOCKS):
                with suppress(OSError), _holding(leftover):
                    pass
            _wait_for(lock, stack, shown_as)
            folder = Path(tempfile.mkdtemp(prefix=f"{lock.name}-", dir=target.parent))
        try:
            yield folder
        except InputError as error:
            if error.source.startswith(str(folder)):
                raise type(error)(shown_as, error.cause) from error
            raise
        except OSError as error:
            if error.errno in _NO_ROOM or str(error.filename).startswith(str(folder)):
                raise _unwritable(shown_as, error) from error
            raise


@contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise _unwritable(path, error) from error


def _unwritable(path: Path, error: OSError) -> InputError:
    return InputError(path, f"cannot write here: {error.strerror or error}")


def _wait_for(lock: Path, stack: ExitStack, shown_as: Path) -> None:
    for _ in range(_TRIES):
        with suppress(BlockingIOError):
            return stack.enter_context(_holding(lock))
        time.sleep(_PAUSE_S)
    raise InputError(shown_as, "something else is being written here; choose another name")


@contextmanager
def _holding(lock: Path) -> Iterator[None]:
    """The system frees a lock when its process dies, so the drafts of a lock that can be had are leftovers."""
    with lock.open("ab") as file:
        _lock(file.fileno(), lock)
        try:
            _remove_drafts(lock)
            yield
        finally:
            _remove_drafts(lock)
            if sys.platform == "win32":  # which deletes no open file
                file.close()
            with suppress(OSError):
                lock.unlink()


def _lock(descriptor: int, lock: Path) -> None:
    with suppress(PermissionError, FileNotFoundError):
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        if os.path.samestat(os.fstat(descriptor), lock.lstat()):  # its last holder may have just deleted it
            return
    raise BlockingIOError


def _remove_drafts(lock: Path) -> None:
    for folder in lock.parent.glob(f"{lock.name}-*"):
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def unwinding_on_sigterm() -> Iterator[None]:
    """Tidy up, then die of the signal as usual. A program that has its own handler keeps it."""
    if threading.current_thread() is not threading.main_thread() or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    received = []

    def unwind(number: int, _: object) -> None:
        received.append(number)
        if len(received) == 1:  # a second signal must not cut the tidying short
            raise _Terminated

    signal.signal(signal.SIGTERM, unwind)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        if received:
            signal.raise_signal(signal.SIGTERM)
            sys.exit(128 + signal.SIGTERM)  # a container's first process does not die of it
