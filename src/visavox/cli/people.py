"""Commands that look after the enrolled, and their log."""

import json
from pathlib import Path
from typing import Annotated

import typer

import visavox
from visavox.cli.options import DEFAULT_GALLERY, Consent, ConsentDate, Expires, GalleryOption, Identifier, JsonOption
from visavox.cli.output import print_json, print_table, printable, remark
from visavox.core import Modality
from visavox.core.addresses import shown
from visavox.core.person import Person

Day = Annotated[str | None, typer.Option(metavar="DATE", help="Such as 2030-12-31 or 2030-12-31T17:00.")]


def people(gallery: GalleryOption = DEFAULT_GALLERY, as_json: JsonOption = False) -> None:
    """List who is enrolled."""
    from contextlib import closing

    from visavox.store import Database, gallery_exists

    counts = {}
    if gallery_exists(gallery):
        with closing(Database(gallery)) as database, database.reading() as transaction:
            counts = transaction.sample_counts()
    else:
        remark(f"There is no gallery at {shown(gallery)} yet.")
    if as_json:
        return print_json(list(counts))
    # Plain lines, names last: Rich takes seconds to lay out ten thousand rows.
    modalities = list(Modality)
    line = "".join(f"{{:>{max(5, len(modality))}}}  " for modality in modalities) + "{}"
    lines = [line.format(*[own.get(m, 0) for m in modalities], printable(name)) for name, own in counts.items()]
    return print("\n".join([line.format(*modalities, "person"), *lines]))


def person(
    name: str,
    identifier: Identifier = None,
    consent: Consent = None,
    consent_date: ConsentDate = None,
    expires: Expires = None,
    gallery: GalleryOption = DEFAULT_GALLERY,
    as_json: JsonOption = False,
) -> None:
    """Show or change a person's details. An empty value clears one."""
    details = {"identifier": identifier, "consent": consent, "consent_date": consent_date, "expires": expires}
    with visavox.Gallery(gallery, create=False) as opened:
        found = opened.person(name) if set(details.values()) == {None} else opened.update(name, **details)
    if as_json:
        return print_json(found.to_json())
    for field in ("name", *details):
        print(printable(f"{field.replace('_', ' ').capitalize()}: {getattr(found, field) or 'none'}"))
    return _print_samples(found)


def samples(name: str, gallery: GalleryOption = DEFAULT_GALLERY, as_json: JsonOption = False) -> None:
    """List a person's samples."""
    with visavox.Gallery(gallery, create=False) as opened:
        found = opened.person(name)
    print_json(found.to_json()["samples"]) if as_json else _print_samples(found)


def rename(
    old: str,
    new: str,
    merge: Annotated[bool, typer.Option("--merge", help="NEW is enrolled too, and is the same person.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Allow a like name, or a merge of unlike people.")] = False,
    gallery: GalleryOption = DEFAULT_GALLERY,
    as_json: JsonOption = False,
) -> None:
    """Give a person another name, or merge two."""
    with visavox.Gallery(gallery, create=False) as opened:
        found = opened.rename(old, new, merge=merge, force=force)
    done = f"Merged {old} into {found.name}." if merge else f"Renamed {old} to {found.name}."
    print_json(found.to_json()) if as_json else print(printable(done))


def remove(
    name: str,
    sample: Annotated[int | None, typer.Option(metavar="ID", help="Only this one, from `visavox samples`.")] = None,
    gallery: GalleryOption = DEFAULT_GALLERY,
    as_json: JsonOption = False,
) -> None:
    """Erase a person from the gallery, or one of their samples."""
    with visavox.Gallery(gallery, create=False) as opened:
        name = opened.remove(name, sample)
    if sample is None:
        print_json({"removed": name}) if as_json else print(printable(f"Removed {name}."))
    else:
        print_json({"person": name, "removed": sample}) if as_json else print(f"Removed sample {sample}.")


def disclose(
    name: str,
    out: Annotated[Path | None, typer.Option(metavar="FILE.json", help="Write a new file, not the screen.")] = None,
    gallery: GalleryOption = DEFAULT_GALLERY,
    as_json: JsonOption = False,
) -> None:
    """Write out all that is held about a person, for a request from them."""
    from visavox.core.outputs import output_file

    with visavox.Gallery(gallery, create=False) as opened:
        held = visavox.disclose(opened, name)
    if out is None:
        return print_json(held)
    with output_file(out, private=True) as draft:
        draft.write_text(json.dumps(held, indent=2, ensure_ascii=False) + "\n", "utf-8")
    return print_json({"disclosed": held["name"], "path": str(out)}) if as_json else print(printable(f"Wrote {out}."))


def audit(
    latest: Annotated[int | None, typer.Option(min=1, max=10**9, help="How many entries; 100 by default.")] = None,
    person: Annotated[str | None, typer.Option(metavar="NAME")] = None,
    key: Annotated[str | None, typer.Option(metavar="NAME", help="The key that asked the service.")] = None,
    outcome: Annotated[str | None, typer.Option(metavar="match|no_match|inconclusive|refused")] = None,
    since: Day = None,
    until: Day = None,
    csv: Annotated[Path | None, typer.Option(metavar="FILE.csv", help="Write all that match to a new file.")] = None,
    gallery: GalleryOption = DEFAULT_GALLERY,
    as_json: JsonOption = False,
) -> None:
    """List the changes to the gallery, and the service's decisions."""
    from visavox.core.outputs import output_file
    from visavox.gallery.log import EVERY_ENTRY, as_csv

    with visavox.Gallery(gallery, create=False) as opened:
        most = latest or (EVERY_ENTRY if csv else 100)
        entries = opened.audit(most, person=person, key=key, outcome=outcome, since=since, until=until)
    if csv:
        with output_file(csv, private=True) as draft:
            draft.write_bytes(as_csv(entries))
        done = {"entries": len(entries), "path": str(csv)}
        return print_json(done) if as_json else print(printable(f"Wrote {len(entries):,} entries to {csv}."))
    if as_json:
        return print_json([entry._asdict() for entry in entries])
    rows = [(each.time, each.action, each.shown_person, each.key or "") for each in entries]
    return print_table(["time", "action", "person", "key"], rows)


def _print_samples(found: Person) -> None:
    rows = [
        (each.id, each.modality, each.time[:16], f"{each.quality:.2f}", each.model, "yes" if each.counts else "no")
        for each in found.samples
    ]
    print_table(["id", "modality", "time (UTC)", "quality", "model", "counts"], rows)
