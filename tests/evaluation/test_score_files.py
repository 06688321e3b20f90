import numpy as np
import pytest

from visavox.core import InputError
from visavox.evaluation.analysis import Analysis
from visavox.evaluation.joining import join, side_by_side
from visavox.evaluation.rescoring import analyse_files
from visavox.evaluation.score_export import write_bob, write_scores
from visavox.evaluation.score_files import read_scores
from visavox.evaluation.scores import Scores
from visavox.scoring.metrics import Rate, eer, ranks, split

PEOPLE = [str(100 + person) for person in range(12)]
MATRIX = np.random.default_rng(0).normal(2 * np.eye(12)).round(3)


def lines(form, only=None, matrix=MATRIX):
    """A line for each trial: p is the probe's person, r the reference's, s the score, and word or sign the truth."""
    trials = [(p, r, s) for p, row in zip(PEOPLE, matrix, strict=True) for r, s in zip(PEOPLE, row, strict=True)]
    return "".join(
        form.format(p=p, r=r, s=s, word="target" if p == r else "nontarget", sign=1 if p == r else -1) + "\n"
        for p, r, s in trials
        if only in (None, p == r)
    )


def grid(matrix=MATRIX, separator=","):
    rows = [["", *PEOPLE], *([name, *map(str, row)] for name, row in zip(PEOPLE, matrix, strict=True))]
    return "".join(separator.join(row) + "\n" for row in rows)


NAMED = {
    "matrix": {"m.csv": grid()},
    "spreadsheet's matrix": {"m.csv": "Results;;\n\n" + grid(separator=";").replace(".", ",")},
    "matrix with remarks": {"m.csv": grid().replace("\n", ",checked\n").replace("checked", "Remarks", 1)},
    "key with a title": {
        "m.txt": lines("{r} u{p} {s}"),
        "key": "Trials of the second day\n" + lines("{r} u{p} {word}"),
    },
    "bob 4": {"m.txt": lines("{r} {p} file{p} {s}")},
    "bob 5": {"m.txt": lines("{r} model{r} {p} file{p} {s}")},
    "bob CSV": {"m.csv": "probe_subject_id,bio_ref_subject_id,probe_sex,Score\n" + lines("{p},{r},f,{s}")},
    "Kaldi": {"m.txt": lines("{r} utt{p} {s} {word}")},
    "Kaldi with a key": {"m.txt": lines("{r} utt{p} {s}"), "trials": lines("{r} utt{p} {word}")},
    "SpeechBrain": {"m.txt": lines("{r} utt{p} {sign} {s}")},
    "VoxSRC": {"m.txt": lines("{s} e{r}.wav t{p}.wav"), "key.txt": lines("{sign} e{r}.wav t{p}.wav")},
    "VoxSRC alone": {"m.txt": lines("{s} id10{r}/a/1.wav id10{p}/b/1.wav")},
    "bob 4, one probe each": {"m.txt": lines("{r} {p} 1 {s}")},
    "labels last": {"m.txt": lines("{r} utt{p} {s}"), "trials": lines("{r} utt{p} {sign}")},
    "PyEER pairs": {"m.txt": lines("p{p} t{r} {s}"), "tp.txt": lines("p{p} t{r}", only=True)},
}
UNNAMED = {
    "remarks": {"m.csv": lines("{word},{s},checked")},
    "label score": {"m.txt": lines("{sign} {s}")},
    "decimal commas": {"m.txt": lines("{sign} {s}").replace(".", ",")},
    "score, label": {"m.csv": "score,label\n" + lines("{s},{word}")},
    "PyEER lists": {"m_true.txt": lines("{s}", only=True), "m_false.txt": lines("{p} {r} {s}", only=False)},
    "trailing commas": {"m_true.txt": lines("{s},", only=True), "m_false.txt": lines("{s},", only=False)},
    "lists with commas": {
        "m-genuine.csv": lines("{s}", only=True).replace(".", ","),
        "m-impostor.csv": "Scores\n" + lines("{s}", only=False).replace(".", ","),
    },
}


