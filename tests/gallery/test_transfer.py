from dataclasses import replace

import pytest

from visavox import Gallery, InputError, Modality, Model, export_people, import_people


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


def test_people_of_another_model_come_with_it_and_it_leaves_with_them(export, synthetic, tmp_path):
    shipped = Model.shipped(Modality.LIPS)
    own = replace(shipped, settings={**shipped.settings, "changed": True})
    with Gallery(tmp_path / "other.db", models=[own]) as gallery, Gallery(export) as exported:
        import_people(gallery, export, ["ada"])
        gallery.enroll("dev", synthetic["dev", "enroll"][2])
        assert [each.model for each in gallery.person("dev").samples] == [own.id]
        assert gallery.identify(synthetic["dev", "visit"][2]).person == "dev"
        here, there = (each.verify("ada", synthetic["ada", "visit"]) for each in (gallery, exported))
        assert here.candidates == there.candidates
        gallery.remove("ada")
        assert gallery.describe()["modalities"]["lips"]["older_models"] == []


def test_someone_who_returns_keeps_their_times_and_details_and_is_remarked_on(enrolled, tmp_path):
    warnings = []
    with Gallery(enrolled) as gallery, Gallery(tmp_path / "branch.db") as branch:
        before = gallery.update("cleo", identifier="C-3", consent="signed", expires="2999-01-01")
        export_people(gallery, ["cleo"], tmp_path / "cleo.db")
        gallery.remove("cleo")
        import_people(branch, tmp_path / "cleo.db", warn=warnings.append)
        assert not warnings
        import_people(gallery, tmp_path / "cleo.db", warn=warnings.append)
        after = gallery.person("cleo")
    assert "cleo may have been erased" in warnings[0]
    assert replace(after, samples=[each.time for each in after.samples]) == replace(
        before, samples=[each.time for each in before.samples]
    )


def test_a_failed_export_leaves_nothing_and_overwrites_nothing(enrolled, tmp_path):
    with Gallery(enrolled) as gallery:
        with pytest.raises(InputError, match="zed"):
            export_people(gallery, ["ada", "zed"], tmp_path / "export.db")
        with pytest.raises(InputError, match="already exists"):
            export_people(gallery, ["ada"], enrolled)
    assert list(tmp_path.iterdir()) == [enrolled]
