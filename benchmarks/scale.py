"""Face search among 1,000, 10,000 and 100,000 simulated people, beside small_gicp over the same gallery."""

import numpy as np
from face import small_gicp_pair_seconds
from inputs import command, gallery_file, scan, scan_file
from timing import report, seconds

from visavox import Gallery
from visavox.gallery.rosters import load_roster
from visavox.scoring.policy import ranking

PROBES, EXPRESSIONS = 240, ("smile1", "surprise1", "sad1")


def rank_1(gallery, exhaustive):
    """The shortlist's hits and exhaustive search's, on expressive probes."""
    hits, recogniser = np.zeros(3, int), gallery.recogniser
    for person in range(PROBES):
        probe = gallery.extract(scan(person, EXPRESSIONS[person % 3]))
        decision = gallery.identify(probe)
        hits[0] += first(decision) == f"p{person}"
        hits[1] += decision.person == f"p{person}"
        if exhaustive:
            with gallery.database.reading() as transaction:
                roster = load_roster(transaction, transaction.people.names(), ["face"])
                compared = recogniser.evidence(recogniser.pool(probe), roster)
            hits[2] += bool(compared) and roster.names[ranking(compared)[0]] == f"p{person}"
    return hits


def first(decision):
    return decision.candidates[0].person if decision.candidates else None


def main():
    paths = {people: gallery_file(people) for people in (10_000, 1000, 100_000)}
    pair_s = small_gicp_pair_seconds()
    strangers = [scan(person, "smile1") for person in range(20_000, 20_300)]
    for people, path in sorted(paths.items()):
        with Gallery(path) as gallery:
            ours = seconds(lambda: gallery.identify(scan_file(15_000)), repeats=15)
            report(f"scan file to decision among {people:,}", ours, "small_gicp", pair_s * people)
            models = sum(len(model.to_bytes()) for model in gallery.recogniser.models.values())
            cold_s, peak_mb = command("identify", scan_file(15_000), "--gallery", path)
            face_kb = (path.stat().st_size - models) / people / 1000
            print(f"  {face_kb:.1f} KB a face; a cold command takes {cold_s:.2f} s and {peak_mb:.0f} MB")
            if people <= 10_000:  # beyond that, faces repeat
                shortlisted, matched, exhaustive = rank_1(gallery, exhaustive=people == 10_000)
                print(f"  rank-1 {shortlisted}/{PROBES}, exhaustive {exhaustive or '-'}; matched {matched}; ", end="")
                print(f"strangers matched {sum(bool(gallery.identify(each).person) for each in strangers)}/300")


if __name__ == "__main__":
    main()
