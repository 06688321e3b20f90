from dataclasses import replace

import pytest

from visavox import Gallery, GalleryError, InputError, Modality, Model, export_people, import_people


@pytest.fixture
def export(enrolled, tmp_path):
    with Gallery(enrolled) as gallery:
        gallery.configure(verify_rate=0.0001)
        export_people(gallery, ["ada", "cleo"], tmp_path / "export.db")
    return tmp_path / "export.db"


def test_an_export_is_a_private_gallery_of_the_chosen_alone(enrolled, export, synthetic):
    with Gallery(enrolled) as gallery, Gallery(export) as exported:
        assert exported.people() == ["ada", "cleo"]
        assert exported.verify("ada", synthetic["ada", "visit"]) == gallery.verify("ada", synthetic["ada", "visit"])
    assert export.stat().st_mode & 0o777 == 0o600


def test_importing_twice_changes_nothing(export, synthetic, tmp_path):
    with Gallery(tmp_path / "other.db") as gallery:
        assert import_people(gallery, export, ["cleo"]) == ["cleo"]
        assert import_people(gallery, export) == ["ada", "cleo"]
        assert gallery.sample_counts()["cleo"] == {"face": 1, "voice": 1, "lips": 1}
        assert gallery.identify(synthetic["cleo", "visit"]).person == "cleo"


def test_a_namesake_stops_the_whole_import(export, synthetic, tmp_path):
    with Gallery(tmp_path / "other.db") as gallery:
        gallery.enroll("cleo", synthetic["dev", "enroll"])
        with pytest.raises(InputError, match="cleo is already enrolled"):
            import_people(gallery, export)
        assert gallery.people() == ["cleo"]


def test_people_of_another_model_are_refused(export, tmp_path):
    shipped = Model.shipped(Modality.LIPS)
    other = replace(shipped, settings={**shipped.settings, "changed": True})
    with Gallery(tmp_path / "other.db", models=[other]) as gallery, pytest.raises(GalleryError, match="lips model"):
        import_people(gallery, export)


def test_a_failed_export_leaves_nothing_and_overwrites_nothing(enrolled, tmp_path):
    with Gallery(enrolled) as gallery:
        with pytest.raises(InputError, match="zed"):
            export_people(gallery, ["ada", "zed"], tmp_path / "export.db")
        with pytest.raises(InputError, match="already exists"):
            export_people(gallery, ["ada"], enrolled)
    assert list(tmp_path.iterdir()) == [enrolled]
