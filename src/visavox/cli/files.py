"""Commands that look at files, and need no gallery."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from visavox.cli.options import JsonOption
from visavox.cli.output import Exit, print_json, printable, progress_bar, remark
from visavox.core import InputError, UnusableCaptureError, Video

if TYPE_CHECKING:
    from visavox.engine.inspection import Finding, Inspection


def check(
    sources: Annotated[list[Path], typer.Argument(metavar="FILE_OR_MANIFEST...", help="Files, manifests or folders.")],
    gallery: Annotated[
        str | None, typer.Option(envvar="VISAVOX_GALLERY", help="Judge by this gallery's models and calibration.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Say what each file holds and how good it is, or what is wrong with it."""
    inspections = _inspect_all(sources, gallery)
    statuses = [each.status.value for each in inspections]
    counts = {status: statuses.count(status) for status in ("usable", "unusable", "unreadable")}
    if as_json:
        print_json({"files": [asdict(each) for each in inspections], **counts})
    else:
        print(*(printable(line) for each in inspections for line in _lines(each)), sep="\n")
        print(", ".join(f"{count} {status}" for status, count in counts.items()) + ".")
    raise typer.Exit(Exit.BAD_INPUT if counts["unreadable"] else Exit.INCONCLUSIVE if counts["unusable"] else Exit.DONE)


def track(
    video: Annotated[Path, typer.Argument(metavar="VIDEO")],
    out: Annotated[Path, typer.Option(metavar="TRACK.npz", help="Where to write the landmarks.")],
    preview: Annotated[Path | None, typer.Option(metavar="OUT.mp4", help="Draw the lip lattice on the video.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Turn a talking-face video into timed 3D landmarks."""
    from visavox import media
    from visavox.core.outputs import PREVIEW, TRACK, output_file
    from visavox.engine.inspection import describe
    from visavox.lips.preview import write_preview
    from visavox.media.refusal import naming
    from visavox.media.tracks import write_track
    from visavox.media.video.tracking import track_video

    with ExitStack() as outputs:
        track_draft = outputs.enter_context(output_file(out, TRACK, [video]))
        preview_draft = preview and outputs.enter_context(output_file(preview, PREVIEW, [video, out]))
        try:
            with progress_bar() as progress, naming(video):
                found = track_video(media.read_as(video, Video), progress)
        except UnusableCaptureError as error:
            remark(f"visavox: {video}: {error}")
            raise typer.Exit(Exit.INCONCLUSIVE) from error
        write_track(track_draft, found)
        if preview_draft:
            write_preview(video, found, preview_draft)
    summary = {"track": str(out), "frames": len(found.points), "preview": preview and str(preview)}
    print_json(summary) if as_json else print(printable(f"Wrote {out}: {describe(found)}."))


def _inspect_all(sources: Sequence[Path], gallery: str | None) -> list[Inspection]:
    from visavox.datasets.workers import Workers
    from visavox.engine.inspection import Inspection, inspect
    from visavox.gallery.gallery import recogniser_of
    from visavox.media import without_companions
    from visavox.store import gallery_exists

    inspections, paths = [], []
    for source in sources:
        try:
            paths += _files_of(source)
        except InputError as error:
            inspections.append(Inspection.unreadable(source, error))
    distinct = without_companions(dict.fromkeys(paths))
    recogniser, _ = recogniser_of(gallery if gallery and gallery_exists(gallery) else None)
    with Workers() as workers, progress_bar() as progress:
        for done, inspection in enumerate(workers.map(inspect, distinct, recogniser), 1):
            inspections.append(inspection)
            progress("Checking", done, len(distinct))
    return inspections


def _files_of(source: Path) -> list[Path]:
    from visavox import media
    from visavox.datasets.manifest import captures_in, is_manifest, read_rows

    if source.is_dir() and not media.is_frame_folder(source):
        if not (found := list(captures_in(source))):
            raise InputError(source, "the folder holds no scan, recording or lip track")
        return found
    return [row.path for row in read_rows(source)] if is_manifest(source) else [source]


def _lines(inspection: Inspection) -> Iterator[str]:
    yield f"{inspection.path}: {inspection.status}" + (f": {inspection.problem}" if inspection.problem else "")
    for modality, finding in inspection.modalities.items():
        yield f"  {modality:<9}" + "; ".join(filter(None, [finding.holds, _verdict(finding)]))


def _verdict(finding: Finding) -> str:
    if finding.problem:
        return f"set aside: {finding.problem}"
    caveat = "" if finding.calibrated else "; counts once calibrated (visavox calibrate)"
    return f"quality {finding.quality:.2f} ({finding.condition}){caveat}" + "".join(f"; {r}" for r in finding.remarks)
