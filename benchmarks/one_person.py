"""How often two people pass as one, and one as two, on the test benchmark's scans and recordings."""

from accuracy import FACE, VOICE, load, only, recogniser

from visavox.engine import checks
from visavox.engine.extraction import Extraction
from visavox.engine.roster import Roster


def refusals(pairs, modality):
    """Of (enrolled, probe) templates: those refused when given together, when added later, and how many there are."""
    together = later = count = 0
    for first, second in ((only(one, [modality]), only(other, [modality])) for one, other in pairs):
        if first and second:
            count += 1
            together += bool(checks.outsiders([Extraction("a", first), Extraction("b", second)], recogniser.evidence))
            later += bool(checks.unlike([Extraction("b", second)], Roster.of({"": first}), recogniser.evidence))
    return together, later, count


def main():
    for sensor, modality in (("studio", FACE), ("kiosk", FACE), ("studio", VOICE)):
        enrolled, probes = load(sensor)
        names = list(enrolled)
        same = [(enrolled[person], own) for person, own in probes if person in enrolled]
        others = ((names[(7 * n + shift) % len(names)], *probe) for n, probe in enumerate(probes) for shift in (0, 1))
        different = [(enrolled[other], own) for other, person, own in others if other != person]
        for label, pairs in (("one person", same), ("two people", different)):
            together, later, count = refusals(pairs, modality)
            print(f"{modality} ({sensor}), {label}: refused {together} together and {later} later, of {count}")


if __name__ == "__main__":
    main()