@pytest.fixture
def saved(tmp_path):
    def save(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(text, encoding="utf-8")
        return [tmp_path / name for name in files]

    return save


def figures(findings):
    return {each.name: (each.eer, each.searches and each.searches.found()) for each in findings.matchers}


@pytest.mark.parametrize("form", [*NAMED, *UNNAMED])
def test_every_format_gives_the_same_figures(saved, form):
    rank1 = Rate.of(ranks(MATRIX, np.arange(12)) == 1) if form in NAMED else None
    assert figures(analyse_files(saved((NAMED | UNNAMED)[form]))) == {"m": (eer(*split(MATRIX, range(12))), rank1)}


def test_distances_are_recognised_and_said(saved):
    paths = saved({"a.csv": grid(), "b.csv": grid(10 - MATRIX)})
    findings = analyse_files(paths)
    assert figures(findings)["a"] == figures(findings)["b"]
    assert [caution[:23] for caution in findings.cautions] == ["b is read as distances,"]
    assert analyse_files(paths[1:], distances=False).matchers[0].eer > 0.5


def test_a_heading_settles_the_direction_where_scores_cannot(saved):
    (analysis,) = analyse_files(saved({"m.csv": "label,distance\n1,0.2\n0,0.9\n"})).matchers
    assert analysis.eer == 0


def test_a_row_skipped_as_a_title_is_reported(saved, caplog):
    analyse_files(saved({"m_true.txt": "about 3\n2\n4\n", "m_false.txt": "0\n1\n"}))
    assert "line 1: 'about 3' is skipped as a title" in caplog.text


def test_failures_are_counted_and_infinities_keep_their_order(saved):
    (analysis,) = analyse_files(saved({"m.txt": "1 inf\n1 nan\n1 2\n-1 -inf\n-1 1\n"})).matchers
    assert analysis.failures == Rate(1, 5)
    assert analysis.curve.at(1.5).false_non_matches == Rate(1, 3)


@pytest.mark.parametrize(
    ("text", "failed"),
    [
        (",a,b,c\na,,,\nb,0,1,0\nc,0,0,1\n", Rate(3, 9)),
        ("Run 2,,,\nprobe,a,b,c\na,,,\nb,,,\nc,0.1,0.2,1.5\n", Rate(6, 9)),
        (",a,b,c\na,1,0,0\nb,0,1,0\nc,,,\n", Rate(3, 9)),
        ("a,a,a1,\nb,a,a1,0.5\nb,b,b1,1.5\na,b,b1,0.5\n", Rate(1, 4)),
        ("target,\nnontarget,0.5\ntarget,1.5\n", Rate(1, 3)),
    ],
)
def test_rows_without_scores_are_failed_captures_wherever_they_stand(saved, text, failed):
    assert analyse_files(saved({"m.csv": text})).matchers[0].failures == failed


@pytest.mark.parametrize("impostor", [lambda rng: rng.poisson(20, 5000), lambda rng: rng.geometric(0.4, 90_000) - 1])
def test_a_histogram_is_never_taken_for_scores(saved, impostor):
    rng = np.random.default_rng(0)
    genuine, impostor = rng.poisson(30, 200), impostor(rng)

    def analysed(values, **options):
        files = {"m_true.txt": "\n".join(map(str, genuine)), "m_false.txt": "\n".join(map(str, values))}
        return analyse_files(saved(files), **options).matchers[0].eer

    with pytest.raises(InputError, match="--histogram"):
        analysed(np.bincount(impostor))
    lists = [analysed(each) for each in (impostor, np.sort(impostor), np.sort(impostor)[::-1])]
    assert {analysed(np.bincount(impostor), histogram=True), *lists} == {eer(genuine, impostor)}


def test_people_are_ranked_however_many_references_they_have(saved):
    (analysis,) = analyse_files(saved({"m.csv": ",a,a,b,b\na,1,5,4,3\na,1,2,4,3\nc,0,0,0,0\n"})).matchers
    assert analysis.searches.ranks[analysis.searches.mated].tolist() == [1, 2]
    assert analysis.searches.strangers.sum() == 1


def test_a_sparse_list_has_no_ranks(saved):
    text = "".join(f"e{i} t{i} 2.5 target\ne{i} t{i + 1} 0.5 nontarget\n" for i in range(20))
    assert analyse_files(saved({"m.txt": text})).matchers[0].searches is None


def test_files_are_fused_by_name_not_by_order(saved):
    other = np.random.default_rng(1).normal(2 * np.eye(12)).round(3)
    text = lines("{r} {p} f{p} {s}", matrix=other)
    orders = (text, "".join(reversed(text.splitlines(keepends=True))))
    first, second = (analyse_files(saved({"a.txt": lines("{r} {p} f{p} {s}"), "b.txt": each})) for each in orders)
    assert figures(first) == figures(second)
    assert first.fused.rules == second.fused.rules
    assert figures(first)["fused"][0] < min(figures(first)[name][0] for name in "ab")


def test_unrelated_files_are_not_fused(saved):
    findings = analyse_files(saved({"x/m.txt": lines("{sign} {s}"), "y/m.txt": lines("{sign} {s}")}))
    assert list(figures(findings)) == ["x/m", "y/m"]
    assert "not fused" in findings.cautions[0]


def test_exports_read_back_to_the_same_figures(saved, tmp_path):
    names = {"100": "=1+1", "101": '"o\'neil, ""x"""', "102": "'@", "103": "<script>/é"}
    rows = [[names.get(cell, cell) for cell in line.split(",")] for line in grid().splitlines()]
    rows[3][5] = "nan"
    files = {"# a.csv": "\n".join(map(",".join, rows)), "b.txt": lines("{sign} {s}")}
    findings = analyse_files(saved(files))
    scores = [each.scores for each in findings.matchers]
    write_scores(tmp_path / "scores.csv", scores)
    write_bob(tmp_path / "bob", scores)
    assert figures(analyse_files([tmp_path / "scores.csv"])) == figures(findings)
    assert figures(analyse_files([tmp_path / "bob/_a.csv"]))["_a"] == figures(findings)["# a"]
    assert figures(analyse_files([tmp_path / "bob/b.csv"]))["b"][0] == figures(findings)["b"][0]
    assert "=1+1" in read_scores([tmp_path / "scores.csv"])[0][0].pairs.people
    assert ",=" not in (tmp_path / "scores.csv").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"m.txt": lines("{sign} {s}") + "1 high\n"}, "line 145: 'high' is not a number"),
        ({"m.txt": lines("{sign} {s}") + "2 0.5\n"}, "line 145: the label is '2'"),
        ({"m.txt": lines("{r} {p} f {s}") + "100 100 0.5\n"}, "line 145: 3 columns"),
        ({"m.txt": "100 100 f oops\n" + lines("{r} {p} f {s}")}, "line 1: "),
        ({"m.txt": "a b c oops\n" + lines("r{r} r{p} f {s}")}, "line 1: "),
        ({"m.csv": grid() + "Total" + ",1" * 12}, "line 14: the row 'Total' is a summary"),
        ({"m.csv": ",ada,ben\nAda,1,0\nben,0,1\n"}, "'Ada' is also spelt 'ada'"),
        ({"m.txt": "Ada ada f 1\nada ada g 1\nben ada g 0\n"}, "'ada' is also spelt 'Ada'"),
        ({"m.csv": ",ADA,BEN\nada,1,0\nben,0,1\n"}, "'ada' is also spelt 'ADA'"),
        ({"m.csv": "0.1,0.2,0.3,0.4\n" * 4}, "line 1: .* fits no format"),
        ({"m.txt": lines("p{p} t{r} {s}")}, "give the file of true pairs"),
        ({"m.txt": lines("p{p} t{r} {s}"), "tp.txt": "p100 t100\np101 t999\n"}, "line 2: m.txt has no score"),
        ({"m.txt": lines("{s}")}, "`genuine` or `impostor` in its file name"),
        ({"m_true.txt": lines("{s}")}, "one of impostor scores"),
        ({"m.txt": "1 0.5\n1 0.7\n"}, "no impostor trial"),
    ],
)
def test_malformed_files_name_the_cause(saved, files, message):
    with pytest.raises(InputError, match=message):
        analyse_files(saved(files))


