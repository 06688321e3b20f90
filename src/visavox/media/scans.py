"""3D scans from files."""

import os
from pathlib import Path

from visavox.core import Scan
from visavox.media.ply import parse_ply
from visavox.media.refusal import naming
from visavox.media.samples import canonical_scan


def read_scan(path: str | os.PathLike[str]) -> Scan:
    with naming(path):
        return canonical_scan(parse_ply(Path(path).read_bytes()))
