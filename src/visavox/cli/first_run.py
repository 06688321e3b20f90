"""The command for a first run."""

import shlex
import shutil
import sys
from pathlib import Path
from typing import Annotated

import typer

from visavox.cli.decisions import print_decision
from visavox.cli.options import JsonOption
from visavox.cli.output import print_json, printable, progress_bar


def demo(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the files and gallery go.")] = Path("visavox-demo"),
    as_json: JsonOption = False,
) -> None:
    """Make a few synthetic people, enrol them and recognise them."""
    from visavox.demo.story import ENROLLED, run_demo

    with progress_bar() as progress:
        story = run_demo(out, progress)
    if as_json:
        decisions = {"visitor": story.visitor.to_json(), "stranger": story.stranger.to_json()}
        return print_json({"synthetic": True, "gallery": str(story.gallery), "people": ENROLLED, **decisions})
    print(printable(f"Enrolled {', '.join(ENROLLED)} by face, voice and lips. Their files are in {out}."))
    print("They are synthetic: made by a generator, not recorded from anyone.")
    print(f"\n{ENROLLED[0]} comes back, smiling and saying something else:")
    print_decision(story.visitor)
    print("\nA stranger tries:")
    print_decision(story.stranger)
    print("\nTry next:")
    program: list[object] = ["visavox"] if shutil.which("visavox") else [sys.executable, "-m", "visavox"]
    for command in _next_commands(out, story.gallery, *ENROLLED[:2]):
        print(printable(f"  {shlex.join(map(str, program + command))}"))
    return None


def _next_commands(out: Path, gallery: Path, first: str, second: str) -> list[list[object]]:
    return [
        ["identify", out / second / "visit.ply", out / second / "visit.wav", "--gallery", gallery],
        ["verify", first, out / second / "visit.ply", "--gallery", gallery],
        ["compare", out / first / "enroll.ply", out / first / "visit.ply", "--picture", out / "smile.png"],
        ["evaluate", out / "manifest.csv", "--out", out / "report"],
        ["serve", "--gallery", gallery],
    ]
