"""Learning rates over a run."""

_WARM_UP = 0.1


def one_cycle(done: float) -> float:
    """The share of the peak rate, given the share of the run that is done: straight up, then straight down."""
    return min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))
