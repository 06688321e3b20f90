"""How every Numba kernel is compiled: serial, without the GIL, and cached on disk."""

import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

# Everything in fast-math but the promises of no NaN and no infinity, which mark missing data here.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz", "afn"}


def kernel(function: Function) -> Function:
    compiled = numba.njit(nogil=True, fastmath=_FAST_MATH, error_model="numpy")(function)
    with suppress(RuntimeError):  # nowhere to write, as in a read-only container; a shared folder would not be safe
        compiled.enable_caching()
    return cast(Function, compiled)


class _CompilationNotice(event.Listener):
    """Explains the one slow start."""

    given = False

    def on_start(self, compilation: event.Event) -> None:
        if not self.given and compilation.data["dispatcher"].py_func.__module__.startswith("visavox."):
            self.given = True
            kept = compilation.data["dispatcher"].stats.cache_path
            how_often = "once" if kept else "at each start until NUMBA_CACHE_DIR names a writable folder,"
            logging.getLogger("visavox").info(
                "Compiling for this machine. This happens %s and takes some seconds.", how_often
            )

    def on_end(self, compilation: event.Event) -> None:
        pass


event.register("numba:compile", _CompilationNotice())
