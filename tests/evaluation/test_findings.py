"""Comparisons, groups, sets and fusion, recounted from the rows of score files."""

from dataclasses import replace

import numpy as np
import pytest

from visavox import InputError
from visavox.evaluation.analysis import Analysis, Comparison
from visavox.evaluation.joining import join
from visavox.evaluation.report.verdict import verdict
from visavox.evaluation.rescoring import analyse_files
from visavox.evaluation.score_export import write_scores
from visavox.evaluation.score_files import read_scores
from visavox.scoring.fusion import Fusion


@pytest.fixture
def analysed(tmp_path):
    return lambda *names, **options: analyse_files([tmp_path / name for name in names], **options)


def errors(rows, threshold):
    """(false matches, impostors), (false non-matches, genuine trials)"""
    impostor, genuine = ([r["score"] for r in rows if is_genuine(r) == kind] for kind in (False, True))
    return (sum(s >= threshold for s in impostor), len(impostor)), (sum(s < threshold for s in genuine), len(genuine))


def is_genuine(row):
    return row["probe_person"] == row["reference_person"]


def counts(point):
    return tuple((point[rate]["count"], point[rate]["total"]) for rate in ("fmr", "fnmr"))


def test_equal_matchers_differ_in_one_draw_of_twenty(score_file, tmp_path):
    score_file(tmp_path / "a.csv", 0)
    blank = read_scores([tmp_path / "a.csv"])[0][0]
    blank, _ = join([blank, replace(blank, name="b")])
    (people, others), rng, excluded = blank.people, np.random.default_rng(0), np.zeros(2)

    def noise():  # some people are hard to recognise, and some probes and references score high against all
        goats, wolves, lambs = rng.normal(0, 0.4, (3, 30))
        return rng.normal(size=len(people)) + blank.genuine * goats[people] + wolves[people] + lambs[others]

    for _ in range(400):
        shared = 3 * blank.genuine + noise()
        found = Comparison.of(*(Analysis(replace(blank, values=shared + noise())) for _ in range(2)))
        excluded += [found.eer.sign != 0, found.rank1.sign != 0]
    assert excluded / 400 == pytest.approx([0.055, 0.055], abs=0.025)


def test_the_verdict_claims_only_what_the_same_trials_show(score_file, analysed, tmp_path):
    for name, strength, people in (("good", 3, 30), ("twin", 3, 30), ("poor", 1, 30), ("rare", 9, 2)):
        score_file(tmp_path / f"{name}.csv", strength, range(people), seed=ord(name[0]))
    findings = analysed("good.csv", "twin.csv", "poor.csv", "rare.csv")
    signs = {frozenset((each.first, each.second)): each.eer.sign for each in findings.comparisons}
    assert len(signs) == 10
    assert (signs[frozenset(("good", "twin"))], signs[frozenset(("good", "poor"))]) == (0, -1)
    assert {each.genuine_trials for each in findings.comparisons if each.second == "rare"} == {6}
    assert "The fusion of good, twin and poor" in verdict(findings)
    assert verdict(findings).endswith("the data cannot tell its EER from that of rare.")
    assert "Left out of the fusion: rare" in findings.cautions[0]


def test_a_new_matcher_is_fused_afresh(score_file, analysed, tmp_path):
    for seed, name in enumerate(("a", "b", "mine", "fused")):
        score_file(tmp_path / f"{name}.csv", 2, seed=seed)
    earlier, whole = analysed("a.csv", "b.csv"), analysed("a.csv", "b.csv", "mine.csv")
    write_scores(tmp_path / "scores.csv", [each.scores for each in earlier.matchers])
    assert analysed("scores.csv").lead.eer == earlier.lead.eer
    again = analysed("scores.csv", "mine.csv")
    assert (again.fused.members, again.lead.eer) == (["a", "b", "mine"], whole.lead.eer)
    assert analysed("a.csv", "fused.csv").fused.members == ["a", "fused (as given)"]
    assert analysed("a.csv", "b.csv", "mine.csv", chosen=["a", "b"]).lead.eer == earlier.lead.eer
    with pytest.raises(InputError, match="no matcher is named 'c'"):
        analysed("a.csv", "b.csv", chosen=["a", "c"])


