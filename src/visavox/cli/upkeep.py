"""Commands that look after a gallery."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

import visavox
from visavox.cli.options import DEFAULT_GALLERY, GalleryOption, JsonOption
from visavox.cli.output import print_json, print_table, printable, remark
from visavox.core import Modality, Model
from visavox.core.addresses import shown

Rate = Annotated[float | None, typer.Option(help="A false-match rate, as a fraction.")]
Builtin = Annotated[bool, typer.Option("--builtin", help="Never download, and use only the models that ship.")]


def init(
    model: Annotated[list[Path] | None, typer.Option(help="A model from `visavox train`. Repeat for more.")] = None,
    voice_model: Annotated[
        str | None, typer.Option(metavar="NAME", help="'wespeaker', or a WeSpeaker-style ONNX file or hub name.")
    ] = None,
    builtin: Builtin = False,
    gallery: GalleryOption = DEFAULT_GALLERY,
    as_json: JsonOption = False,
) -> None:
    """Create a gallery, with the default models or others."""
    from visavox.core.model_files import downloads
    from visavox.store import gallery_exists

    models, new = [Model.load(path) for path in model or ()], not gallery_exists(gallery)
    if voice_model:
        from visavox.voice.pretrained import pretrained_model

        with downloads(not builtin):
            models.append(pretrained_model(voice_model))
    with visavox.Gallery(gallery, models=models, builtin=builtin) as opened:
        if new and not models:
            _report_unavailable(opened.upgrade(builtin=builtin).unavailable)
        _print_description(opened, as_json)


def upgrade(
    modality: Annotated[list[Modality] | None, typer.Option(help="Only this one. Repeat for more.")] = None,
    builtin: Builtin = False,
    gallery: GalleryOption = DEFAULT_GALLERY,
    as_json: JsonOption = False,
) -> None:
    """Take today's default models beside the old ones, and list who would gain by enrolling again."""
    with visavox.Gallery(gallery, create=False) as opened:
        result = opened.upgrade(modality or (), builtin=builtin)
    _report_unavailable(result.unavailable)
    if as_json:
        return print_json(asdict(result))
    added = [f"New {each} samples now use {model_id}." for each, model_id in result.added.items()]
    print("\n".join(added) or "No model was added.")
    if result.enroll_again:
        print("These people are recognised as before, and would gain by enrolling again:")
    for name, modalities in result.enroll_again.items():
        print(printable(f"  {name}: {', '.join(modalities)}"))
    return None


def settings(
    verify_rate: Rate = None,
    identify_rate: Rate = None,
    require: Annotated[str | None, typer.Option(metavar="face,voice|none", help="What every match needs.")] = None,
    require_consent: Annotated[bool | None, typer.Option(help="Enrol nobody without a note of consent.")] = None,
    audit_days: Annotated[float | None, typer.Option(help="How long the audit log is kept; 0 for ever.")] = None,
    gallery: GalleryOption = DEFAULT_GALLERY,
    as_json: JsonOption = False,
) -> None:
    """Show or change the false-match rates, what is required, and how long the log is kept."""
    required = (
        None if require is None else [word for word in require.lower().replace(",", " ").split() if word != "none"]
    )
    changes: dict[str, object] = {"verify_rate": verify_rate, "identify_rate": identify_rate, "required": required}
    changes |= {"require_consent": require_consent, "audit_days": audit_days}
    changes = {name: value for name, value in changes.items() if value is not None}
    changes |= {"audit_days": None} if audit_days == 0 else {}
    with visavox.Gallery(gallery, create=bool(changes)) as opened:
        if changes:
            opened.configure(**changes)
        _print_description(opened, as_json)


def backup(out: str, gallery: GalleryOption = DEFAULT_GALLERY, as_json: JsonOption = False) -> None:
    """Copy the gallery, even while it is in use."""
    with visavox.Gallery(gallery, create=False) as opened:
        opened.backup(out)
    print_json({"backup": shown(out)}) if as_json else print(printable(f"Wrote {shown(out)}."))


def export(
    names: Annotated[list[str], typer.Argument(metavar="NAME...")],
    out: Annotated[str, typer.Option(metavar="PATH", help="The new gallery.")],
    gallery: GalleryOption = DEFAULT_GALLERY,
    as_json: JsonOption = False,
) -> None:
    """Write chosen people to a gallery of their own."""
    with visavox.Gallery(gallery, create=False) as opened:
        visavox.export_people(opened, names, out)
    print_json({"exported": names}) if as_json else print(printable(f"Exported {', '.join(names)} to {shown(out)}."))


def import_(
    source: str,
    names: Annotated[list[str] | None, typer.Argument(metavar="[NAME]...")] = None,
    gallery: GalleryOption = DEFAULT_GALLERY,
    as_json: JsonOption = False,
) -> None:
    """Copy everyone, or chosen people, from an export or another gallery."""
    from visavox.gallery.transfer import restore_people
    from visavox.store import gallery_exists

    warnings: list[str] = []
    if gallery_exists(gallery):
        with visavox.Gallery(gallery) as opened:
            imported = visavox.import_people(opened, source, names or (), warnings.append)
    else:
        imported = restore_people(source, gallery, names or ())
    lines = [f"Imported {len(imported)} people.", *(printable(f"Warning: {each}") for each in warnings)]
    print_json({"imported": imported} | ({"warnings": warnings} if warnings else {})) if as_json else print(
        *lines, sep="\n"
    )


def _report_unavailable(reasons: Mapping[Modality, str]) -> None:
    for modality, reason in reasons.items():
        remark(f"The default {modality} model was not added, because {reason}. Then run: visavox upgrade")


def _print_description(gallery: "visavox.Gallery", as_json: bool) -> None:
    description = gallery.describe()
    if as_json:
        return print_json(description)
    rows = [
        (
            modality,
            ", ".join([each["model"], *each["older_models"]]),
            each["calibration"] or "none",
            ", ".join(each["conditions"]),
        )
        for modality, each in description["modalities"].items()
        if each["model"]
    ]
    if rows:
        print_table(["modality", "models, newest first", "calibration", "covers"], rows)
    rates = f"{description['verify_rate']:g} to verify, {description['identify_rate']:g} to identify"
    required = [*description["required"], *["consent"] * description["require_consent"]]
    kept = f"{description['audit_days']:g} days" if description["audit_days"] else "ever"
    return print(
        f"False-match rate: {rates}. Required: {', '.join(required) or 'nothing'}. The log is kept for {kept}."
    )
