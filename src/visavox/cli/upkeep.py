"""Commands that look after a gallery."""

from pathlib import Path
from typing import Annotated

import typer

import visavox
from visavox.cli.options import DEFAULT_GALLERY, GalleryOption, JsonOption
from visavox.cli.output import print_json, print_table, printable, remark
from visavox.core import Modality, Model

Rate = Annotated[float | None, typer.Option(help="A false-match rate, as a fraction.")]


def people(gallery: GalleryOption = DEFAULT_GALLERY, as_json: JsonOption = False) -> None:
    """List who is enrolled."""
    from contextlib import closing

    from visavox.store import Database

    counts = {}
    if gallery.exists():
        with closing(Database(gallery)) as database, database.reading() as transaction:
            counts = transaction.sample_counts()
    else:
        remark(f"There is no gallery at {gallery} yet.")
    if as_json:
        return print_json(list(counts))
    # Plain lines, names last: Rich takes seconds to lay out ten thousand rows.
    modalities = list(Modality)
    line = "{:>5}  " * len(modalities) + "{}"
    lines = [line.format(*[own.get(m, 0) for m in modalities], printable(name)) for name, own in counts.items()]
    return print("\n".join([line.format(*modalities, "person"), *lines]))


def remove(name: str, gallery: GalleryOption = DEFAULT_GALLERY, as_json: JsonOption = False) -> None:
    """Erase a person from the gallery."""
    with visavox.Gallery(gallery, create=False) as opened:
        opened.remove(name)
    print_json({"removed": name}) if as_json else print(printable(f"Removed {name}."))


def init(
    model: Annotated[list[Path] | None, typer.Option(help="A model from `visavox train`. Repeat for more.")] = None,
    voice_model: Annotated[
        str | None, typer.Option(metavar="NAME", help="'wespeaker', or a WeSpeaker-style ONNX file or hub name.")
    ] = None,
    gallery: GalleryOption = DEFAULT_GALLERY,
    as_json: JsonOption = False,
) -> None:
    """Create a gallery with other models than the shipped ones."""
    models = [Model.load(path) for path in model or ()]
    if voice_model:
        from visavox.voice.pretrained import pretrained_model

        models.append(pretrained_model(voice_model))
    with visavox.Gallery(gallery, models=models) as opened:
        _print_description(opened, as_json)


def settings(
    verify_rate: Rate = None,
    identify_rate: Rate = None,
    require: Annotated[str | None, typer.Option(metavar="face,voice|none", help="What every match needs.")] = None,
    gallery: GalleryOption = DEFAULT_GALLERY,
    as_json: JsonOption = False,
) -> None:
    """Show or change the false-match rates and required modalities."""
    required = (
        None if require is None else [word for word in require.lower().replace(",", " ").split() if word != "none"]
    )
    given = {"verify_rate": verify_rate, "identify_rate": identify_rate, "required": required}
    changes = {name: value for name, value in given.items() if value is not None}
    with visavox.Gallery(gallery, create=bool(changes)) as opened:
        if changes:
            opened.configure(**changes)
        _print_description(opened, as_json)


def audit(
    latest: Annotated[int, typer.Option(min=1, max=10**9, help="How many entries.")] = 100,
    gallery: GalleryOption = DEFAULT_GALLERY,
    as_json: JsonOption = False,
) -> None:
    """List who was enrolled, removed, or matched by the service."""
    with visavox.Gallery(gallery, create=False) as opened:
        entries = opened.audit(latest)
    rows = [(entry.time, entry.action, entry.person or "(removed)") for entry in entries]
    print_json([entry._asdict() for entry in entries]) if as_json else print_table(["time", "action", "person"], rows)


def backup(out: Path, gallery: GalleryOption = DEFAULT_GALLERY, as_json: JsonOption = False) -> None:
    """Copy the gallery, even while it is in use."""
    with visavox.Gallery(gallery, create=False) as opened:
        opened.backup(out)
    print_json({"backup": str(out)}) if as_json else print(printable(f"Wrote {out}."))


def export(
    names: Annotated[list[str], typer.Argument(metavar="NAME...")],
    out: Annotated[Path, typer.Option(help="The new gallery file.")],
    gallery: GalleryOption = DEFAULT_GALLERY,
    as_json: JsonOption = False,
) -> None:
    """Write chosen people to a gallery of their own."""
    with visavox.Gallery(gallery, create=False) as opened:
        visavox.export_people(opened, names, out)
    print_json({"exported": names}) if as_json else print(printable(f"Exported {', '.join(names)} to {out}."))


def import_(
    source: Path,
    names: Annotated[list[str] | None, typer.Argument(metavar="[NAME]...")] = None,
    gallery: GalleryOption = DEFAULT_GALLERY,
    as_json: JsonOption = False,
) -> None:
    """Copy everyone, or chosen people, from an export or another gallery."""
    if not gallery.exists():
        with visavox.Gallery(source, create=False) as other:
            visavox.export_people(other, [], gallery)  # a new gallery takes the models that its people need
    with visavox.Gallery(gallery) as opened:
        imported = visavox.import_people(opened, source, names or ())
    print_json({"imported": imported}) if as_json else print(f"Imported {len(imported)} people.")


def _print_description(gallery: "visavox.Gallery", as_json: bool) -> None:
    description = gallery.describe()
    if as_json:
        return print_json(description)
    rows = [
        (modality, each["model"], each["calibration"] or "none", ", ".join(each["conditions"]))
        for modality, each in description["modalities"].items()
    ]
    print_table(["modality", "model", "calibration", "covers"], rows)
    rates = f"{description['verify_rate']:g} to verify, {description['identify_rate']:g} to identify"
    return print(f"False-match rate: {rates}. Required: {', '.join(description['required']) or 'nothing'}.")
