"""Portraits of real people through a gallery: the London set by group, and LFW if its folder is given.

python benchmarks/portrait_accuracy.py [LFW_FOLDER]
"""

import csv
import runpy
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from timing import SHARED

from visavox import Gallery, InputError
from visavox.engine.checks import outsiders
from visavox.engine.recogniser import Recogniser
from visavox.engine.roster import Roster
from visavox.engine.settings import Settings
from visavox.scoring.policy import threshold

LONDON = SHARED / "data/portraits/london"
RECOGNISER = Recogniser()


def open_set(name, references, probes, strangers):
    """Each is (person, extraction). A photo that is set aside counts as a miss, on either side."""
    with tempfile.TemporaryDirectory() as folder, Gallery(Path(folder, "people.db")) as gallery:
        tally = Counter()
        for person, extraction in references:
            try:
                gallery.enroll(person, [extraction], force=True)
            except InputError:
                tally["not enrolled"] += 1
        for person, extraction in probes:
            decision = gallery.identify([extraction])
            tally["first"] += bool(decision.candidates) and decision.candidates[0].person == person
            tally["matched"] += decision.person == person
            tally["taken for another"] += decision.person not in (None, person)
            tally["set aside"] += not extraction.templates
        named = sum(gallery.identify([extraction]).person is not None for _, extraction in strangers)
    counts = ", ".join(f"{what} {count}" for what, count in tally.items())
    print(
        f"{name}: {len(references)} people, {len(probes)} probes: {counts}; strangers named {named} of {len(strangers)}"
    )


def enrolment_checks(name, references, probes):
    """How often two photos are taken for two people."""
    first = {person: extraction for person, extraction in references if extraction.templates}
    usable = [(person, extraction) for person, extraction in probes if extraction.templates and person in first]
    following = dict(zip(first, np.roll([*first], 1), strict=True))
    for kind, whose in {"one person's": dict(zip(first, first, strict=True)), "two people's": following}.items():
        refused = sum(bool(outsiders([first[whose[person]], each], RECOGNISER.evidence)) for person, each in usable)
        print(f"{name}: {kind} two photos refused together: {refused} of {len(usable)}")


def by_group(rows, references, probes):
    """False matches between people of one group, at the threshold for a claim."""
    roster = Roster.of({person: extraction.templates for person, extraction in references})
    order = [roster.names.index(person) for person, _ in references]
    evidence = np.array([RECOGNISER.evidence(each.templates, roster)["portrait"].trusted[order] for _, each in probes])
    passed = evidence >= threshold(Settings().verify_rate)
    print("| Group | People | Matched | False matches | Highest stranger |\n|---|--:|--:|--:|--:|")
    groups = {"all": np.ones(len(rows), bool)}
    for column in ("gender", "ethnicity"):
        values = np.array([row[column] for row in rows])
        groups |= {value: values == value for value in sorted(set(values))}
    for name, members in groups.items():
        if (pairs := np.outer(members, members) & ~np.eye(len(rows), dtype=bool)).any():
            cells = members.sum(), np.diag(passed)[members].sum(), f"{passed[pairs].sum()} of {pairs.sum():,}"
            print("", name, *cells, f"{evidence[pairs].max():.1f}", "", sep=" | ")


def london():
    with (LONDON / "manifest.csv").open() as file:
        rows = list(csv.DictReader(file))
    sides = ([row for row in rows if row["role"] == role] for role in ("enroll", "probe"))
    references, probes = ([(row["person"], RECOGNISER.extract(LONDON / row["path"])) for row in side] for side in sides)
    open_set("London", references[::2], probes[::2], references[1::2] + probes[1::2])
    enrolment_checks("London", references, probes)
    by_group([row for row in rows if row["role"] == "enroll"], references, probes)


def lfw(folder):
    sys.path.append(str(recipes := Path(__file__).parent.parent / "recipes"))
    sets = runpy.run_path(str(recipes / "portrait_shots.py"))["photo_sets"](folder)
    held, strangers = (
        [(each.parent.name, RECOGNISER.extract(each)) for each in sets[name]] for name in ("held", "strangers")
    )
    references = list(dict(reversed(held)).items())
    probes = [(person, each) for person, each in held if each is not dict(references)[person]]
    open_set("LFW", references, probes, strangers)
    enrolment_checks("LFW", references, probes)


if __name__ == "__main__":
    london()
    for folder in sys.argv[1:]:
        lfw(folder)
