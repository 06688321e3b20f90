"""What the benchmarks share: one way to time, and one way to print a comparison."""

import os
import statistics
import time
from functools import partial
from pathlib import Path

SHARED = Path(os.environ.get("VISAVOX_SHARED", Path(__file__).parent.parent.parent / "shared")).resolve()
os.environ.setdefault("VISAVOX_MODELS", str(SHARED / "data" / "models"))  # so that nothing is downloaded


def seconds(function, repeats=7, clock=time.process_time):
    """The median time of a call, after one to warm up. CPU time by default, so a busy machine matters little."""
    function()
    times = []
    for _ in range(repeats):
        start = clock()
        function()
        times.append(clock() - start)
    return statistics.median(times)


def in_turn(*functions, repeats=7, clock=time.process_time):
    """As `seconds`, for calls made alternately, so that drift in the machine's speed touches them all alike."""
    times = [[] for _ in functions]
    for _ in range(repeats + 1):
        for function, own in zip(functions, times, strict=True):
            start = clock()
            function()
            own.append(clock() - start)
    return [statistics.median(own[1:]) for own in times]


def cpu_of(process):
    """A clock of another process's CPU time, on Linux."""
    return partial(time.clock_gettime, ~process << 3 | 2)


def report(job, ours, peer_name=None, peer=None):
    """Print one line; times are in seconds."""
    beside = f"   {peer_name} {peer * 1e3:.4g} ms   {peer / ours:.1f}x" if peer else ""
    print(f"{job:<58}{ours * 1e3:>10.4g} ms{beside}", flush=True)