def test_a_threshold_on_distances_has_their_sign(analysed, tmp_path):
    (tmp_path / "d.csv").write_text("label,distance\n1,1\n1,2\n1,2.5\n0,2\n0,5\n0,6\n0,7\n")
    point = analysed("d.csv", threshold=2).to_json()["metrics"]["d"]["at_threshold"]
    assert (point["threshold"], counts(point)) == (2, ((1, 4), (1, 3)))


@pytest.mark.parametrize("both_sides", [False, True])
def test_fairness_equals_a_recount(score_file, analysed, tmp_path, both_sides):
    def said(p, r):
        probe = {"sex": "FfM"[p % 3], "age": "NA" if p == 1 else 5 + 4 * p, "take_id": p % 2}
        return {f"probe_{k}": v for k, v in probe.items()} | {"bio_ref_sex": "FfM"[r % 3]} if both_sides else probe

    rows = score_file(tmp_path / "a.csv", 2, said=said)
    score_file(tmp_path / "plain.csv", 2, seed=1)
    findings = analysed("a.csv", "plain.csv")
    results = findings.to_json()
    assert list(results["breakdowns"]) == list(results["fairness"]) == ["sex", "age"]
    assert list(results["breakdowns"]["age"]) == ["0 to 49", "50 to 99", "100 to 149"]
    assert list(results["fairness"]["sex"]) == ["a", "plain", "fused"]
    found = results["fairness"]["sex"]["a"]
    assert errors(rows, found["threshold"])[0] == (26, 2610)
    for group, remainders in (("F", {0, 1}), ("M", {2})):
        own = [r for r in rows if {int(r[side][1:]) % 3 for side in ("probe_person", "reference_person")} <= remainders]
        assert counts(found["groups"][group]) == errors(own, found["threshold"])
        low, high = found["groups"][group]["fnmr_interval"]
        assert low < found["groups"][group]["fnmr"]["rate"] < high
    write_scores(tmp_path / "scores.csv", [each.scores for each in findings.matchers])
    assert analysed("scores.csv").to_json()["fairness"] == results["fairness"]


@pytest.mark.parametrize("marked_by", ["name", "column"])
def test_the_test_set_has_no_say_in_thresholds_or_fusion(score_file, analysed, tmp_path, marked_by):
    rows = {}
    for seed, (matcher, part) in enumerate((m, p) for m in "ab" for p in ("dev", "test")):
        people, said = range(15) if part == "dev" else range(15, 30), {"split": part} if marked_by == "column" else {}
        path = tmp_path / f"{matcher}-{part}.csv"
        rows[matcher, part] = score_file(path, 2, people, seed=seed, said=lambda *_, said=said: said)
    for matcher in "ab":
        dev, test = ((tmp_path / f"{matcher}-{part}.csv").read_text() for part in ("dev", "test"))
        (tmp_path / f"{matcher}.csv").write_text(dev + test.partition("\n")[2])
    findings = analysed(*(["a.csv", "b.csv"] if marked_by == "column" else [f"{m}-{part}.csv" for m, part in rows]))
    first, *_ = transfers = findings.to_json()["transfer"].values()
    assert len(transfers) == 3
    point = first["0.01"]
    assert counts(point["development"]) == errors(rows["a", "dev"], point["test"]["threshold"])
    assert counts(point["development"])[0] == (6, 630)
    assert counts(point["test"]) == errors(rows["a", "test"], point["development"]["threshold"])
    dev, test = (np.array([[r["score"] for r in rows[m, part]] for m in "ab"]).T for part in ("dev", "test"))
    expected = Fusion.fit(dev, [*map(is_genuine, rows["a", "dev"])]).llr(test)
    assert findings.lead.scores.values == pytest.approx(expected)
    assert verdict(findings).startswith("On the test set")


def test_only_errors_are_listed_as_failures(analysed, tmp_path):
    (tmp_path / "m.csv").write_text(",a,b,c,d\na,9,1,1,1\nb,5,4,1,1\nb,1,9,1,1\nc,,,,\n" + "d,9,1,1,0\n" * 3)
    rows = [(each.person, each.probes, each.not_first, each.why) for each in analysed("m.csv").failures]
    assert rows == [
        ("d", 3, 3, "Nearly every probe fails, which points to the enrolment"),
        ("b", 2, 1, ""),
        ("c", 1, 1, "No score (1)"),
    ]
