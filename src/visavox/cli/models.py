"""The pretrained models' files: what is on this machine, and fetching the rest."""

from __future__ import annotations

import pkgutil
import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from visavox.cli.options import JsonOption
from visavox.cli.output import Exit, print_json, print_table, printable, remark
from visavox.core import InputError, Modality

if TYPE_CHECKING:
    from visavox.core.model_files import PinnedFile

_PATIENCE_S = 30  # nobody is waiting at a door


def models(
    fetch: Annotated[bool, typer.Option("--fetch", help="Download whatever is missing.")] = False,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Fetch everything into a folder, for VISAVOX_MODELS on another machine."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Show which pretrained models are on this machine, or fetch them."""
    sources = [(each, each.declaration.downloads) for each in Modality if each.declaration.downloads]
    files = {file: modality for modality, source in sources for file in pkgutil.resolve_name(source)}
    fetched = [_fetch(file, out) for file in files] if fetch or out else []
    rows = [_describe(file, modality) for file, modality in files.items()]
    if as_json:
        print_json(rows)
    else:
        print_table(("Model", "For", "State"), ([row["title"], row["modality"], row["state"]] for row in rows))
        for folder in sorted({str(Path(row["path"]).parent) for row in rows if row["path"]}):
            print(printable(f"Found in {folder}"))
    if not all(fetched):
        raise typer.Exit(Exit.BAD_INPUT)
    if out:
        remark(f"Copy {out} to the other machine, and set VISAVOX_MODELS to it there.")
    elif not all(row["path"] for row in rows):
        remark("What is missing is downloaded when first needed, or now by `visavox models --fetch`.")


def _describe(file: PinnedFile, modality: Modality) -> dict[str, Any]:
    path = file.at_hand()
    state = "missing" if not path else "here" if file.is_published(path.read_bytes()) else "here, another version"
    return {**vars(file), "modality": modality, "state": state, "path": path and str(path)}


def _fetch(file: PinnedFile, folder: Path | None) -> bool:
    import filecmp

    from visavox.core.outputs import output_file

    try:
        path = file.find(_PATIENCE_S)
        if folder and not ((copy := folder / file.name).is_file() and filecmp.cmp(path, copy, shallow=False)):
            folder.mkdir(parents=True, exist_ok=True)
            with output_file(copy) as draft:
                shutil.copyfile(path, draft)
    except InputError as error:
        remark(f"visavox: {error}")
        return False
    return True
