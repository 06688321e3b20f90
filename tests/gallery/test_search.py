"""The index that large galleries are searched by, against the search of whole vectors."""

import subprocess
import sys

import numpy as np
import pytest

from visavox import Gallery, Modality
from visavox.core import Family, Template
from visavox.demo import lips
from visavox.engine import codes, index
from visavox.engine.extraction import Extraction
from visavox.engine.roster import Column
from visavox.engine.shelf import Shelf
from visavox.gallery import held, search
from visavox.gallery.samples import add_samples, new_samples

PEOPLE = 600


class Cosines:
    def embeddings(self, vectors):
        return vectors


def column(people, vectors):
    return Column.of(people, vectors.astype(np.float32), [1.0] * len(people), ["clear"] * len(people))


def shelf_of(vectors):
    return Shelf.empty(Cosines(), vectors.shape[1]).adding(column(range(len(vectors)), vectors))


@pytest.mark.parametrize("length", [7, 128, 513])
def test_codes_keep_cosines_and_the_kernel_agrees(length):
    vectors = np.random.default_rng(length).normal(size=(500, length))
    vectors[1], vectors[2], vectors[3] = 1, -1, 0  # the largest sums, and no direction
    packed, scales = codes.encode(vectors)
    for person in (0, 1):
        probe = codes.scaled(vectors[[person]])
        plain = codes.products(probe, packed)[0]
        assert codes.products_of_one(probe, np.asfortranarray(packed)) == pytest.approx(plain, abs=0.51)
        cosines = vectors[4:] @ vectors[person] / np.linalg.norm(vectors[4:], axis=1)
        assert np.corrcoef((plain * scales)[4:], cosines)[0, 1] > 0.98
    assert np.isfinite(scales).all()


@pytest.mark.parametrize("length", [1, 5, 191, 192, 5000, 70_001])
def test_highest_is_the_top_of_a_sort(length):
    values = np.random.default_rng(length).normal(size=(3, length))
    assert (np.sort(index.highest(values, 5)) == np.sort(np.argsort(-values)[:, :5])).all()


def test_a_change_shares_every_other_block_and_leaves_the_old_index_whole():
    vectors = np.random.default_rng(1).normal(size=(60_000, 128))
    old = shelf_of(vectors)
    new = old.without(np.array([7])).adding(column([7], -vectors[[7]]))
    assert [new.blocks[place] is block for place, block in old.blocks.items()] == [False, True]
    family = Family(Modality.FACE, "model")
    found = [index.likeliest({family: each}, [{family: Template(vectors[7], 1, "")}], 9, 9)[0] for each in (old, new)]
    assert [7 in people for people in found] == [True, False]


def test_rough_templates_keep_all_but_the_embedding_exactly():
    class Weighted:
        def embeddings(self, vectors):
            return vectors[:, 2:] * np.linspace(1, 2, 99)

    vectors = np.random.default_rng(1).normal(size=(3, 101)).astype(np.float32)
    shelf = Shelf.empty(Weighted(), 101).adding(Column.of([90_000, 4], vectors[:2], [0.5, 1], ["noisy", "clear"]))
    rough = shelf.adding(column([2], vectors[2:])).rough(np.array([2, 3, 90_000, 90_001]))
    assert (rough.people.tolist(), rough.qualities.tolist()) == ([0, 2], [1, 0.5])
    assert [rough.condition_names[each] for each in rough.conditions] == ["clear", "noisy"]
    assert (rough.vectors[:, :2] == vectors[[2, 0], :2]).all() and np.std(rough.vectors - vectors[[2, 0]]) < 0.2


def test_someone_who_stands_out_only_in_both_modalities_together_is_found():
    families = [Family(Modality.PORTRAIT, "a"), Family(Modality.VOICE, "b")]
    vectors = np.random.default_rng(1).normal(size=(2, 20_000, 64))
    shelves, probe = {}, {}
    for family, own in zip(families, vectors, strict=True):
        direction = np.eye(64)[0]
        own[5, 0] = np.linalg.norm(own[5, 1:]) * 0.37  # about fifty are more alike
        shelves[family], probe[family] = (
            shelf_of(own),
            Template(direction, 1, ""),
        )
    assert 5 in index.likeliest(shelves, [probe], 30, 10)[0]
    assert all(5 not in index.likeliest(shelves, [{family: probe[family]}], 10, 10)[0] for family in families)


