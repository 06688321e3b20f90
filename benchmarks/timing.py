"""What the benchmarks share: one way to time, and one way to print a comparison."""

import os
import statistics
import time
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


def report(job, ours, peer_name=None, peer=None):
    """Print one line; times are in seconds."""
    beside = f"   {peer_name} {peer * 1e3:.4g} ms   {peer / ours:.1f}x" if peer else ""
    print(f"{job:<58}{ours * 1e3:>10.4g} ms{beside}", flush=True)
