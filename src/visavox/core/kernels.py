"""How every Numba kernel is compiled: serial, without the GIL, and cached on disk."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

# Everything in fast-math but the promises of no NaN and no infinity, which mark missing data here.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz", "afn"}


def kernel(function: Function) -> Function:
    return cast(Function, numba.njit(cache=True, nogil=True, fastmath=_FAST_MATH, error_model="numpy")(function))


class _CompilationNotice(event.Listener):
    """Explains the one slow start."""

    given = False

    def on_start(self, compilation: event.Event) -> None:
        if not self.given and compilation.data["dispatcher"].py_func.__module__.startswith("visavox."):
            self.given = True
            logging.getLogger("visavox").info("Compiling for this machine. This happens once and takes some seconds.")

    def on_end(self, compilation: event.Event) -> None:
        pass


event.register("numba:compile", _CompilationNotice())
