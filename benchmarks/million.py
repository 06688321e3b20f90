"""Search among a million people with portrait and voice, beside faiss. It needs 11 GB of disk and 5 GB of memory."""

import sys
import time
import tracemalloc

import faiss
import numpy as np
from crowd import captures, crowd_file, populations
from inputs import command, photo_file, speech_file
from timing import in_turn, report

from visavox import Gallery
from visavox.engine.recogniser import SHORTLIST
from visavox.engine.roster import Column, Roster
from visavox.scoring.policy import ranking

PROBES, WHOLLY_EXACT = 2000, 5
TOP_SHARE = 0.02


class ExactSearch:
    """The product's own scores and calibration, on whole vectors."""

    def __init__(self, recogniser, people):
        self.recogniser, self.columns, self.flat = recogniser, {}, []
        for each in populations():
            like, vectors = each.everyone(people)
            real = Column.of(
                range(len(each.real)), vectors[: len(each.real)], *zip(*map(_state, each.real), strict=True)
            )
            kept = real.qualities[like], real.conditions[like], real.condition_names
            self.columns[each.family] = Column(np.arange(people), vectors, *kept)
            self.flat.append(faiss.IndexFlatIP(each.length))
            self.flat[-1].add(vectors[:, -each.length :])

    def best(self, visit, people):
        columns = {
            family: Column(np.arange(len(people)), *_rest(own.take(people))) for family, own in self.columns.items()
        }
        compared = self.recogniser.evidence(self.recogniser.pool(visit), Roster(people, columns, None))
        return f"p{people[ranking(compared)[0]]}"

    def contenders(self, visits):
        """For each visit, the top fiftieth by cosine in either modality. Nobody else can have much evidence."""
        for start in range(0, len(visits), 100):
            high = False
            for index, (each, column) in enumerate(zip(populations(), self.columns.values(), strict=True)):
                cosines = embeddings(visits[start : start + 100], index) @ column.vectors[:, -each.length :].T
                high |= cosines >= np.quantile(cosines[:, ::50], 1 - TOP_SHARE, axis=1, keepdims=True)
            yield from map(np.flatnonzero, high)

    def by_faiss(self, visit):
        return [flat.search(embeddings([visit], index), SHORTLIST) for index, flat in enumerate(self.flat)]


def _state(template):
    return template.quality, template.condition


def _rest(column):
    return column.vectors, column.qualities, column.conditions, column.condition_names


def embeddings(visits, index):
    each = populations()[index]
    return np.stack([visit[index].templates[each.family].vector[-each.length :] for visit in visits])


def agreement(gallery, exact, visits, truths):
    same = true = 0
    for number, (visit, people, truth) in enumerate(zip(visits, exact.contenders(visits), truths, strict=True)):
        best = exact.best(visit, people)
        if number < WHOLLY_EXACT:
            assert best == exact.best(visit, next(iter(exact.columns.values())).people)
        same += gallery.identify(visit).candidates[0].person == best
        true += best == f"p{truth}"
    print(f"  the exact search's best candidate in {same} of {len(visits)}; that is the true person in {true}")


def one_change(gallery, visit):
    gallery.enroll("new", visit)
    tracemalloc.start()
    start = time.process_time()
    assert gallery.identify(visit).candidates[0].person == "new"
    elapsed_s, peak = time.process_time() - start, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    gallery.remove("new")
    print(f"  the first search after a change: {elapsed_s * 1e3:.0f} ms while traced, and {peak / 2**20:.0f} MB")


def main(people=1_000_000):
    faiss.omp_set_num_threads(1)
    path = crowd_file(people)
    with Gallery(path) as gallery:
        exact, truths = ExactSearch(gallery.recogniser, people), np.random.default_rng(1).choice(people, PROBES)
        drawn = [each.visits(exact.columns[each.family].vectors[truths]) for each in populations()]
        visits = [captures(own) for own in zip(*drawn, strict=True)]
        fresh = iter(visits)
        ours, peer = in_turn(lambda: gallery.identify(next(fresh)), lambda: exact.by_faiss(next(fresh)), repeats=40)
        report(f"templates to a decision among {people:,}", ours, "faiss IndexFlatIP", peer)
        one_change(gallery, visits[-1])
        agreement(gallery, exact, visits, truths)
    cold_s, peak_mb = command("identify", photo_file(), speech_file(3), "--gallery", path)
    print(f"  {path.stat().st_size / 1e9:.1f} GB; a cold command takes {cold_s:.1f} s and {peak_mb:.0f} MB")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
