"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

DEFAULT_GALLERY = "people.db"

GalleryOption = Annotated[
    str,
    typer.Option("--gallery", envvar="VISAVOX_GALLERY", metavar="PATH", help="A file, or a postgresql:// address."),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")]
OutFolderOption = Annotated[Path, typer.Option("--out", help="The folder to write into.", metavar="DIR")]
ClusterOption = Annotated[
    str | None, typer.Option("--cluster", metavar="ADDRESS|local", help="Run on a Dask cluster instead of threads.")
]

Identifier = Annotated[str | None, typer.Option(help="Your own for this person, which decisions and events carry.")]
Consent = Annotated[str | None, typer.Option(metavar="NOTE", help="What the person agreed to.")]
ConsentDate = Annotated[str | None, typer.Option(metavar="DATE", help="When they agreed; today by default.")]
Expires = Annotated[str | None, typer.Option(metavar="DATE", help="Their last day, after which they are erased.")]
