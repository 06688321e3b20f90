import csv

import numpy as np
import pytest


@pytest.fixture(scope="session")
def score_file():
    """Writes simulated scores of each person's probes against everyone, and returns the rows."""

    def write(path, strength, people=range(30), takes=3, seed=0, said=lambda person, reference: {}):
        rng = np.random.default_rng(seed)
        rows = [
            {"probe": f"p{p}/{take}", "probe_person": f"p{p}", "reference_person": f"p{r}"}
            | {"score": round(rng.normal(strength * (p == r)), 5), **said(p, r)}
            for p in people
            for take in range(takes)
            for r in people
        ]
        with path.open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, rows[0])
            writer.writeheader()
            writer.writerows(rows)
        return rows

    return write
