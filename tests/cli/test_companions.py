import httpx
import pytest
import trimesh
from PIL import Image

from visavox import Gallery
from visavox.media import read


@pytest.fixture
def textured(synthetic, tmp_path):
    """Ada's scan as an OBJ, after its material and texture."""
    paths = [tmp_path / name for name in ("skin.mtl", "skin colour.jpg", "head.obj")]
    paths[0].write_text("newmtl skin\nKd 1 1 1\nmap_Kd skin colour.jpg\n")
    Image.new("RGB", (64, 64)).save(paths[1])
    trimesh.PointCloud(read(synthetic["ada", "visit"][0]).points).export(paths[2])
    return paths


def test_a_meshs_companions_are_passed_over_by_every_interface(textured, enrolled, cli, serving):
    with Gallery(enrolled) as gallery:
        expected = gallery.identify(textured[-1]).to_json()
        assert expected["person"] == "ada" and gallery.identify(textured).to_json() == expected
    assert cli("identify", *textured, "--gallery", enrolled, "--json").json == expected
    assert cli("check", *textured).out.endswith("1 usable, 0 unusable, 0 unreadable.\n")
    with serving(enrolled) as service:
        files, token = [("files", (p.name, p.read_bytes())) for p in textured], f"Bearer {service.token}"
        answer = httpx.post(f"{service.url}/v1/identify", files=files, headers={"Authorization": token}, timeout=60)
        assert answer.json() == expected


def test_a_manifest_may_list_them(textured, cli, tmp_path):
    (manifest := tmp_path / "manifest.csv").write_text(
        "path,person,session,role\n" + "".join(f"{path.name},ada,1,enroll\n" for path in textured)
    )
    assert cli("enroll", "--from", manifest, "--gallery", tmp_path / "new.db").status == 0
    assert cli("check", manifest).out.endswith("1 usable, 0 unusable, 0 unreadable.\n")
