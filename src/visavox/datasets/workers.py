"""One way to spread work over items: on this machine's threads, or on a Dask cluster."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import Any, Self, TypeVar

from visavox.core import require
from visavox.engine.blas import one_blas_thread

Context = TypeVar("Context")
Item = TypeVar("Item")
Result = TypeVar("Result")

_QUEUED_PER_WORKER = 8  # enough to keep workers busy; bounded so that memory stays flat


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Workers:
    """A context manager. `cluster` is None for threads, "local" for Dask processes, or a scheduler's address."""

    def __init__(self, cluster: str | None = None, count: int | None = None) -> None:
        self._address = cluster
        self._count = count or core_count()
        self._resources = ExitStack()

    def __enter__(self) -> Self:
        if self._address:
            require("distributed", "cluster")
            from visavox.datasets.cluster import Cluster

            self._cluster = self._resources.enter_context(Cluster.connected(self._address, self._count))
        else:
            self._resources.enter_context(one_blas_thread())
            self._threads = ThreadPoolExecutor(self._count)
            self._resources.callback(self._threads.shutdown, cancel_futures=True)
        return self

    def __exit__(self, *exception: object) -> None:
        self._resources.close()

    def map(
        self, function: Callable[[Context, Item], Result], items: Iterable[Item], context: Context
    ) -> Generator[Result, None, None]:
        """Yield `function(context, item)` in the items' order. The context, such as a model, travels once.

        For a cluster, the function is a module's own, and paths are absolute and readable by every worker.
        """
        if self._address:
            with self._cluster.submitter(function, context) as submit:
                yield from _in_order(submit, items, self._cluster.thread_count())
        else:
            yield from _in_order(lambda item: self._threads.submit(function, context, item), items, self._count)


def _in_order(submit: Callable[[Any], Any], items: Iterable[Any], workers: int) -> Iterator[Any]:
    pending: deque[Any] = deque()
    for item in items:
        pending.append(submit(item))
        if len(pending) >= workers * _QUEUED_PER_WORKER:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()