@pytest.fixture(scope="module")
def bssr1(shared):
    return analyse_files(sorted((shared / "data/scores/bssr1").glob("*.csv")))


def published_figures(analysis):
    accepted = 1 - analysis.curve.at_fmr(1e-4).false_non_matches.value
    return round(100 * analysis.eer, 2), round(100 * accepted, 1), analysis.searches.found().count


def test_bssr1_reference_values(bssr1):
    expected = [(4.45, 74.3, 457), (5.80, 68.3, 443), (8.51, 77.0, 444), (5.04, 85.3, 481)]
    assert [published_figures(each) for each in bssr1.matchers[:4]] == expected
    values, joined = side_by_side(join([each.scores for each in bssr1.matchers[:4]]))
    summed = ((values - values.min(axis=0)) / np.ptp(values, axis=0)).sum(axis=1)
    assert published_figures(Analysis(Scores("sum", summed, joined.genuine, joined.pairs))) == (0.54, 99.0, 516)


def test_bssr1_fusion_halves_the_error_of_the_min_max_sum(bssr1):
    assert bssr1.lead.name == "fused"
    assert bssr1.lead.eer <= 0.0027


@pytest.mark.parametrize(("name", "counts"), [("dev-1", (31, 495, 28, 451)), ("test-1", (27, 479, 29, 473))])
def test_bob_reference_values(shared, name, counts):
    (analysis,) = analyse_files([shared / f"data/scores/bob_measure/{name}.txt"]).matchers
    point = analysis.acquired.at(-8.025286e-03)
    assert (point.false_matches, point.false_non_matches) == (Rate(*counts[:2]), Rate(*counts[2:]))
    assert analysis.failures == Rate(1000 - counts[1] - counts[3], 1000)


def test_pyeer_reference_values(shared):
    found = figures(analyse_files(sorted((shared / "data/scores/pyeer").glob("*.txt"))))
    assert list(found) == ["exp1", "exp2", "exp3", "cmc_exp1_scores", "cmc_exp2_scores", "fused"]
    assert [found[f"cmc_exp{number}_scores"][1] for number in (1, 2)] == [Rate(21, 85), Rate(20, 85)]


def test_bobs_own_reports_are_refused(shared):
    for name in ("test_m1.txt", "test_m2.txt"):
        with pytest.raises(InputError, match=name):
            analyse_files([shared / "data/scores/bob_measure" / name])
