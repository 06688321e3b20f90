import pytest

from visavox.core import InputError
from visavox.datasets.manifest import is_manifest, read_rows, rows_for
from visavox.evaluation.protocol import Protocol
from visavox.evaluation.trial_lists import read_trial_list

HEADER = "path,person,session,role\n"


def written(path, text="x"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def folder(root, names):
    for name in names.split():
        written(root / name)
    return root


def test_a_manifest_as_a_spreadsheet_saves_it(tmp_path):
    folder(tmp_path, "ada/1.wav")
    text = "\ufeffOur study;;;;\n;;;;\nRole;Person;Path;Session;Device\r\nEnrol;=1+1;ada\\1.wav;;phone\r\n;;;;\n"
    (row,) = read_rows(written(tmp_path / "m.csv", text))
    assert (row.path, row.person, row.session, row.role) == (tmp_path / "ada/1.wav", "=1+1", "1", "enroll")
    assert (row.extras, row.line) == ({"Device": "phone"}, 4)
    assert is_manifest(tmp_path / "m.csv")
    assert not is_manifest(tmp_path / "ada/1.wav")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a.wav,ada,1,enroll\n", "line 1: no column is headed 'path'"),
        ("path,person,sesion,role\na.wav,ada,1,enroll\n", "line 1: no column is headed 'session'"),
        ("path,person,person,session,role\na,b,c,d,probe\n", "line 1: two columns are headed 'person'"),
        (HEADER + "\na.wav,ada,1,gallery\n", "line 3: the role is 'gallery'"),
        (HEADER + "a.wav,,1,probe\n", "line 2: the person is empty"),
        (HEADER + "a.wav,Lovelace, Ada,1,probe\n", "line 2: 5 columns"),
        (HEADER + "a.wav,ada,1,enroll\nb.wav,Ada,2,probe\n", "line 3: the person 'Ada' is 'ada' on line 2"),
        (HEADER, "a header and no rows"),
    ],
)
def test_a_malformed_manifest_names_the_line(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_rows(written(tmp_path / "m.csv", text))


@pytest.mark.parametrize(
    ("names", "enrolled", "probes"),
    [
        (
            "a/sad1.ply a/neutral2.ply a/neutral1.ply a/anger.ply a/.DS_Store",
            "neutral1.ply",
            "a/anger a/neutral2 a/sad1",
        ),
        ("a/t10.wav a/t10.ply a/t2.wav a/t2.ply", "t2.ply t2.wav", "a/t10"),
        ("a/scans/1.ply a/scans/2.ply a/audio/x.wav a/audio/2.wav a/enrol.wav", "enrol.wav 1.ply", "a/2 a/x"),
        ("a/day1/x.ply a/day1/y.wav a/day2/x.ply a/day2/z.wav", "x.ply y.wav", "a/day2"),
        ("a/01-02-2024.wav a/02-02-2024.wav", "01-02-2024.wav", "a/02-02-2024"),
        ("spring/04202d350.abs.gz fall/04202d1001.abs", "04202d350.abs.gz", "04202/1001"),
        ("bs000/bs000_E_HAPPY_0.bnt bs000/bs000_N_N_0.bnt", "bs000_N_N_0.bnt", "bs000/E_HAPPY_0"),
        ("F0001_AN01WH_F3D.wrl F0001_NE00WH_F3D.wrl", "F0001_NE00WH_F3D.wrl", "F0001/AN01"),
        (
            "dev/84/7/84-7-0000.flac dev/84/9/84-9-0000.flac dev/84/9/84-9-0001.flac",
            "84-7-0000.flac",
            "84/9/0000 84/9/0001",
        ),
        ("wav/id10270/ab/00001.wav wav/id10270/cd/00002.wav", "00001.wav", "id10270/cd/00002"),
    ],
)
def test_folders_and_corpora(tmp_path, names, enrolled, probes):
    rows = read_rows(folder(tmp_path, f"{names} zoe/1.wav"))
    protocol = Protocol.of(tmp_path, rows)
    (reference,) = (each for each in protocol.references if each.person != "zoe")
    assert sorted(path.name for path in reference.paths) == sorted(enrolled.split())
    assert sorted(probe.name for probe in protocol.probes) == probes.split()
    assert rows_for(tmp_path, "train") == rows


def test_corpus_names_give_breakdowns(tmp_path):
    rows = read_rows(folder(tmp_path, "bs000_E_HAPPY_0.bnt M0002_SU04AE_F3D.wrl"))
    assert [row.extras for row in rows] == [{"expression": "surprise", "sex": "M"}, {"expression": "happy"}]


def test_a_link_back_up_the_tree_is_not_followed(tmp_path):
    (folder(tmp_path, "a/1.wav") / "a/loop").symlink_to(tmp_path)
    assert len(read_rows(tmp_path)) == 1


def test_rows_for_keeps_to_stated_roles(tmp_path):
    manifest = written(tmp_path / "m.csv", HEADER + "a.wav,ada,1,enroll\nb.wav,ada,2,probe\n")
    assert [row.path.name for row in rows_for(manifest, "enroll")] == ["a.wav"]
    with pytest.raises(InputError, match="no row has the role train"):
        rows_for(manifest, "train")


@pytest.mark.parametrize(
    "text",
    [
        "1 id10001/x/1.wav id10001/y/1.wav\n0 id10001/x/1.wav id10002/z/1.wav\n",
        "id10001-x-1 id10001-y-1 target\nid10001-x-1 id10002-z-1 nontarget\n",
        "Enrol;Test;Label\nid10001;y/1;Target\nid10001;.\\id10002\\z\\1.wav;Non-target\n",
    ],
)
def test_trial_lists(tmp_path, text):
    root = folder(tmp_path / "wav", "id10001/x/1.wav id10001/y/1.wav id10002/z/1.wav")
    protocol = read_trial_list(written(tmp_path / "trials.txt", text), root)
    assert [each.paths for each in protocol.references] == [[root / "id10001/x/1.wav"]]
    assert [each.person for each in protocol.probes] == ["id10001", "id10002"]
    assert protocol.listed.genuine.tolist() == [True, False]


@pytest.mark.parametrize(
    ("last", "message"),
    [
        ("0 a/1.wav c/1.wav", "'c/1.wav' names nothing"),
        ("0 a/1.wav 1", "'1' names several"),
        ("2 a b", "the label is '2'"),
    ],
)
def test_a_bad_trial_names_its_line(tmp_path, last, message):
    root = folder(tmp_path / "wav", "a/1.wav a/2.wav b/1.wav")
    with pytest.raises(InputError, match=f"line 5: {message}"):
        read_trial_list(written(tmp_path / "trials.txt", "1 a/1.wav a/2.wav\n" * 4 + last), root)
