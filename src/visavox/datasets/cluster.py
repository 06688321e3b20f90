"""The Dask side of `Workers`."""

import logging
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, Self

from distributed import Client, Future, LocalCluster, WorkerPlugin, get_worker

from visavox.core import InputError

_PATIENCE_S = 20


class _Job(WorkerPlugin):
    """As a plug-in, the context reaches each worker once, even one that joins to replace a lost one."""

    def __init__(self, function: Callable[[Any, Any], Any], context: Any) -> None:
        self.function, self.context = function, context


def _run(job_name: str, item: Any) -> Any:
    job: Any = get_worker().plugins[job_name]
    return job.function(job.context, item)


class Cluster:
    def __init__(self, client: Client) -> None:
        self._client = client

    @classmethod
    @contextmanager
    def connected(cls, address: str, local_workers: int) -> Iterator[Self]:
        with ExitStack() as resources:
            target = resources.enter_context(_local_cluster(local_workers)) if address == "local" else address
            try:
                client = resources.enter_context(Client(target, timeout=_PATIENCE_S, set_as_default=False))
                client.wait_for_workers(1, timeout=_PATIENCE_S)
            except (OSError, ValueError) as error:
                raise InputError(address, f"no Dask scheduler with workers answers here ({error})") from error
            yield cls(client)

    def thread_count(self) -> int:
        return max(1, sum(self._client.nthreads().values()))

    @contextmanager
    def submitter(self, function: Callable[[Any, Any], Any], context: Any) -> Iterator[Callable[[Any], Future]]:
        name = f"visavox-{uuid.uuid4()}"
        self._client.register_plugin(_Job(function, context), name=name)
        try:
            yield lambda item: self._client.submit(_run, name, item, pure=False)
        finally:
            if self._client.status == "running":
                self._client.unregister_worker_plugin(name)


def _local_cluster(workers: int) -> LocalCluster:
    return LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
        silence_logs=logging.ERROR,
    )
