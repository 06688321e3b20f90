"""Galleries of any size with portrait and voice, drawn from the distribution of real people's templates."""

from functools import cache
from itertools import chain

import numpy as np
from inputs import made
from timing import SHARED

from visavox import Gallery, Modality
from visavox.core import Template
from visavox.engine.extraction import Extraction
from visavox.store import Packed
from visavox.store.people import name_marks

REAL = {Modality.PORTRAIT: "portraits/london/*/neutral.jpg", Modality.VOICE: "speech/train/ls*/*-00.opus"}
# A visitor's cosine with their own template is drawn evenly from this range, whose low end is lost among a million.
TRUE_COSINES = 0.2, 0.8
_AT_ONCE = 10_000
_POOLED = "person_id, modality, model_id, sensor, checksum, quality, condition, vector"


class Population:
    """One family's templates. Each is a real one whose embedding, its last part, is replaced by a drawn one."""

    def __init__(self, gallery, modality):
        self.real = [each for name in gallery.people() for each in gallery.templates(name, modality)]
        with gallery.database.reading() as transaction:
            (self.family,) = transaction.samples.families([modality])
        self._vectors = np.stack([each.vector for each in self.real])
        embeddings = gallery.recogniser.model(self.family).matcher().embeddings(self._vectors)
        self.length = embeddings.shape[1]
        moments = embeddings.T @ embeddings / len(embeddings)  # of too few people to stand alone
        self._mixing = np.linalg.cholesky(moments + np.eye(self.length) / self.length).T.astype(np.float32)

    def draw(self, count, seed):
        """Which real template each is like, and the vectors."""
        rng = np.random.default_rng([seed, self.length])
        vectors = self._vectors[like := rng.integers(len(self.real), size=count)]
        vectors[:, -self.length :] = unit(rng.standard_normal((count, self.length), np.float32) @ self._mixing)
        return like, vectors

    def everyone(self, people):
        parts = [self.draw(_AT_ONCE, start) for start in range(0, people, _AT_ONCE)]
        return [np.concatenate(each)[:people] for each in zip(*parts, strict=True)]

    def rows(self, start, count):
        like, vectors = self.draw(_AT_ONCE, start)
        for person_id, (real, vector) in enumerate(zip(like[:count].tolist(), vectors, strict=False), start + 1):
            packed = Packed(self.real[real].quality, self.real[real].condition, vector.tobytes())
            yield person_id, *map(str, self.family), packed.checksum(), *packed[:3]

    def visits(self, enrolled):
        """A further template of each of these people."""
        like, vectors = self.draw(len(enrolled), seed=1)
        own, noise = enrolled[:, -self.length :], vectors[:, -self.length :]
        noise = unit(noise - own * np.sum(own * noise, axis=1, keepdims=True))
        cosines = np.random.default_rng(self.length).uniform(*TRUE_COSINES, (len(own), 1))
        vectors[:, -self.length :] = cosines * own + np.sqrt(1 - cosines**2) * noise
        return [*map(self.template, like, vectors)]

    def template(self, like, vector):
        return Template(vector, self.real[like].quality, self.real[like].condition)


def unit(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def real_gallery():
    def write(path):
        with Gallery(path) as gallery:
            files = [sorted((SHARED / "data").glob(pattern)) for pattern in REAL.values()]
            for person, own in enumerate(zip(*files, strict=False)):
                gallery.enroll(f"real{person}", own)

    return made("real.db", write)


@cache
def populations():
    with Gallery(real_gallery()) as gallery:
        return [Population(gallery, modality) for modality in REAL]


def crowd_file(people):
    """Person `p0` is the first of each population's `everyone`, and so on. It holds only what a search reads."""

    def write(path):
        with Gallery(real_gallery()) as real:
            models = real.recogniser.models.values()
        with Gallery(path, models=models) as gallery, gallery.writing() as transaction:
            insert, names = transaction.connection.executemany, (f"p{person}" for person in range(people))
            insert("INSERT INTO people (bucket, checksum, name) VALUES (?, ?, ?)", ((*name_marks(n), n) for n in names))
            for start in range(0, people, _AT_ONCE):
                drawn = [each.rows(start, min(_AT_ONCE, people - start)) for each in populations()]
                insert(
                    f"INSERT INTO pooled ({_POOLED}) VALUES (?, ?, ?, ?, ?, ?, ?, ?)", chain(*zip(*drawn, strict=True))
                )

    return made(f"crowd-{people}.db", write)


def captures(templates):
    """A template of each population, as a gallery takes them."""
    return [Extraction("", {each.family: own}) for each, own in zip(populations(), templates, strict=True)]
