"""Commands that measure: evaluate, scores, calibrate and reproduce fusion."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import visavox
from visavox.cli.options import DEFAULT_GALLERY, ClusterOption, GalleryOption, JsonOption, OutFolderOption
from visavox.cli.output import print_json, print_table, printable, progress_bar, remark
from visavox.core import InputError, Modality
from visavox.evaluation.origin import Origin

if TYPE_CHECKING:
    from visavox.evaluation.failures import Problem
    from visavox.evaluation.report.tables import Table

SourceArgument = Annotated[Path, typer.Argument(metavar="MANIFEST_OR_FOLDER")]
DataOption = Annotated[Origin | None, typer.Option("--data", help="What the report calls the data.")]
ModalityOption = Annotated[list[Modality] | None, typer.Option("--modality", help="Use only this. Repeat for more.")]
FuseOption = Annotated[
    list[str] | None, typer.Option(metavar="MATCHER", help="Fuse only the named matchers. Repeat for each.")
]
ThresholdOption = Annotated[float | None, typer.Option(help="Also count the errors at this score or distance.")]
BobOption = Annotated[bool, typer.Option("--bob", help="Also write each matcher's scores as bob's CSV.")]
_LISTED_CAUSES, _LISTED_PATHS = 20, 5


def evaluate(
    source: SourceArgument,
    out: OutFolderOption,
    gallery: Annotated[
        str | None, typer.Option(envvar="VISAVOX_GALLERY", help="Use this gallery's models, calibration and settings.")
    ] = None,
    model: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="Try a model from `visavox train`. Repeat for more.")
    ] = None,
    modality: ModalityOption = None,
    embeddings: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=FILE.npz", help="Add a matcher: `paths` and their `vectors`. Repeat for more."),
    ] = None,
    fuse: FuseOption = None,
    threshold: ThresholdOption = None,
    trials: Annotated[Path | None, typer.Option(help="Compare only the pairs in a VoxCeleb or Kaldi list.")] = None,
    cache: Annotated[bool, typer.Option(help="Keep templates in DIR/cache, for a quick rerun.")] = True,
    data: DataOption = None,
    bob: BobOption = False,
    cluster: ClusterOption = None,
    as_json: JsonOption = False,
) -> None:
    """Measure recognition on a data set, and write a report."""
    from visavox.evaluation import run

    files = dict(each.partition("=")[::2] for each in embeddings or ())
    if len(files) < len(embeddings or ()) or not all(files.values()):
        raise InputError("--embeddings", "write each as NAME=FILE.npz, with a name of its own")
    with progress_bar() as progress:
        results = run.evaluate(
            source,
            out,
            embeddings=files,
            fuse=fuse or (),
            modalities=modality or (),
            gallery=gallery,
            models=model or (),
            trials=trials,
            threshold=threshold,
            data=data,
            cache=cache,
            bob=bob,
            cluster=cluster,
            progress=progress,
        )
    _print(results, out, as_json)


def scores(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...")],
    out: OutFolderOption,
    distances: Annotated[
        bool | None,
        typer.Option("--distances/--similarities", help="Whether lower is more alike. By default, each file shows it."),
    ] = None,
    fuse: FuseOption = None,
    threshold: ThresholdOption = None,
    histogram: Annotated[
        bool | None, typer.Option(help="Whether PyEER's impostor lists count the scores 0, 1, 2... a line each.")
    ] = None,
    data: DataOption = None,
    bob: BobOption = False,
    as_json: JsonOption = False,
) -> None:
    """Write the same report from other systems' score files, and fuse them."""
    from visavox.evaluation.report.evaluation import publish
    from visavox.evaluation.report.page import report_folder
    from visavox.evaluation.rescoring import analyse_files

    with report_folder(out, *files) as draft:
        results = publish(analyse_files(files, distances, threshold, data, histogram, fuse or ()), draft, bob)
    _print(results, out, as_json)


def fusion(
    source: SourceArgument,
    out: OutFolderOption,
    data: DataOption = None,
    cluster: ClusterOption = None,
    as_json: JsonOption = False,
) -> None:
    """Repeat the face-and-voice paper's experiment: five p-rates by nine fusion rules."""
    from visavox.evaluation.report.page import report_folder
    from visavox.papers.fusion.experiment import run_experiment
    from visavox.papers.fusion.report import publish, rank1_table

    with report_folder(out, source) as draft, progress_bar() as progress:
        experiment = run_experiment(source, cluster, progress)
        results = publish(experiment, draft, data)
    _list_problems(experiment.problems)
    for caution in results["cautions"]:
        remark(caution)
    print_json(results) if as_json else print_summary(results["verdict"], rank1_table(experiment), out)


def calibrate(
    source: Annotated[Path | None, typer.Argument(metavar="MANIFEST_OR_FOLDER")] = None,
    gallery: GalleryOption = DEFAULT_GALLERY,
    modality: ModalityOption = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Report, and store nothing.")] = False,
    reset: Annotated[bool, typer.Option("--reset", help="Go back to the models' own calibrations.")] = False,
    cluster: ClusterOption = None,
    as_json: JsonOption = False,
) -> None:
    """Fit a gallery's calibration to your own sensors and people."""
    if reset == (source is not None) or (reset and dry_run):
        raise InputError("calibrate", "give MANIFEST_OR_FOLDER, or --reset")
    if source is None:
        with visavox.Gallery(gallery, create=False) as opened:
            opened.set_calibrations(dict.fromkeys(chosen := modality or list(Modality)))
        return print_json({"reset": chosen}) if as_json else print("The models' own calibrations are in use again.")
    from visavox.evaluation.calibrating import calibrate_gallery
    from visavox.evaluation.report.calibration import before_and_after, statements, to_json

    with progress_bar() as progress:
        result = calibrate_gallery(source, gallery, modality or (), not dry_run, cluster, progress)
    _list_problems(result.problems)
    if as_json:
        return print_json(to_json(result))
    _print_table(before_and_after(result))
    return print(*map(printable, statements(result)), sep="\n")


def _print(results: dict[str, Any], out: Path, as_json: bool) -> None:
    from visavox.evaluation.failures import Problem
    from visavox.evaluation.report.results import at_a_glance

    _list_problems([Problem(**each) for each in results["problems"]])
    for caution in results["cautions"]:
        remark(caution)
    print_json(results) if as_json else print_summary(results["verdict"], at_a_glance(results), out)


def _list_problems(problems: Sequence[Problem]) -> None:
    """A line a cause, since one cause can strike every file."""
    by_cause: dict[str, list[str]] = {}
    for each in problems:
        cause = f"{each.modality} set aside: {each.cause}" if each.modality else each.cause
        by_cause.setdefault(cause, []).append(each.path)
    for cause, paths in list(by_cause.items())[:_LISTED_CAUSES]:
        more = f" and {len(paths) - _LISTED_PATHS:,} more" if len(paths) > _LISTED_PATHS else ""
        remark(f"{', '.join(paths[:_LISTED_PATHS])}{more}: {cause}")
    if len(by_cause) > _LISTED_CAUSES:
        remark(f"There are {len(problems):,} such problems in all; --json lists them.")


def print_summary(verdict: str, table: Table, out: Path) -> None:
    _print_table(table)
    print(printable(verdict), printable(f"Report: {out / 'report.html'}"), sep="\n")


def _print_table(table: Table) -> None:
    print_table(table.headings, [[cell.text for cell in row] for row in table.shown], table.title)
