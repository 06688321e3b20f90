"""The command that fits a model."""

import importlib
import inspect
from pathlib import Path
from typing import Annotated

import typer

from visavox.cli.options import ClusterOption, JsonOption
from visavox.cli.output import print_json, printable, progress_bar
from visavox.core import InputError, Modality, require


def train(
    modality: Annotated[Modality, typer.Argument(metavar="face|voice|lips")],
    source: Annotated[Path, typer.Argument(metavar="MANIFEST_OR_FOLDER")],
    out: Annotated[Path, typer.Option(metavar="MODEL", help="The model file to write.")],
    steps: Annotated[int | None, typer.Option(min=1, help="Training steps, for a network.")] = None,
    cluster: ClusterOption = None,
    as_json: JsonOption = False,
) -> None:
    """Fit a model, and its calibration, to your own people."""
    from visavox.core.outputs import MODEL, output_file
    from visavox.datasets.manifest import rows_for
    from visavox.datasets.workers import Workers

    if modality == Modality.LIPS:
        require("torch", "train")
    fit = importlib.import_module(f"visavox.training.{modality}.fit").train
    if steps and "steps" not in inspect.signature(fit).parameters:
        raise InputError("--steps", f"the {modality} model is not trained in steps")
    rows = rows_for(source, "train")
    with output_file(out, MODEL, [source]) as draft, Workers(cluster) as workers, progress_bar() as progress:
        model = fit(rows, workers, progress, **({"steps": steps} if steps else {}))
        draft.write_bytes(model.to_bytes())
    calibrated = bool(model.calibration and model.calibration["curves"])
    advice = f"Use it with: visavox init --model {out}" + ("" if calibrated else ", then visavox calibrate")
    summary = {"model": model.id, "path": str(out), "calibrated": calibrated}
    print_json(summary) if as_json else print(printable(f"Wrote {model.id}. {advice}"))
