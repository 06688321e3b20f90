"""The command that repeats the lip paper's experiments."""

from pathlib import Path
from typing import Annotated

import typer

from visavox.cli.options import ClusterOption, JsonOption, OutFolderOption
from visavox.cli.output import print_json, progress_bar
from visavox.cli.research import DataOption, print_summary
from visavox.core import require


def lips(
    source: Annotated[Path, typer.Argument(metavar="FOLDER", help="One folder a speaker, one file a sentence.")],
    out: OutFolderOption,
    quick: Annotated[bool, typer.Option("--quick", help="Narrow networks and short runs, for two CPU cores.")] = False,
    seeds: Annotated[int, typer.Option(min=1, help="How many times to repeat each run.")] = 1,
    width: Annotated[float | None, typer.Option(help="The share of the published channels.")] = None,
    steps: Annotated[int | None, typer.Option(min=1, help="Batches in each run.")] = None,
    imagenet: Annotated[bool | None, typer.Option(help="Start ResNet trunks from downloaded ImageNet weights.")] = None,
    only: Annotated[list[str] | None, typer.Option(help="Run only this method, such as 3lmnet. Repeatable.")] = None,
    data: DataOption = None,
    cluster: ClusterOption = None,
    as_json: JsonOption = False,
) -> None:
    """Repeat the lip paper's tables and figures, with controls. Run it again to resume."""
    require("torch", "train")
    from visavox.papers.lips.experiment import runs_named
    from visavox.papers.lips.presets import choose_preset
    from visavox.papers.lips.report import reproduce

    preset, runs = choose_preset(quick, width, steps, imagenet), runs_named(only or ())
    with progress_bar() as progress:
        table, results = reproduce(
            source, out, preset, seeds=seeds, runs=runs, origin=data, cluster=cluster, progress=progress
        )
    print_json(results) if as_json else print_summary(results["verdict"], table, out)
