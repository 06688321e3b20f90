"""Accuracy and decisions on the test benchmark: simulated faces and lips, real voices. Choose nothing by it."""

import subprocess
import sys
from collections import defaultdict

import numpy as np
from inputs import FOLDER
from timing import SHARED

from visavox import Modality
from visavox.datasets.manifest import read_rows
from visavox.datasets.workers import Workers
from visavox.engine.extraction import Extraction
from visavox.engine.recogniser import Recogniser
from visavox.engine.roster import Roster
from visavox.engine.settings import Settings
from visavox.scoring import metrics
from visavox.scoring.policy import fuse

FACE, VOICE, LIPS = Modality.FACE, Modality.VOICE, Modality.LIPS
QUESTION = Settings().question(verifying=False)
recogniser = Recogniser(pretrained="--builtin" not in sys.argv)


def load(sensor):
    """Pooled templates: the enrolled by person, and the probes as (person, templates)."""
    if not (manifest := FOLDER / sensor / "manifest.csv").exists():
        tool = SHARED / "tools" / "make_benchmark.py"
        subprocess.run([sys.executable, "-B", tool, manifest.parent, "--sensor", sensor], check=True)
    rows, sessions = read_rows(manifest), defaultdict(list)
    with Workers() as workers:
        for row, found in zip(rows, workers.map(Recogniser.extract, [r.path for r in rows], recogniser), strict=True):
            sessions[row.role, row.person, row.session].append(found)
    pooled = [(role, person, recogniser.pool(found)) for (role, person, _), found in sessions.items()]
    return {p: own for role, p, own in pooled if role == "enroll"}, [each[1:] for each in pooled if each[0] == "probe"]


def only(templates, modalities):
    return {family: template for family, template in templates.items() if family.modality in modalities}


def recognised(templates, roster):
    return recogniser.recognise([Extraction("", templates)], roster, QUESTION)


def named(templates, roster):
    return recognised(templates, roster)[0].person


def row(label, enrolled, probes, modalities):
    roster, scores, answers = Roster.of(enrolled), [], []
    for _, templates in probes:
        decision, compared = recognised(only(templates, modalities), roster)
        scores.append(fuse(compared) if compared else np.full(len(enrolled), np.nan))
        answers.append(decision.person)
    truth = np.array([roster.names.index(person) if person in enrolled else -1 for person, _ in probes])
    scores, known = np.array(scores), truth >= 0
    rank_1 = np.mean(metrics.ranks(scores[known], truth[known]) == 1)
    matched = sum(answer == person for answer, (person, _) in zip(answers, probes, strict=True))
    accepted = np.array([answer is not None for answer in answers])
    alone = [Roster.of({person: own}) for person, own in enrolled.items()]
    strangers = [only(templates, modalities) for person, templates in probes if person not in enrolled]
    by_one = sum(bool(named(templates, one)) for templates in strangers for one in alone)
    cells = (
        f"{rank_1:.1%}",
        f"{metrics.eer(*metrics.split(scores, truth)):.2%}",
        matched,
        accepted[known].sum() - matched,
    )
    print("|", " | ".join(map(str, [label, *cells, accepted[~known].sum(), by_one])), "|", flush=True)


def borrowed(enrolled, probes):
    """Each true probe with one modality swapped for a stranger's."""
    roster = Roster.of(enrolled)
    strangers = [templates for person, templates in probes if person not in enrolled]
    true = [templates for person, templates in probes if person in enrolled] * 3
    for own, other in ((VOICE, FACE), (FACE, VOICE)):
        mixed = (only(each, [own]) | only(strangers[n % len(strangers)], [other]) for n, each in enumerate(true))
        print(
            f"Own {own}, a stranger's {other}: {sum(bool(named(each, roster)) for each in mixed)}/{len(true)} matched"
        )


def main():
    for sensor in ("studio", "kiosk"):
        enrolled, probes = load(sensor)
        print(f"\n| {sensor} | Rank-1 | EER | Matched | Wrong person | Strangers | Against one person |")
        for modalities in ([FACE], [VOICE], [LIPS], [FACE, VOICE], [FACE, VOICE, LIPS]):
            row(" and ".join(modalities), enrolled, probes, modalities)
        borrowed(enrolled, probes)


if __name__ == "__main__":
    main()
