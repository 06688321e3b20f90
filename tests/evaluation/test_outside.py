"""A researcher's own matchers and rules, through `visavox.evaluate`."""

import csv
import json

import numpy as np
import pytest

import visavox
from visavox import InputError

PEOPLE, TAKES = 8, 3
VECTORS = np.random.default_rng(0).normal(size=(PEOPLE, 1, 16)) + np.random.default_rng(1).normal(
    size=(PEOPLE, TAKES, 16)
)
PATHS = [f"p{person}/{take}.iris" for person in range(PEOPLE) for take in range(TAKES)]


@pytest.fixture
def manifest(tmp_path):
    """Files of a kind that Visavox cannot read."""
    rows = ["path,person,session,role"]
    for path, vector in zip(PATHS, VECTORS.reshape(-1, 16), strict=True):
        (tmp_path / path).parent.mkdir(exist_ok=True)
        vector.tofile(tmp_path / path)
        rows.append(f"{path},{path[:2]},{path[3]},{'enroll' if path[3] == '0' else 'probe'}")
    (tmp_path / "manifest.csv").write_text("\n".join(rows))
    return tmp_path / "manifest.csv"


def written(out, matcher):
    with (out / "scores.csv").open() as file:
        return [float(row["score"]) for row in csv.DictReader(file) if row["matcher"] == matcher]


def cosines(vectors):
    unit = vectors / np.linalg.norm(vectors, axis=2, keepdims=True)
    return (unit[:, 1:] @ unit[:, 0].T).ravel()


def test_functions_and_embeddings_are_scored_fused_and_compared(manifest, tmp_path):
    np.savez(tmp_path / "tail.npz", paths=PATHS[::-1], vectors=VECTORS[..., 8:].reshape(-1, 8)[::-1])
    results = visavox.evaluate(
        str(manifest),
        tmp_path / "out",
        matchers={"head": lambda path: np.fromfile(path)[:8]},
        rules={"first": lambda supports: supports[0], "total": lambda supports: supports.sum(axis=0)},
        embeddings={"tail": tmp_path / "tail.npz"},
    )
    assert json.loads(json.dumps(results)) == json.loads((tmp_path / "out/results.json").read_text())
    assert written(tmp_path / "out", "head") == pytest.approx(cosines(VECTORS[..., :8]))
    assert written(tmp_path / "out", "tail") == pytest.approx(cosines(VECTORS[..., 8:]))
    assert (results["fusion"], results["problems"]) == ({"matchers": ["head", "tail"], "fitted": True}, [])
    assert results["rules"]["first"]["rate"] == results["metrics"]["head"]["rank1"]
    assert results["rules"]["total"] == results["rules"]["sum"]
    assert len(results["comparisons"]) == 3


def test_vectors_are_cached_until_the_weights_change(manifest, tmp_path):
    calls, weights = [], np.ones(16)

    def mine(path):
        calls.append(path)
        return np.fromfile(path) * weights

    for scale, expected in ((1, 24), (1, 25), (5, 49)):
        weights[0] = scale
        visavox.evaluate(manifest, tmp_path / "out", {"mine": mine})
        assert len(calls) == expected
        assert written(tmp_path / "out", "mine") == pytest.approx(cosines(VECTORS * weights))


def test_a_file_that_fails_is_listed_and_counted(manifest, tmp_path):
    (tmp_path / "p1/1.iris").unlink()
    np.full(16, np.nan).tofile(tmp_path / "p2/1.iris")
    results = visavox.evaluate(manifest, tmp_path / "out", {"mine": np.fromfile})
    assert [each["cause"][:10] for each in results["problems"]] == ["FileNotFou", "its vector"]
    assert results["metrics"]["mine"]["trials"]["failed"] == 2 * PEOPLE


def test_beside_ours_the_gallerys_own_score_is_kept_apart(synthetic, cli, tmp_path):
    folder = synthetic["ada", "enroll"][0].parent.parent
    paths = [own[1].relative_to(folder).as_posix() for own in synthetic.values()]
    np.savez(tmp_path / "v.npz", paths=paths, vectors=np.random.default_rng(0).normal(size=(len(paths), 4)))
    options = ["--modality", "face", "--modality", "lips", "--embeddings", f"mine={tmp_path / 'v.npz'}"]
    ran = cli("evaluate", folder / "manifest.csv", "--out", tmp_path, *options, "--fuse", "lips", "--fuse", "mine")
    results = json.loads((tmp_path / "results.json").read_text())
    assert list(results["metrics"]) == ["face", "lips", "mine", "gallery", "fused"]
    assert results["decisions"]["gallery"]["true_probes"] == 4
    assert "The fusion of lips and mine" in ran.out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"matchers": {"face": np.fromfile}}, "a name of its own"),
        ({"rules": {"sum": sum}}, "has this name"),
        ({"fuse": ["face", "iris"]}, "no matcher is named 'iris'"),
        ({"matchers": {"m": lambda path: 1 / 0}}, "ZeroDivisionError"),
        ({"matchers": {"m": lambda path: np.ones(2 + int(path.stem))}}, "one length"),
        ({"matchers": dict.fromkeys("ab", np.fromfile), "rules": {"r": np.ravel}}, "must drop the first axis"),
        ({"arrays": {"paths": np.array(PATHS, object), "vectors": np.ones((24, 2))}}, "array of text"),
        ({"arrays": {"paths": PATHS, "vectors": np.ones((2, 24))}}, r"shape \(24,\)"),
        ({"arrays": {"paths": ["0.iris"], "vectors": np.ones((1, 2))}}, "as the manifest does: p0/0.iris"),
        ({"arrays": {"paths": PATHS[:1] * 2, "vectors": np.eye(2)}}, "two different vectors"),
    ],
)
def test_mistakes_name_their_cause(manifest, tmp_path, options, message):
    if "arrays" in options:
        np.savez(tmp_path / "v.npz", **options["arrays"])
        options = {"embeddings": {"m": tmp_path / "v.npz"}}
    with pytest.raises(InputError, match=message):
        visavox.evaluate(manifest, tmp_path / "out", cache=False, **options)
    assert not (tmp_path / "out").exists()