@pytest.fixture
def crowd(stored):
    """Beside ada, ben and cleo, people with lips alone."""
    with Gallery(stored) as gallery:
        recogniser, rng = gallery.recogniser, np.random.default_rng(1)
        ((family, own),) = recogniser.extract(lips.track(9)).templates.items()
        with gallery.writing() as transaction:
            for person in range(PEOPLE):
                vector = np.append(rng.normal(size=len(own.vector) - 1) * own.vector[:-1], 1).astype(np.float32)
                drawn = Extraction("", {family: Template(vector, own.quality, own.condition)})
                add_samples(
                    transaction, recogniser, transaction.people.add(f"p{person}"), new_samples(recogniser, [drawn])
                )
    return stored


def test_the_index_decides_as_whole_vectors_do_through_every_kind_of_change(crowd, synthetic, monkeypatch):
    with Gallery(crowd) as whole:
        monkeypatch.setattr(search, "WHOLE_UP_TO", PEOPLE + 3)  # so that it outgrows this below
        with Gallery(crowd) as indexed:
            visits = [whole.extract(synthetic[name, "visit"]) for name in ("ada", "dev", "stranger")]
            visits += [visit[part : part + 1] for visit in visits for part in range(3)]
            for change in (
                lambda: None,
                lambda: whole.enroll("dev", synthetic["dev", "enroll"]),
                lambda: whole.rename("ada", "Adelheid"),
                lambda: whole.update("dev", expires="2999-01-01"),
                lambda: monkeypatch.setattr("time.time", lambda: 4e10),
                lambda: whole.remove("Adelheid"),
                lambda: [whole.remove(name) for name in ("ben", "cleo")],
            ):
                change()
                assert [indexed.identify(each) for each in visits] == [whole.identify(each) for each in visits]
            assert isinstance(indexed._searcher._known.held, search.Indexed)


@pytest.mark.parametrize("whole_up_to", [0, 100])
def test_a_gallery_that_is_put_back_to_a_backup_is_read_again(enrolled, synthetic, monkeypatch, whole_up_to):
    monkeypatch.setattr(search, "WHOLE_UP_TO", whole_up_to)
    earlier = enrolled.read_bytes()
    with Gallery(enrolled) as gallery:
        gallery.remove("ada")
        assert gallery.identify(synthetic["ada", "visit"][2]).person is None
        enrolled.write_bytes(earlier)
        with Gallery(enrolled) as other:
            other.rename("ben", "Benedikt")
            other.rename("cleo", "Cleopatra")
        assert gallery.identify(synthetic["ada", "visit"][2]).person == "ada"


def test_people_may_change_while_the_index_loads(on_postgres, synthetic, monkeypatch):
    with Gallery(on_postgres) as other:
        visits = [other.extract(synthetic[name, "visit"][1:]) for name in ("ada", "dev")]
        changes = [lambda: other.remove("ada"), lambda: other.enroll("dev", synthetic["dev", "enroll"][1:])]

        def add_and_change(*arguments, adding=held.Indexed.adding):
            added = adding(*arguments)
            if changes:
                changes.pop()()
            return added

        monkeypatch.setattr(search, "WHOLE_UP_TO", 0)
        monkeypatch.setattr(search, "_PEOPLE_AT_ONCE", 1)
        monkeypatch.setattr(held.Indexed, "adding", add_and_change)
        with Gallery(on_postgres) as gallery:
            assert [gallery.identify(each) for each in visits] == [other.identify(each) for each in visits]
            assert not changes and {len(shelf.people) for shelf in gallery._searcher._known.held.shelves.values()} == {
                3
            }


def test_a_photo_or_a_recording_is_identified_without_numba(shared, pretrained, tmp_path):
    files = shared / "data/portraits/london/001/neutral.jpg", min((shared / "data/speech/train").glob("ls*/*-00.opus"))
    script = """
import sys, visavox, visavox.gallery.search
visavox.gallery.search.WHOLE_UP_TO = 0
with visavox.Gallery(sys.argv[1]) as gallery:
    gallery.enroll("ada", sys.argv[2:])
    assert set(gallery.identify(sys.argv[2:]).candidates[0].evidence) == {"portrait", "voice"}
assert not {"numba", "psycopg", "scipy"} & set(sys.modules), {"numba", "psycopg", "scipy"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script, tmp_path / "people.db", *files], check=True)
